// Command dra-driver is the node's half of a DRA driver for devices that do not
// exist. It registers with the kubelet, and prepares a claim by making the file
// NAMESPACE/NAME in a folder that pods can mount.
//
// gatematrix builds it where it runs, so it may import only the standard library.
// That is why it writes its few gRPC messages itself.
package main

import (
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
)

var (
	name     = flag.String("name", "dra.gatematrix.test", "the driver's name, as in its ResourceSlices")
	registry = flag.String("registry", "/var/lib/kubelet/plugins_registry", "the kubelet's folder of plugins, mounted at the path that it has on the node")
	prepared = flag.String("prepared", "/prepared", "the folder that gets a file for each prepared claim")
)

func main() {
	flag.Parse()
	socket := filepath.Join(*registry, *name+".sock")
	if err := remove(socket); err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		log.Fatal(err)
	}
	handle("/pluginregistration.Registration/GetInfo", func([]byte) []byte {
		return slices.Concat(field(1, "DRAPlugin"), field(2, *name), field(3, socket), field(4, "v1.DRAPlugin"))
	})
	handle("/pluginregistration.Registration/NotifyRegistrationStatus", func([]byte) []byte {
		log.Print("the kubelet has answered the registration")
		return nil
	})
	const service = "/k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin/"
	handle(service+"NodePrepareResources", func(request []byte) []byte { return eachClaim(request, 2, prepare) })
	handle(service+"NodeUnprepareResources", func(request []byte) []byte { return eachClaim(request, 1, remove) })
	server := http.Server{Protocols: new(http.Protocols)}
	server.Protocols.SetUnencryptedHTTP2(true)
	log.Fatal(server.Serve(listener))
}

func prepare(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte("prepared by "+*name+"\n"), 0o644)
}

func remove(file string) error {
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// eachClaim acts on the file of each claim of a request. The answer maps the
// claims' UIDs to results, which have any error in the field of that number.
func eachClaim(request []byte, errorField byte, act func(file string) error) (answer []byte) {
	for _, message := range fields(request)[1] {
		claim := fields([]byte(message))
		namespace, uid, claimName := claim[1][0], claim[2][0], claim[3][0]
		var result []byte
		if err := act(filepath.Join(*prepared, namespace, claimName)); err != nil {
			result = field(errorField, err.Error())
		}
		answer = append(answer, field(1, slices.Concat(field(1, uid), field(2, result)))...)
	}
	return answer
}

// handle serves a gRPC method. Each message follows a flag byte and its length.
func handle(method string, answer func(request []byte) []byte) {
	const header = 5
	http.HandleFunc(method, func(w http.ResponseWriter, r *http.Request) {
		request, err := io.ReadAll(r.Body)
		if err != nil || len(request) < header {
			http.Error(w, "not a gRPC request", http.StatusBadRequest)
			return
		}
		reply := answer(request[header:])
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(reply))), reply...)) // The kubelet asks again.
	})
}

// delimited is the protobuf wire type of strings and messages, the only one in these requests.
const delimited = 2

func field[T string | []byte](number byte, value T) []byte {
	return append(binary.AppendUvarint([]byte{number<<3 | delimited}, uint64(len(value))), value...)
}

// fields returns a message's values by the numbers of their fields.
func fields(message []byte) map[byte][]string {
	values := map[byte][]string{}
	for len(message) > 0 && message[0]&7 == delimited {
		number := message[0] >> 3
		length, n := binary.Uvarint(message[1:])
		message = message[1+n:]
		values[number], message = append(values[number], string(message[:length])), message[length:]
	}
	return values
}
