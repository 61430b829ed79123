package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/matrix"
)

// driver implements control.Driver. The control plane runs on the first node.
type driver struct {
	provider  *provider
	spec      clusters.Spec
	folder    *folder
	nodes     []*node
	ca, admin *credential
	audit     *os.File
	etcd      *http.Transport

	mu sync.Mutex
	// forwarder is the API server's port on the host, once Kubeconfig has opened it.
	forwarder net.Listener
}

func (d *driver) nodeOf(component matrix.Component) *node {
	return d.nodes[component.Info().Node]
}

// nodesOf returns the nodes that have a process of the component.
func (d *driver) nodesOf(component matrix.Component) []*node {
	if component.Info().EveryNode {
		return d.nodes
	}
	return []*node{d.nodeOf(component)}
}

func (d *driver) Node(kubelet matrix.Component) string {
	if kubelet.Info().Node >= len(d.nodes) {
		return ""
	}
	return d.nodeOf(kubelet).name
}

func (d *driver) Stop(ctx context.Context, components []matrix.Component) error {
	if slices.Contains(components, d.spec.Server()) {
		if err := d.nodes[0].call(ctx, "Admit", false, nil); err != nil {
			return err
		}
	}
	for _, method := range []string{"Kill", "Wait"} {
		for _, component := range components {
			for _, n := range d.nodesOf(component) {
				if err := n.call(ctx, method, string(component), nil); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *driver) Admit(ctx context.Context) error { return d.nodes[0].call(ctx, "Admit", true, nil) }

// Process describes, of a component that every node runs, one that has stopped if there is one.
func (d *driver) Process(ctx context.Context, component matrix.Component) (process control.Process, err error) {
	for _, n := range d.nodesOf(component) {
		if process, err = n.describe(ctx, component); err != nil || process.Exited || process.Frozen {
			break
		}
	}
	return process, err
}

func (n *node) describe(ctx context.Context, component matrix.Component) (control.Process, error) {
	s, err := n.status(ctx, "Status", string(component))
	if err != nil || s.Serial == 0 {
		return control.Process{}, err
	}
	process := control.Process{ID: n.name + "/" + strconv.Itoa(s.Serial), Args: s.Args, Frozen: s.Frozen, Exited: s.Exited, Code: s.Code}
	if s.Exited {
		process.Output, err = n.tail(string(component), s.LogStart)
	}
	return process, err
}

func (d *driver) CPUDemand(ctx context.Context, component matrix.Component) (time.Duration, error) {
	names := []string{string(component)}
	if component.Info().Server {
		names = append(names, "etcd")
	}
	schedstats := new(string)
	if err := d.nodeOf(component).call(ctx, "Schedstats", names, schedstats); err != nil {
		return 0, err
	}
	return control.ParseCPUDemand(*schedstats)
}

func (d *driver) Check(ctx context.Context) error {
	if err := d.folder.checkSpace(); err != nil {
		return err
	}
	if err := d.nodes[0].running(ctx, "etcd"); err != nil {
		return err
	}
	for _, n := range d.nodes {
		if err := n.running(ctx, "containerd"); err != nil {
			return err
		}
		if err := n.runtime.Ping(ctx); err != nil {
			return err
		}
	}
	return d.pingEtcd(ctx)
}

func (d *driver) pingEtcd(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+etcdAddress+"/health?serializable=true", nil)
	if err != nil {
		return err
	}
	response, err := d.etcd.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("etcd does not answer: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd is not healthy: %s", body)
	}
	return err
}

func (d *driver) Dial(ctx context.Context, component matrix.Component, node int) (net.Conn, error) {
	return d.nodes[node].dial(ctx, loopback(component))
}

func (d *driver) AuditLog() (io.ReadCloser, error) { return d.audit, nil }

func (d *driver) RESTConfig() *rest.Config {
	return &rest.Config{
		Host:            "https://" + loopback(matrix.APIServer),
		TLSClientConfig: rest.TLSClientConfig{CAData: d.ca.certPEM, CertData: d.admin.certPEM, KeyData: d.admin.keyPEM},
		Dial:            func(ctx context.Context, _, _ string) (net.Conn, error) { return d.Dial(ctx, matrix.APIServer, 0) },
		QPS:             -1,
		// Over loopback, compression costs CPU and saves nothing.
		DisableCompression: true,
	}
}

func (d *driver) Logs(_ context.Context, component matrix.Component, offset int64, w io.Writer) error {
	log, err := os.Open(d.folder.file(d.nodeOf(component).logName(string(component))))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It has never been started.
	}
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	if _, err := log.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(w, log)
	return err
}

func (d *driver) Kubeconfig() (string, error) {
	const name = "kubeconfig"
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.forwarder != nil {
		return d.folder.file(name), nil
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	config, err := d.ca.kubeconfig(listener.Addr().String(), d.admin)
	if err == nil {
		err = d.folder.write(name, config)
	}
	if err != nil {
		return "", errors.Join(err, listener.Close())
	}
	d.forwarder = listener
	go forward(listener, func() (net.Conn, error) { return d.Dial(context.Background(), matrix.APIServer, 0) })
	return d.folder.file(name), nil
}

func (d *driver) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.forwarder != nil {
		_ = d.forwarder.Close()
	}
	if d.etcd != nil {
		d.etcd.CloseIdleConnections()
	}
	if d.audit != nil {
		_ = d.audit.Close()
	}
	for _, n := range d.nodes {
		n.kill()
	}
	if d.folder == nil {
		return nil
	}
	// The cgroups go only once they are empty, so after that no wait can hang.
	if err := d.folder.remove(); err != nil {
		return err
	}
	for _, n := range d.nodes {
		n.wait()
	}
	return nil
}
