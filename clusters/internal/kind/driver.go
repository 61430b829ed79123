package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/matrix"
)

// idleShells is how many shells a node keeps open.
const idleShells = 4

// driver is kind's half of a cluster: see control.Driver.
type driver struct {
	provider *provider
	engine   engine
	// image is the one that the nodes run.
	image        *nodeImage
	claim        *claim
	controlPlane *node
	workers      []*node
	// units holds one unit for each component, or one for each worker if every node runs it.
	units map[matrix.Component][]*unit
	// server is the API server that the components use.
	server matrix.Component
	// iptables is the command that works on the control plane, if any does.
	iptables string
	config   *rest.Config
	close    func() error
}

func newDriver(p *provider, image *nodeImage, c *claim, spec clusters.Spec) *driver {
	e := p.engine
	lifetime, end := context.WithCancel(context.Background())
	d := &driver{provider: p, engine: e, image: image, claim: c, units: map[matrix.Component][]*unit{}, server: spec.Server()}
	d.close = sync.OnceValue(func() error {
		end()
		for _, n := range d.nodes() {
			n.runtime.Close()
		}
		return errors.Join(c.removeNodes(e), c.release())
	})
	// The suffixes are kind's.
	newNode := func(suffix string) *node {
		return &node{engine: e, name: c.name + "-" + suffix, lifetime: lifetime, idle: make(chan *shell, idleShells)}
	}
	d.controlPlane, d.workers = newNode("control-plane"), []*node{newNode("worker")}
	if spec.Nodes() > 1 {
		d.workers = append(d.workers, newNode("worker2"))
	}
	for _, component := range spec.Components() {
		for _, n := range d.nodesOf(component) {
			d.units[component] = append(d.units[component], newUnit(component, n))
		}
	}
	return d
}

// nodesOf returns the nodes that have a process of the component.
func (d *driver) nodesOf(component matrix.Component) []*node {
	switch info := component.Info(); {
	case info.EveryNode:
		return d.workers
	case info.Kubelet:
		return d.workers[info.Node:][:1]
	}
	return []*node{d.controlPlane}
}

func (d *driver) nodes() []*node { return append([]*node{d.controlPlane}, d.workers...) }

// unit returns a component's unit, or that on the first worker if every node has one.
func (d *driver) unit(component matrix.Component) (*unit, error) {
	if len(d.units[component]) == 0 {
		return nil, fmt.Errorf("the cluster has no %s", component)
	}
	return d.units[component][0], nil
}

func (d *driver) Stop(ctx context.Context, components []matrix.Component) error {
	if slices.Contains(components, d.server) {
		if err := d.hold(ctx); err != nil {
			return err
		}
	}
	for _, component := range components {
		for _, u := range d.units[component] {
			if err := u.node.do(ctx, `systemctl stop "$1"`, u.name); err != nil {
				return fmt.Errorf("stopping %s: %w", component, err)
			}
		}
	}
	return nil
}

func (d *driver) Start(ctx context.Context, component matrix.Component, settings clusters.Settings) error {
	image, err := d.provider.imageOf(ctx, settings.Release)
	if err != nil {
		return err
	}
	for _, u := range d.units[component] {
		if u.programs[image] == "" {
			file := u.file(strconv.Itoa(len(u.programs)))
			if err := image.install(ctx, component, u.node, file); err != nil {
				return err
			}
			u.programs[image] = file
		}
		if err := u.start(ctx, u.programs[image], settings); err != nil {
			return err
		}
	}
	return nil
}

// Process describes, of a component that every node runs, one that has stopped if there is one.
func (d *driver) Process(ctx context.Context, component matrix.Component) (process control.Process, err error) {
	for _, u := range d.units[component] {
		if process, err = u.process(ctx); err != nil || process.Exited || process.Frozen {
			break
		}
	}
	return process, err
}

func (d *driver) CPUDemand(ctx context.Context, component matrix.Component) (time.Duration, error) {
	u, err := d.unit(component)
	if err != nil {
		return 0, err
	}
	args := []string{u.name}
	if component.Info().Server {
		args = append(args, u.node.daemons["etcd"])
	}
	schedstats, err := u.node.run(ctx, `
		for pid in "$(systemctl show --value -p MainPID "$1")" "${@:2}"; do cat /proc/$pid/task/*/schedstat; done`, args...)
	if err != nil {
		return 0, err
	}
	return control.ParseCPUDemand(string(schedstats))
}

func (d *driver) Dial(ctx context.Context, component matrix.Component, node int) (net.Conn, error) {
	u, err := d.unit(component)
	if err != nil {
		return nil, err
	}
	if component.Info().EveryNode {
		u = d.units[component][node]
	}
	return new(net.Dialer).DialContext(ctx, "tcp", u.node.ports[u.port])
}

func (d *driver) AuditLog() (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(d.controlPlane.lifetime)
	reader, writer := io.Pipe()
	// The interval matters only where the host has run out of inotify instances.
	command := d.engine.command(ctx, "exec", d.controlPlane.name, "tail", "--follow", "--sleep-interval=0.2", "--bytes=+1", auditLog)
	command.Stdout = writer
	if err := command.Start(); err != nil {
		cancel()
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = reader.Close() })
	go func() {
		writer.CloseWithError(errors.Join(fmt.Errorf("node %s has stopped sending its audit log", d.controlPlane.name), command.Wait()))
	}()
	return follower{reader, cancel}, nil
}

// follower reads the output of a command, which Close ends.
type follower struct {
	io.Reader
	cancel func()
}

func (f follower) Close() error {
	f.cancel()
	return nil
}

func (d *driver) RESTConfig() *rest.Config { return rest.CopyConfig(d.config) }

func (d *driver) Node(kubelet matrix.Component) string {
	if u, err := d.unit(kubelet); err == nil {
		return u.node.name
	}
	return ""
}

func (d *driver) Logs(ctx context.Context, component matrix.Component, offset int64, w io.Writer) error {
	u, err := d.unit(component)
	if err != nil {
		return err
	}
	log, err := u.node.run(ctx, `[[ ! -f $1 ]] || tail -c "+$2" "$1"`, u.file("log"), strconv.FormatInt(offset+1, 10))
	if err != nil {
		return fmt.Errorf("reading the log of %s: %w", component, err)
	}
	_, err = w.Write(log)
	return err
}

func (d *driver) Kubeconfig() (string, error) { return d.claim.kubeconfig(), nil }

func (d *driver) Close() error { return d.close() }
