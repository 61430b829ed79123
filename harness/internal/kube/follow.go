package kube

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// rewatch is the pause before a broken watch is tried again. It never grows: a
// restart of the API server is routine here, and what happens right after it matters.
const rewatch = 400 * time.Millisecond

// Follower is told of a collection's objects, one call at a time.
type Follower struct {
	// Listed gets all objects as of a resource version: at the start, and after a gap.
	Listed func(objects []*unstructured.Unstructured, resourceVersion string)
	// Changed gets each new copy of an object; the last one with gone set.
	Changed func(object *unstructured.Unstructured, gone bool)
}

// Follow lists and watches the object or collection at ref, across restarts of
// the API server. It returns when ctx ends, or the resource is not served.
func (c *Client) Follow(ctx context.Context, ref Ref, labels string, follower Follower) {
	at := c.unbounded.Resource(ref.Resource).Namespace(ref.Namespace)
	source := noStreaming{&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return c.List(ctx, ref, labels)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector, options.FieldSelector = labels, ref.fieldSelector()
			return at.Watch(ctx, options)
		},
	}}
	reflector := cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, store{follower},
		cache.ReflectorOptions{Name: ref.Resource.Resource, Backoff: &wait.Backoff{Duration: rewatch}})
	// The only error is that of ctx.
	_ = wait.PollUntilContextCancel(logr.NewContext(ctx, logr.Discard()), rewatch, true, func(ctx context.Context) (bool, error) {
		return Unserved(reflector.ListAndWatchWithContext(ctx)), nil
	})
}

// Unserved reports whether the answer to a list says that there is no such collection.
func Unserved(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err)
}

// noStreaming makes a reflector use a plain list, which every release answers.
type noStreaming struct{ *cache.ListWatch }

func (noStreaming) IsWatchListSemanticsUnSupported() bool { return true }

// store hands a reflector's news to a Follower.
type store struct{ Follower }

func (s store) change(item any, gone bool) error {
	if object, ok := item.(*unstructured.Unstructured); ok {
		s.Changed(object, gone)
	}
	return nil
}

func (s store) Add(item any) error    { return s.change(item, false) }
func (s store) Update(item any) error { return s.change(item, false) }
func (s store) Delete(item any) error { return s.change(item, true) }
func (s store) Resync() error         { return nil }

func (s store) Replace(items []any, resourceVersion string) error {
	objects := make([]*unstructured.Unstructured, 0, len(items))
	for _, item := range items {
		if object, ok := item.(*unstructured.Unstructured); ok {
			objects = append(objects, object)
		}
	}
	s.Listed(objects, resourceVersion)
	return nil
}
