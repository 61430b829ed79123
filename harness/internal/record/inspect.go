package record

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/matrix"
)

const labelPatch = `{"metadata":{"labels":{"gatematrix.test/update":"dry-run"}}}`

var (
	dryRun      = metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	definitions = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
)

// AfterFlip records the stored objects before a step can change or delete them.
func (s *Scope) AfterFlip(ctx context.Context) error {
	objects, err := s.examine(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase.AfterFlip = objects
	return err
}

// Inspect returns the record with all of it asked afresh: the objects, their
// answers to the Trials, the containers that run, and the metrics.
func (s *Scope) Inspect(ctx context.Context) (*Phase, error) {
	objects, err := s.examine(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.noteContainers(ctx, objects); err != nil {
		return nil, fmt.Errorf("listing containers: %w", err)
	}
	s.noteMetrics(ctx, objects)
	return s.Current(ctx, 0)
}

// examine lists the objects, and puts each to the Trials unless it is as it was at the last.
func (s *Scope) examine(ctx context.Context) (Snapshot, error) {
	unreadable := map[schema.GroupResource]bool{}
	for _, collection := range s.collections() {
		if err := s.list(ctx, collection); err != nil {
			return nil, err
		}
		unreadable[collection.Resource.GroupResource()] = s.unreadable(collection.Resource.GroupResource())
	}
	s.mu.Lock()
	objects, _ := s.snapshot()
	changed := after(objects, func(o Object) bool { return s.tried[o.GetUID()] != o.GetResourceVersion() })
	for _, object := range changed {
		s.tried[object.GetUID()] = object.GetResourceVersion()
	}
	s.mu.Unlock()

	servers := map[matrix.Component]*kube.Client{matrix.APIServer: s.recorder.client}
	maps.Copy(servers, s.recorder.Others)
	printed := map[kube.Ref]bool{}
	for _, object := range changed {
		if unreadable[object.Ref.Resource.GroupResource()] {
			continue
		}
		for server, client := range servers {
			if err := s.try(ctx, server, client, object); err != nil {
				return nil, err
			}
		}
		if collection := s.collectionOf(object.Ref); !printed[collection] {
			printed[collection] = true
			if err := s.note(Trial{Request: List, Object: Object{Ref: collection}}, s.recorder.client.ListAsTable(ctx, collection)); err != nil {
				return nil, err
			}
		}
	}
	return objects, nil
}

// collectionOf returns what is listed to find an object: its resource in a namespace of the scope's, or else itself alone.
func (s *Scope) collectionOf(ref kube.Ref) kube.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.namespaces, ref.Namespace) {
		ref.Name = ""
	}
	ref.Resource = s.learn(ref.Resource)
	return ref
}

func (s *Scope) collections() []kube.Ref {
	var refs []kube.Ref
	s.mu.Lock()
	for _, root := range s.roots {
		refs = append(refs, root.Ref)
	}
	for _, object := range s.latest {
		refs = append(refs, object.Ref)
	}
	refs = slices.AppendSeq(refs, maps.Keys(s.programs.created))
	for _, w := range s.phase.Writes {
		if version := s.resources[resourceOf(w).GroupResource()]; version != "" {
			refs = append(refs, kube.Ref{Resource: resourceOf(w), Namespace: w.Namespace, Name: w.Name})
		}
	}
	s.mu.Unlock()
	var collections []kube.Ref
	seen := map[kube.Ref]bool{}
	for _, ref := range refs {
		if collection := s.collectionOf(ref); !seen[collection] {
			seen[collection], collections = true, append(collections, collection)
		}
	}
	return collections
}

// list reads a collection. Where its version is no longer served, the scope goes on in one that is.
func (s *Scope) list(ctx context.Context, collection kube.Ref) error {
	client, resource := s.recorder.client, collection.Resource.GroupResource()
	if s.unreadable(resource) {
		return nil
	}
	list, err := client.List(ctx, collection, "")
	if kube.Unserved(err) {
		versions, lookup := client.Versions(ctx, resource.Group)
		if lookup != nil {
			return lookup
		}
		for i := 0; i < len(versions) && kube.Unserved(err); i++ {
			collection.Resource.Version = versions[i]
			list, err = client.List(ctx, collection, "")
		}
	}
	s.mu.Lock()
	if s.unserved[resource] = kube.Unserved(err); !kube.Unserved(err) {
		s.resources[resource] = collection.Resource.Version
	}
	s.mu.Unlock()
	if err != nil {
		// A list that meets an object which the server cannot decode may hang, where a read of that object says why.
		if err = s.note(Trial{Request: List, Object: Object{Ref: collection}}, err); err != nil && s.readEach(ctx, collection) == nil && s.unreadable(resource) {
			return nil
		}
		return err
	}
	items := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		items[i] = &list.Items[i]
	}
	s.listed(collection, wrap(collection, items), list.GetResourceVersion())
	s.recorder.watch(collection.Resource)
	return nil
}

// unreadable reports whether a read of one of a resource's objects has been refused in this phase.
func (s *Scope) unreadable(resource schema.GroupResource) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.phase.Trials, func(t Trial) bool {
		return t.Request == Read && t.Refusal != "" && t.Object.Ref.Resource.GroupResource() == resource
	})
}

func (s *Scope) readEach(ctx context.Context, collection kube.Ref) error {
	s.mu.Lock()
	objects, _ := s.snapshot()
	s.mu.Unlock()
	for _, object := range objects {
		if ref := object.Ref; s.collectionOf(ref) == collection {
			ref.Resource = collection.Resource
			_, err := s.recorder.client.Get(ctx, ref)
			if err := s.note(Trial{Request: Read, Object: object}, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// try reads an object through an API server, and sends it the two updates.
func (s *Scope) try(ctx context.Context, server matrix.Component, client *kube.Client, object Object) error {
	const attempts = 3
	ref := object.Ref
	ref.Resource = s.collectionOf(ref).Resource
	update := Trial{Request: UpdateLabel, Server: server, Object: object}
	var refusal error
	for i := 0; i < attempts && update.Answer == nil && (refusal == nil || apierrors.IsConflict(refusal)); i++ {
		if len(object.Lineage) == 1 || i > 0 { // for what a root owns, the list was the first read
			read, err := client.Get(ctx, ref)
			if err != nil || read.GetUID() != object.GetUID() {
				return s.note(Trial{Request: Read, Server: server, Object: object}, err)
			}
			// While the object has not changed, another server's answer is held against what the first one shows.
			if server == matrix.APIServer || read.GetResourceVersion() != object.GetResourceVersion() {
				update.Object.Unstructured = NewObject(ref, read, object.Seen).Unstructured
			}
		}
		var answer *unstructured.Unstructured
		answer, refusal = client.At(ref).Patch(ctx, ref.Name, types.MergePatchType, []byte(labelPatch), dryRun)
		// The answer has the resource version that it started from, which tells whether someone wrote in between.
		if refusal == nil && answer.GetResourceVersion() == update.Object.GetResourceVersion() {
			answer.SetManagedFields(nil)
			update.Answer = answer
		}
	}
	if err := s.note(update, refusal); err != nil || object.Object["status"] == nil {
		return err
	}
	_, err := client.At(ref).Patch(ctx, ref.Name, types.MergePatchType, []byte("{}"), dryRun, "status")
	return s.note(Trial{Request: UpdateStatus, Server: server, Object: object}, err)
}

// note records a trial, unless it lost a race or the request does not exist for the kind. It returns an error that is no answer.
func (s *Scope) note(trial Trial, err error) error {
	trial.Server = cmp.Or(trial.Server, matrix.APIServer)
	switch {
	case kube.Unserved(err), apierrors.IsConflict(err):
		return nil
	case kube.Refused(err):
		trial.Refusal = err.Error()
	case err != nil:
		return fmt.Errorf("asking about %s %s: %w", trial.Object.Ref.Resource.Resource, trial.Object.Ref.Name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase.Trials = appendBounded(s.phase.Trials, trial)
	return nil
}
