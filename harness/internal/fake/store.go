package fake

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// store holds objects, and every change that has been made to them.
type store struct {
	mu      sync.Mutex
	objects map[key]*unstructured.Unstructured
	changes []change
	// changed is closed, and replaced, at each change.
	changed chan struct{}
}

type key struct{ resource, namespace, name string }

type change struct {
	key
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

func newStore() *store {
	return &store{objects: map[key]*unstructured.Unstructured{}, changed: make(chan struct{})}
}

func object(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

// put stores a copy, and gives both a new resource version.
func (s *store) put(resource string, o *unstructured.Unstructured) *unstructured.Unstructured {
	return s.record(resource, o, watch.Modified)
}

func (s *store) record(resource string, o *unstructured.Unstructured, event watch.EventType) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	o.SetResourceVersion(strconv.Itoa(len(s.changes) + 1))
	if o.GetUID() == "" {
		o.SetUID(types.UID("uid-" + o.GetResourceVersion()))
	}
	k := key{resource, o.GetNamespace(), o.GetName()}
	s.changes = append(s.changes, change{k, event, o.DeepCopy()})
	if s.objects[k] = o.DeepCopy(); event == watch.Deleted {
		delete(s.objects, k)
	}
	close(s.changed)
	s.changed = make(chan struct{})
	return o
}

func (s *store) get(k key) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[k].DeepCopy()
}

func (s *store) list(resource, namespace string) []*unstructured.Unstructured {
	items, _ := s.snapshot(key{resource: resource, namespace: namespace})
	return items
}

func (s *store) snapshot(within key) (items []*unstructured.Unstructured, revision int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range slices.SortedFunc(maps.Keys(s.objects), func(a, b key) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		if within.holds(k) {
			items = append(items, s.objects[k].DeepCopy())
		}
	}
	return items, len(s.changes)
}

func (k key) holds(other key) bool {
	return k.resource == other.resource && (k.namespace == "" || k.namespace == other.namespace) && (k.name == "" || k.name == other.name)
}

// since returns the changes after a revision, and a channel that is closed at the next.
func (s *store) since(revision int) ([]change, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changes[revision:], s.changed
}
