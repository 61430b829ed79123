package record

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Recorder follows one cluster, and hands what happens in it to the scopes that
// it concerns. It is safe for concurrent use.
type Recorder struct {
	// Others holds the clients of further API servers, through which the Trials go as well. Set it before a scope is opened.
	Others map[matrix.Component]*kube.Client
	// Axes are the components whose gauges are recorded. Set it before a scope is opened.
	Axes []matrix.Component

	cluster clusters.Cluster
	client  *kube.Client
	nodes   []string

	// alive ends the watches.
	alive    context.Context
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu      sync.Mutex
	scopes  []*Scope
	watched map[schema.GroupVersionResource]bool
	// restarts holds this phase's trials by what makes pods equal.
	restarts map[string]*restartTrial

	writes     shared[struct{}]
	containers shared[[]clusters.Container]
	metrics    map[matrix.Component]*shared[[]scenarios.Sample]
	taints     taintTracker
}

// NewRecorder starts to follow a cluster that has these nodes. Close stops it.
func NewRecorder(cluster clusters.Cluster, client *kube.Client, nodes []string) *Recorder {
	r := &Recorder{cluster: cluster, client: client, nodes: nodes, watched: map[schema.GroupVersionResource]bool{}, restarts: map[string]*restartTrial{}}
	r.metrics = map[matrix.Component]*shared[[]scenarios.Sample]{}
	for _, component := range matrix.Components() {
		r.metrics[component] = &shared[[]scenarios.Sample]{}
	}
	r.alive, r.stop = context.WithCancel(context.Background())
	r.watch(kube.Pods)
	r.watch(kube.Events)
	return r
}

// Close ends the watches.
func (r *Recorder) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.watching.Wait()
}

// Resume begins a phase, after a flip that has just ended.
func (r *Recorder) Resume(flip clusters.Transition) {
	r.mu.Lock()
	clear(r.restarts)
	r.mu.Unlock()
	for _, s := range r.all() {
		s.resume(flip)
	}
}

func (r *Recorder) all() []*Scope {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.scopes)
}

// WatchSameAs follows the resources that another recorder does, so that it misses no first version of an object.
func (r *Recorder) WatchSameAs(other *Recorder) {
	other.mu.Lock()
	resources := slices.Collect(maps.Keys(other.watched))
	other.mu.Unlock()
	for _, resource := range resources {
		r.watch(resource)
	}
}

// watch follows a resource in all namespaces, unless that is done already.
func (r *Recorder) watch(resource schema.GroupVersionResource) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watched[resource] || r.alive.Err() != nil {
		return
	}
	r.watched[resource] = true
	collection := kube.Ref{Resource: resource}
	r.watching.Go(func() {
		r.client.Follow(r.alive, collection, "", kube.Follower{
			Listed: func(items []*unstructured.Unstructured, resourceVersion string) {
				objects := wrap(collection, items)
				r.taints.see(objects...)
				for _, s := range r.all() {
					s.listed(collection, objects, resourceVersion)
				}
			},
			Changed: func(content *unstructured.Unstructured, gone bool) {
				object := NewObject(collection, content, time.Now())
				object.Gone = gone
				r.taints.see(object)
				for _, s := range r.all() {
					s.changed(object)
				}
			},
		})
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.watched, resource)
	})
}

func wrap(collection kube.Ref, items []*unstructured.Unstructured) []Object {
	now, objects := time.Now(), make([]Object, len(items))
	for i, item := range items {
		objects[i] = NewObject(collection, item, now)
	}
	return objects
}

// Sync hands out the components' writes, unless that was done within maxAge. It
// returns the time up to which the scopes know of every write.
func (r *Recorder) Sync(ctx context.Context, maxAge time.Duration) (time.Time, error) {
	_, upTo, err := r.writes.get(ctx, time.Now().Add(-maxAge), func(since time.Time) (struct{}, error) {
		writes, err := r.cluster.Writes(ctx)
		now, scopes := time.Now(), r.all()
		for _, w := range writes {
			// A container engine's virtual machine has a clock of its own.
			if w.Time.Before(since) || w.Time.After(now) {
				w.Time = now
			}
			for _, s := range scopes {
				s.written(w)
			}
		}
		return struct{}{}, err
	})
	return upTo, err
}

// running lists the containers that run now, in all pods.
func (r *Recorder) running(ctx context.Context) ([]clusters.Container, error) {
	all, _, err := r.containers.get(ctx, time.Now(), func(time.Time) ([]clusters.Container, error) { return r.cluster.Containers(ctx) })
	return all, err
}

// shared lets the callers that wait at one time share one answer from the cluster.
type shared[T any] struct {
	once  sync.Once
	turn  chan struct{}
	asked time.Time
	value T
}

// get returns an answer that was asked for after notBefore, and when. ask gets the time of the last.
func (s *shared[T]) get(ctx context.Context, notBefore time.Time, ask func(last time.Time) (T, error)) (value T, asked time.Time, err error) {
	s.once.Do(func() { s.turn = make(chan struct{}, 1) })
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return value, asked, context.Cause(ctx)
	}
	if !s.asked.After(notBefore) {
		asked = time.Now()
		if value, err = ask(s.asked); err != nil {
			return value, asked, err
		}
		s.value, s.asked = value, asked
	}
	return s.value, s.asked, nil
}
