package track

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

// Object is a copy of one of a check's objects.
type Object struct {
	*unstructured.Unstructured
	Ref  kube.Ref
	Root *Root
	// Lineage holds its own uid, then its owners' up to the root's.
	Lineage []types.UID
}

// String reads "Pod/sleeper-x7k2p".
func (o Object) String() string { return o.GetKind() + "/" + o.GetName() }

// Is reports whether a request was for this object.
func (o Object) Is(w clusters.Write) bool { return targets(w, o.Ref) }

func targets(w clusters.Write, ref kube.Ref) bool {
	return w.Name == ref.Name && w.Resource == ref.Resource.Resource && w.Group == ref.Resource.Group && w.Namespace == ref.Namespace
}

// Snapshot holds a check's objects at one time, sorted by kind and name.
type Snapshot []Object

// Find returns the object with a uid.
func (s Snapshot) Find(uid types.UID) (Object, bool) {
	if i := slices.IndexFunc(s, func(o Object) bool { return o.GetUID() == uid }); i >= 0 {
		return s[i], true
	}
	return Object{}, false
}

// Snapshot reads the objects that steps created, and what those own. Objects of
// a resource that is not served at present are left out.
func (s *Scope) Snapshot(ctx context.Context) (Snapshot, error) {
	all, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	roots := maps.Clone(s.roots)
	s.mu.Unlock()

	var snapshot Snapshot
	for uid, object := range all {
		if object.Lineage = lineage(uid, all, roots, nil); object.Lineage != nil {
			object.Root = roots[object.Lineage[len(object.Lineage)-1]]
			snapshot = append(snapshot, object)
		}
	}
	slices.SortFunc(snapshot, func(a, b Object) int { return cmp.Compare(a.String(), b.String()) })
	return snapshot, nil
}

// lineage extends path through owner references to a root, or returns nil.
func lineage(uid types.UID, all map[types.UID]Object, roots map[types.UID]*Root, path []types.UID) []types.UID {
	if slices.Contains(path, uid) {
		return nil
	}
	path = append(slices.Clip(path), uid)
	if roots[uid] != nil {
		return path
	}
	if object, ok := all[uid]; ok {
		for _, owner := range object.GetOwnerReferences() {
			if found := lineage(owner.UID, all, roots, path); found != nil {
				return found
			}
		}
	}
	return nil
}

// list reads everything in the namespace, and the roots outside it.
func (s *Scope) list(ctx context.Context) (map[types.UID]Object, error) {
	var refs []kube.Ref
	s.mu.Lock()
	for resource, version := range s.resources {
		refs = append(refs, kube.Ref{Resource: resource.WithVersion(version), Namespace: s.Namespace})
	}
	for _, root := range s.roots {
		if root.Ref.Namespace != s.Namespace {
			refs = append(refs, root.Ref)
		}
	}
	s.mu.Unlock()

	all := map[types.UID]Object{}
	for _, ref := range refs {
		options := metav1.ListOptions{}
		if ref.Name != "" {
			options.FieldSelector = "metadata.name=" + ref.Name
		}
		list, err := s.client.At(ref).List(ctx, options)
		if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("listing %s: %w", ref.Resource.Resource, err)
		}
		for i := range list.Items {
			item := &list.Items[i]
			item.SetManagedFields(nil)
			ref.Name = item.GetName()
			all[item.GetUID()] = Object{Unstructured: item, Ref: ref}
		}
	}
	return all, nil
}

// Over reports whether the namespace holds more than limit objects. It lists
// them only when enough have been created.
func (s *Scope) Over(ctx context.Context, limit int) (count int, over bool, err error) {
	s.mu.Lock()
	bound := s.uncounted
	s.mu.Unlock()
	if bound <= limit {
		return bound, false, nil
	}
	all, err := s.list(ctx)
	if err != nil {
		return 0, false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uncounted += len(all) - bound
	return len(all), len(all) > limit, nil
}
