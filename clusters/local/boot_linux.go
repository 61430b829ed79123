package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/matrix"
)

const (
	bootTimeout  = 2 * time.Minute
	bootInterval = 50 * time.Millisecond
)

// boot starts all that lies below Kubernetes. After an error, Close undoes it.
func (d *driver) boot(ctx context.Context, spec clusters.Spec) error {
	d.spec = spec
	hierarchies, err := ownHierarchies()
	if err != nil {
		return err
	}
	if d.folder, err = newFolder(); err != nil {
		return err
	}
	if err := d.folder.makeCgroups(hierarchies); err != nil {
		return err
	}
	// Fetching comes before the time limit.
	if err := d.provider.images.Write(ctx, d.folder.file(imageArchive), d.provider.host.busybox, spec.Images); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, bootTimeout, fmt.Errorf("not up after %s", bootTimeout))
	defer cancel()
	d.nodes = []*node{{name: "node", address: firstAddress, podRange: "10.88.0.0/16", folder: d.folder}}
	if spec.Nodes() > 1 {
		d.nodes = append(d.nodes, &node{name: "node2", address: secondAddress, podRange: "10.89.0.0/16", folder: d.folder})
	}
	if err := d.writeFiles(); err != nil {
		return err
	}
	if err := d.launchNodes(ctx, hierarchies); err != nil {
		return err
	}
	if err := os.Remove(d.folder.file(imageArchive)); err != nil { // Each node has its copy.
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.startEtcd(ctx) })
	for _, n := range d.nodes {
		group.Go(func() error { return n.startRuntime(ctx, d.provider.host) })
	}
	return group.Wait()
}

func (d *driver) launchNodes(ctx context.Context, hierarchies []hierarchy) error {
	// The audit log is a pipe: it needs no polling, and never fills a disk.
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return fmt.Errorf("make the audit log: %w", err)
	}
	// Only the harness's end is non-blocking, so that Close interrupts a Read.
	err := unix.SetNonblock(pipe[0], true)
	d.audit = os.NewFile(uintptr(pipe[0]), "audit")
	writer := os.NewFile(uintptr(pipe[1]), "audit")
	defer func() { _ = writer.Close() }()
	if err != nil {
		return fmt.Errorf("make the audit log: %w", err)
	}
	for _, n := range d.nodes {
		if err := n.launch(ctx, d.provider.host, hierarchies, writer); err != nil {
			return err
		}
	}
	if err := connect(d.nodes); err != nil {
		return err
	}
	return d.nodes[0].call(ctx, "StartAPIProxy", loopback(d.spec.Server()), nil)
}

func (d *driver) writeFiles() error {
	files, err := d.makeCredentials(d.spec.Components())
	if err != nil {
		return fmt.Errorf("make the cluster's credentials: %w", err)
	}
	files["audit.yaml"] = []byte(control.AuditPolicy)
	files["resolv.conf"] = []byte("nameserver 127.0.0.1\n")
	for _, n := range d.nodes {
		maps.Copy(files, n.runtimeFiles(d.provider.host))
	}
	for name, data := range files {
		if err := d.folder.write(name, data); err != nil {
			return err
		}
	}
	return nil
}

// makeCredentials returns the components' files by name. Identities are kubeadm's.
func (d *driver) makeCredentials(components []matrix.Component) (files map[string][]byte, err error) {
	if d.ca, err = newAuthority(); err != nil {
		return nil, err
	}
	var errs [4]error
	var server, toKubelet, tokens *credential
	d.admin, errs[0] = d.ca.client(control.AdminUser, "system:masters")
	toKubelet, errs[1] = d.ca.client("kube-apiserver-kubelet-client", "system:masters")
	tokens, errs[2] = d.ca.client("service-account-tokens")
	server, errs[3] = d.ca.server()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	files = map[string][]byte{}
	for name, c := range map[string]*credential{"ca": d.ca, "server": server, "to-kubelet": toKubelet, "tokens": tokens} {
		files[name+".crt"], files[name+".key"] = c.certPEM, c.keyPEM
	}

	for _, component := range components {
		identity := []string{"system:" + component.Info().Program}
		if component.IsKubelet() {
			identity = []string{"system:node:" + d.Node(component), "system:nodes"}
		}
		user, err := d.ca.client(identity[0], identity[1:]...)
		if err != nil {
			return nil, err
		}
		if files[string(component)+".conf"], err = d.ca.kubeconfig(net.JoinHostPort(firstAddress, apiProxyPort), user); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (d *driver) startEtcd(ctx context.Context) error {
	n := d.nodes[0]
	d.etcd = &http.Transport{DialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return n.dial(ctx, address) }}
	if err := n.start(ctx, command{Name: "etcd", Path: self, Args: []string{roleEtcd}, Env: d.provider.host.environment()}); err != nil {
		return err
	}
	return n.awaitService(ctx, "etcd", d.pingEtcd)
}

// awaitService waits until a process answers, or has ended.
func (n *node) awaitService(ctx context.Context, name string, ping func(context.Context) error) error {
	var pingErr error
	err := wait.PollUntilContextCancel(ctx, bootInterval, true, func(ctx context.Context) (bool, error) {
		if pingErr = ping(ctx); pingErr == nil {
			return true, nil
		}
		return false, n.running(ctx, name)
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: %w", context.Cause(ctx), pingErr)
	}
	return err
}
