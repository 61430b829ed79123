// Package track knows which objects belong to a check, and what was written to them.
package track

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

// Root is an object that a step created.
type Root struct {
	Ref kube.Ref
	// Name is its key in the scenario's objects.
	Name     string
	Restless bool
}

// Scope is one check's share of a cluster: a namespace, the objects that its
// steps created, and what those own. It is safe for concurrent use.
type Scope struct {
	Namespace string
	client    *kube.Client

	mu        sync.Mutex
	roots     map[types.UID]*Root
	resources map[schema.GroupResource]string // to a version; all that anyone has created here
	touched   map[types.UID]bool
	lastStep  time.Time
	writes    []clusters.Write
	uncounted int // objects at the last count, plus creates since
}

// Open creates a namespace that is ready for pods.
func Open(ctx context.Context, client *kube.Client, namespace string) (*Scope, error) {
	_, err := client.Core.Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", namespace, err)
	}
	// Admission needs the account, and the controller that makes it may be slow or
	// off. Without a token volume, a pod has only the volumes of its manifest.
	accounts := client.Core.ServiceAccounts(namespace)
	_, err = accounts.Create(ctx, &v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}, AutomountServiceAccountToken: new(false)}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = accounts.Patch(ctx, "default", types.MergePatchType, []byte(`{"automountServiceAccountToken":false}`), metav1.PatchOptions{})
		if err == nil {
			err = awaitNoToken(ctx, client, namespace)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("preparing the default account of %s: %w", namespace, err)
	}
	return &Scope{
		Namespace: namespace, client: client,
		roots: map[types.UID]*Root{}, resources: map[schema.GroupResource]string{}, touched: map[types.UID]bool{},
	}, nil
}

// awaitNoToken waits until admission, which reads a cache, has seen the patched account.
func awaitNoToken(ctx context.Context, client *kube.Client, namespace string) error {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "trial"},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "main", Image: clusters.WorkloadImage}}},
	}
	return kube.Poll(ctx, 10*time.Second, func() bool {
		got, err := client.Core.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil || len(got.Spec.Volumes) == 0
	})
}

// BeginPhase forgets the touches and writes of the phase before.
func (s *Scope) BeginPhase() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.touched)
	s.writes = nil
}

// Resume notes that the flip is over. Silence before that says nothing of the new state.
func (s *Scope) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastStep = time.Now()
}

// Created adds an object that a step created.
func (s *Scope) Created(uid types.UID, root Root) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roots[uid] = &root
	if root.Ref.Namespace == s.Namespace {
		s.resources[root.Ref.Resource.GroupResource()] = root.Ref.Resource.Version
	}
	s.lastStep = time.Now()
	s.uncounted++
}

// Touch notes that a step acts on an object in this phase.
func (s *Scope) Touch(uid types.UID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.touched[uid], s.lastStep = true, time.Now()
}

// Touched reports whether a step has acted on any of the objects in this phase.
func (s *Scope) Touched(uids ...types.UID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(uids, func(uid types.UID) bool { return s.touched[uid] })
}

// Activity returns the components' writes in this phase, and when a step last acted.
func (s *Scope) Activity() ([]clusters.Write, time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.writes), s.lastStep
}

// Restless reports whether a step has declared any object restless.
func (s *Scope) Restless() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, root := range s.roots {
		if root.Restless {
			return true
		}
	}
	return false
}

// Clear removes the objects at once, so that they cost later cases nothing. The
// empty namespace stays: deleting one takes a request for every kind there is.
func (s *Scope) Clear(ctx context.Context) error {
	snapshot, err := s.Snapshot(ctx)
	errs := []error{err}
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	// Owners go first, or they would replace what they own.
	slices.SortStableFunc(snapshot, func(a, b Object) int { return len(a.Lineage) - len(b.Lineage) })
	for _, object := range snapshot {
		if err := s.client.At(object.Ref).Delete(ctx, object.Ref.Name, now); !kube.Refused(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
