package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/cri"
	"github.com/gatematrix/gatematrix/matrix"
)

// cluster implements clusters.Cluster over a Driver.
type cluster struct {
	cri.Runtimes
	driver     Driver
	spec       clusters.Spec
	components []matrix.Component
	endpoints  *endpoints
	audit      *audit

	// alive ends, with the cause, at the first permanent fault or at Close.
	alive context.Context
	fail  context.CancelCauseFunc

	exits      exitList
	monitoring sync.WaitGroup
	close      func() error

	// busyLock is held by whoever checks or restarts processes, and guards the rest.
	busyLock chan struct{}
	// state is the last one that worked. It is nil before the first Apply.
	state     clusters.State
	confirmed map[matrix.Component]clusters.Confirmation
	// crashes counts the non-zero exits since the last Apply began.
	crashes map[matrix.Component]int
}

// New returns the cluster that d drives. Its Close closes d, and so does a
// failure of New. No component is touched before the first Apply.
func New(d Driver, spec clusters.Spec) (_ clusters.Cluster, err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	c := &cluster{
		Runtimes:   d.Runtimes(),
		driver:     d,
		spec:       spec,
		components: spec.Components(),
		busyLock:   make(chan struct{}, 1),
		confirmed:  map[matrix.Component]clusters.Confirmation{},
		crashes:    map[matrix.Component]int{},
	}
	if !spec.Server().Info().Server || !slices.Contains(c.components, spec.Server()) {
		return nil, fmt.Errorf("the components cannot use %s: the cluster has no such API server", spec.Server())
	}
	if c.endpoints, err = newEndpoints(d, spec); err != nil {
		return nil, err
	}
	log, err := d.AuditLog()
	if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	kubelets := map[string]matrix.Component{}
	for _, component := range c.components {
		if component.IsKubelet() {
			kubelets["system:node:"+d.Node(component)] = component
		}
	}
	c.audit = newAudit(kubelets)
	c.alive, c.fail = context.WithCancelCause(context.Background())
	go func() { c.fail(c.audit.follow(log)) }()
	c.monitoring.Go(c.monitor)
	c.close = sync.OnceValue(func() error {
		c.fail(errors.New("the cluster is closed"))
		c.monitoring.Wait()
		c.endpoints.closeIdle(c.components)
		_ = log.Close() // It was only read.
		return d.Close()
	})
	return c, nil
}

// whileAlive returns a context that also ends when the cluster breaks.
func (c *cluster) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.alive, func() { cancel(context.Cause(c.alive)) })
	return ctx, func() { stop(); cancel(nil) }
}

// exclusively runs f while nothing else checks or restarts a process.
func (c *cluster) exclusively(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := c.whileAlive(ctx)
	defer cancel()
	select {
	case c.busyLock <- struct{}{}:
		defer func() { <-c.busyLock }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := context.Cause(c.alive); err != nil {
		return err
	}
	return f(ctx)
}

func (c *cluster) Writes(ctx context.Context) ([]clusters.Write, error) {
	if err := context.Cause(c.alive); err != nil {
		return nil, err
	}
	ctx, cancel := c.whileAlive(ctx)
	defer cancel()
	if _, err := c.catchUp(ctx); err != nil {
		return nil, err
	}
	return c.audit.takeWrites()
}

func (c *cluster) Get(ctx context.Context, component matrix.Component, path string) (int, []byte, error) {
	return c.endpoints.get(ctx, component, path)
}

func (c *cluster) Broken() <-chan struct{}              { return c.alive.Done() }
func (c *cluster) Close() error                         { return c.close() }
func (c *cluster) Node(kubelet matrix.Component) string { return c.driver.Node(kubelet) }
func (c *cluster) Kubeconfig() (string, error)          { return c.driver.Kubeconfig() }

func (c *cluster) RESTConfig(server matrix.Component) *rest.Config {
	if !server.Info().Server || !slices.Contains(c.components, server) {
		return nil
	}
	config := c.driver.RESTConfig()
	if server != matrix.APIServer {
		// Both have one certificate, which is valid for loopback.
		config.Host = "https://" + net.JoinHostPort("127.0.0.1", strconv.Itoa(server.Info().Port))
		config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) { return c.driver.Dial(ctx, server, 0) }
	}
	return config
}

func (c *cluster) Logs(ctx context.Context, component matrix.Component, offset int64, w io.Writer) error {
	if !slices.Contains(c.components, component) {
		return fmt.Errorf("the cluster has no %s", component)
	}
	return c.driver.Logs(ctx, component, max(0, offset), w)
}
