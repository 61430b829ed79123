// Package fake is a scripted clusters.Provider for unit tests. Nothing but tests may
// import it: it shows what the engine does with an answer, never what Kubernetes answers.
//
// It uses no network and no real clock, so under testing/synctest a whole run takes milliseconds.
package fake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// Provider makes clusters that do as its functions say. All of them are optional.
type Provider struct {
	// Answer is what a component prints when it is asked.
	Answer func(component matrix.Component, args []string) string
	// Boot is called for each new cluster, and Flip for each state that one is given. An error is returned to the engine.
	Boot func(*Cluster) error
	Flip func(*Cluster) error
	// Admit sees each object that is created. It may change it, or refuse it with an error.
	Admit func(*Cluster, *unstructured.Unstructured) error
	// Updated sees each object that a patch is about to store. It may change it.
	Updated func(*unstructured.Unstructured)
	// Tried sees the result of a patch that is a dry run, and may refuse it.
	Tried func(*unstructured.Unstructured) error
	// Page answers a request to a component, or for a pod's log.
	Page func(c *Cluster, path string) (status int, body string)
	// Dir gets the clusters' kubeconfig files, which lead nowhere. Without it, they have only a name.
	Dir string

	mu       sync.Mutex
	clusters []*Cluster
}

func (*Provider) Name() string                                              { return "fake" }
func (*Provider) MaxClusters(context.Context) (int, string)                 { return 0, "" }
func (*Provider) Prepare(_ context.Context, release string) (string, error) { return release, nil }

func (p *Provider) Ask(_ context.Context, _ string, component matrix.Component, args ...string) (string, error) {
	if p.Answer == nil {
		return "", nil
	}
	return p.Answer(component, args), nil
}

func (p *Provider) Create(_ context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	if slices.Contains(spec.With, matrix.APIServer2) {
		return nil, fmt.Errorf("%s: %w", matrix.APIServer2, clusters.ErrNoComponent)
	}
	c := &Cluster{provider: p, during: spec.During, broken: make(chan struct{}), logs: map[matrix.Component]string{}, store: newStore()}
	c.store.put("nodes", object("v1", "Node", "", "node"))
	p.mu.Lock()
	p.clusters = append(p.clusters, c)
	c.Number = len(p.clusters)
	p.mu.Unlock()
	if p.Boot != nil {
		if err := p.Boot(c); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Open counts the clusters that have been made and not closed.
func (p *Provider) Open() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(p.clusters), func(c *Cluster) bool { return c.locked(func() bool { return c.closed }) }))
}

// Cluster is one of a Provider's. Its pods run at once, and it has no controllers.
type Cluster struct {
	// Number counts the provider's clusters from 1.
	Number   int
	provider *Provider
	during   func(context.Context)
	store    *store
	broken   chan struct{}

	mu         sync.Mutex
	states     []clusters.State
	writes     []clusters.Write
	exits      []clusters.Exit
	logs       map[matrix.Component]string
	containers []clusters.Container
	started    int
	fault      error
	closed     bool
}

func (c *Cluster) locked(f func() bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return f()
}

// On reports whether any gate is on in a component.
func (c *Cluster) On(component matrix.Component) bool {
	return c.locked(func() (on bool) {
		for _, enabled := range c.states[len(c.states)-1][component].Gates {
			on = on || enabled
		}
		return on
	})
}

// Flips counts the states that it has been given after its first.
func (c *Cluster) Flips() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.states) - 1
}

// Log adds text to a component's log.
func (c *Cluster) Log(component matrix.Component, text string) {
	c.locked(func() bool { c.logs[component] += text; return true })
}

// Write adds a request to the audit log.
func (c *Cluster) Write(w clusters.Write) {
	w.Time = time.Now()
	c.locked(func() bool { c.writes = append(c.writes, w); return true })
}

// Exit notes that a component has ended and been started again.
func (c *Cluster) Exit(exit clusters.Exit) {
	c.locked(func() bool { c.exits = append(c.exits, exit); return true })
}

// Break makes Health fail for good.
func (c *Cluster) Break(fault error) {
	if c.locked(func() (first bool) { first, c.fault = c.fault == nil, fault; return first }) {
		close(c.broken)
	}
}

func (c *Cluster) Apply(ctx context.Context, state clusters.State, restart []matrix.Component) (clusters.Transition, error) {
	if c.during != nil && c.Flips() >= 0 {
		c.during(ctx)
	}
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return clusters.Transition{}, ctx.Err()
	}
	c.locked(func() bool { c.states = append(c.states, state); return true })
	transition := clusters.Transition{Restarted: restart, Restart: time.Second, Confirmed: map[matrix.Component]clusters.Confirmation{}}
	for component, settings := range state {
		transition.Confirmed[component] = clusters.Confirmation{Release: settings.Release, Source: "metric"}
	}
	if c.provider.Flip != nil {
		return transition, c.provider.Flip(c)
	}
	return transition, nil
}

func (c *Cluster) RESTConfig(matrix.Component) *rest.Config {
	return &rest.Config{Host: "http://fake.test", Transport: api{c}, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
}

func (*Cluster) Node(matrix.Component) string { return "node" }
func (c *Cluster) Broken() <-chan struct{}    { return c.broken }

func (c *Cluster) Kubeconfig() (string, error) {
	name := fmt.Sprint("kubeconfig-", c.Number)
	if c.provider.Dir == "" {
		return name, nil
	}
	const config = `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "https://fake.test"}}]}`
	return filepath.Join(c.provider.Dir, name), os.WriteFile(filepath.Join(c.provider.Dir, name), []byte("---\n"+config), 0o600)
}

func (c *Cluster) Close() error {
	c.locked(func() bool { c.closed = true; return true })
	return nil
}

func (c *Cluster) Get(_ context.Context, _ matrix.Component, path string) (int, []byte, error) {
	if c.provider.Page == nil {
		return http.StatusOK, nil, nil
	}
	status, body := c.provider.Page(c, path)
	return status, []byte(body), nil
}

func (c *Cluster) Writes(context.Context) (writes []clusters.Write, err error) {
	c.locked(func() bool { writes, c.writes, err = c.writes, nil, c.fault; return true })
	return writes, err
}

func (c *Cluster) Health(context.Context) (exits []clusters.Exit, err error) {
	c.locked(func() bool { exits, c.exits, err = c.exits, nil, c.fault; return true })
	return exits, err
}

func (c *Cluster) Containers(context.Context) (running []clusters.Container, err error) {
	c.locked(func() bool { running = slices.Clone(c.containers); return true })
	return running, nil
}

func (*Cluster) ContainerDetails(context.Context, string) (*clusters.ContainerDetails, error) {
	return &clusters.ContainerDetails{}, nil
}

func (*Cluster) RefusedReads() []clusters.RefusedRead { return nil }

func (c *Cluster) Logs(_ context.Context, component matrix.Component, offset int64, w io.Writer) error {
	var text string
	c.locked(func() bool { text = c.logs[component]; return true })
	_, err := io.WriteString(w, text[offset:])
	return err
}

// Kill gives the pod a new container.
func (c *Cluster) Kill(_ context.Context, podUID, _ string) error {
	for _, pod := range c.store.list("pods", "") {
		if string(pod.GetUID()) == podUID {
			c.stop(pod)
			c.run(pod)
		}
	}
	return nil
}

// Evict ends a namespace's pods, as a kubelet would.
func (c *Cluster) Evict(namespace string) {
	for _, pod := range c.store.list("pods", namespace) {
		c.stop(pod)
		pod.Object["status"] = map[string]any{"phase": "Failed", "reason": "Evicted"}
		c.store.put("pods", pod)
	}
}

// Change edits each stored object of a resource, as a component would.
func (c *Cluster) Change(resource string, edit func(*unstructured.Unstructured)) {
	for _, o := range c.store.list(resource, "") {
		edit(o)
		c.store.put(resource, o)
	}
}

// Add stores an object that an owner's controller has made.
func (c *Cluster) Add(owner *unstructured.Unstructured, kind, name string) *unstructured.Unstructured {
	o := object("v1", kind, owner.GetNamespace(), name)
	o.SetOwnerReferences([]metav1.OwnerReference{{UID: owner.GetUID(), Kind: owner.GetKind(), Name: owner.GetName()}})
	resource := strings.ToLower(kind) + "s"
	c.Write(clusters.Write{Component: matrix.ControllerManager, Verb: "create", Version: "v1", Resource: resource, Namespace: o.GetNamespace(), Name: name, Code: 201})
	return c.store.put(resource, o)
}

// run makes a pod Ready, with one container.
func (c *Cluster) run(pod *unstructured.Unstructured) {
	container := clusters.Container{Name: "main", Namespace: pod.GetNamespace(), Pod: pod.GetName(), PodUID: string(pod.GetUID())}
	c.locked(func() bool {
		c.started++
		container.ID = fmt.Sprintf("id%04d", c.started)
		c.containers = append(c.containers, container)
		return true
	})
	_ = unstructured.SetNestedField(pod.Object, "node", "spec", "nodeName")
	_ = unstructured.SetNestedField(pod.Object, "Always", "spec", "restartPolicy")
	pod.Object["status"] = map[string]any{
		"phase": "Running", "conditions": []any{map[string]any{"type": "Ready", "status": "True"}},
		"containerStatuses": []any{map[string]any{"name": "main", "containerID": "fake://" + container.ID, "state": map[string]any{"running": map[string]any{}}}},
	}
	c.store.put("pods", pod)
}

func (c *Cluster) stop(pod *unstructured.Unstructured) {
	c.locked(func() bool {
		c.containers = slices.DeleteFunc(c.containers, func(container clusters.Container) bool { return container.PodUID == string(pod.GetUID()) })
		return true
	})
}
