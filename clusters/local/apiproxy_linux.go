package local

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// apiProxy holds connections while the API server is down. A client that is refused
// backs off for up to a minute; one that waits is served the moment it can be.
type apiProxy struct {
	changed *sync.Cond
	open    bool
}

func newAPIProxy() *apiProxy { return &apiProxy{changed: sync.NewCond(&sync.Mutex{})} }

func (f *apiProxy) set(open bool) {
	f.changed.L.Lock()
	defer f.changed.L.Unlock()
	f.open = open
	f.changed.Broadcast()
}

func (f *apiProxy) dial(server string) (net.Conn, error) {
	f.changed.L.Lock()
	for !f.open {
		f.changed.Wait()
	}
	f.changed.L.Unlock()
	return net.Dial("tcp4", server)
}

// forward joins each connection of a listener to one from dial, until it is closed.
func forward(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, until a connection ends.
			continue
		}
		go func() {
			server, err := dial()
			if err != nil {
				_ = client.Close()
				return
			}
			go relay(server, client)
			relay(client, server)
		}()
	}
}

// relay passes on the end of a connection too, which is how a peer learns of an error.
func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
