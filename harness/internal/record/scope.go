package record

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/matrix"
)

// Scope is one check's share of a cluster: a namespace, the objects that its
// steps created, and what those own. It is safe for concurrent use.
//
// In each phase, call AfterFlip, run the steps, call StepsEnded, look at the
// record with Current and Inspect until it says enough, and call End.
type Scope struct {
	Namespace string
	recorder  *Recorder
	// overflow is closed once the components have made more objects than the limit.
	overflow   chan struct{}
	overflowed func()

	mu sync.Mutex
	// namespaces are those in which it looks for what the roots own.
	namespaces []string
	roots      map[types.UID]*Root
	// resources holds all that anyone has created here, each with the version in which it is read.
	resources map[schema.GroupResource]string
	unserved  map[schema.GroupResource]bool
	// byComponents holds the resources in which a component has created something here.
	byComponents map[schema.GroupResource]bool
	// latest holds the newest copy of every object in the namespaces, whoever owns it.
	latest   map[types.UID]Object
	lineages map[types.UID][]types.UID
	// made counts those in latest that are neither roots nor gone.
	made  int
	limit objectLimit
	// events and tried hold resource versions: of the Events seen, and of the objects put to the Trials in this phase.
	events, tried map[types.UID]string
	phase         Phase
	programs      programs
}

// newScope adds a scope, whose first phase begins now.
func (r *Recorder) newScope(check, namespace string) *Scope {
	now := time.Now()
	s := &Scope{
		Namespace: namespace, recorder: r, overflow: make(chan struct{}), limit: objectLimit{asked: map[types.UID]int{}},
		roots: map[types.UID]*Root{}, resources: map[schema.GroupResource]string{}, unserved: map[schema.GroupResource]bool{},
		byComponents: map[schema.GroupResource]bool{}, latest: map[types.UID]Object{}, lineages: map[types.UID][]types.UID{}, events: map[types.UID]string{}, tried: map[types.UID]string{},
		phase: Phase{Check: check, Namespace: namespace, Nodes: r.nodes, Flipped: now, Resumed: now},
	}
	s.overflowed = sync.OnceFunc(func() { close(s.overflow) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scopes = append(r.scopes, s)
	return s
}

// Close stops recording for the scope.
func (s *Scope) Close() {
	s.recorder.mu.Lock()
	defer s.recorder.mu.Unlock()
	s.recorder.scopes = slices.DeleteFunc(s.recorder.scopes, func(other *Scope) bool { return other == s })
}

// Overflow is closed once the components have made more objects in the scope than its roots account for.
func (s *Scope) Overflow() <-chan struct{} { return s.overflow }

func (s *Scope) resume(flip clusters.Transition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase.Resumed, s.phase.Restarted = time.Now(), flip.Restarted
	s.phase.Stopping = s.phase.Resumed.Add(-flip.Barrier - flip.Restart)
	// Stopping is the first thing that a restart does, and takes far less than half of it.
	s.phase.Flipped = s.phase.Stopping.Add(flip.Restart / 2)
	if clear(s.tried); s.phase.Previous != nil && !slices.ContainsFunc(flip.Restarted, func(c matrix.Component) bool { return c.Info().Server }) {
		s.keepTrialsOfDefinitions()
	}
}

// keepTrialsOfDefinitions takes over those of the phase before, for API servers that have kept running.
// Nothing else has a say in their answers, and a large CustomResourceDefinition takes them a second.
func (s *Scope) keepTrialsOfDefinitions() {
	for _, trial := range s.phase.Previous.Trials {
		if o := trial.Object; o.Ref.Resource.GroupResource() == definitions && trial.Request != List && o.Revision() == s.latest[o.GetUID()].Revision() {
			s.tried[o.GetUID()], s.phase.Trials = o.GetResourceVersion(), append(s.phase.Trials, trial)
		}
	}
}

// Adopt makes an object a root. The scope keeps the copy.
func (s *Scope) Adopt(content *unstructured.Unstructured, root Root) {
	if content.GetUID() == "" { // such as a review, which is answered and not stored
		return
	}
	object := NewObject(root.Ref, content, time.Now())
	s.mu.Lock()
	if old, seen := s.latest[content.GetUID()]; seen && !old.Gone {
		s.made--
	}
	s.roots[content.GetUID()] = &root
	s.limit.raise(object)
	delete(s.lineages, content.GetUID())
	resource := s.learn(root.Ref.Resource)
	if resource == root.Ref.Resource {
		s.add(object)
	}
	s.mu.Unlock()
	s.recorder.watch(resource)
}

// learn notes a resource, and returns it in the version in which the scope reads it.
func (s *Scope) learn(resource schema.GroupVersionResource) schema.GroupVersionResource {
	if s.resources[resource.GroupResource()] == "" {
		s.resources[resource.GroupResource()] = resource.Version
	}
	return resource.GroupResource().WithVersion(s.resources[resource.GroupResource()])
}

// Owns reports whether an object is in the scope's namespace, or is one of its roots.
func (s *Scope) Owns(ref kube.Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.covers(ref)
}

func (s *Scope) covers(ref kube.Ref) bool {
	if slices.Contains(s.namespaces, ref.Namespace) {
		return true
	}
	if ref.Namespace == "" && s.programs.created[withoutVersion(ref)] {
		return true
	}
	for _, root := range s.roots {
		if root.Ref.Name == ref.Name && root.Ref.Namespace == ref.Namespace && root.Ref.Resource.GroupResource() == ref.Resource.GroupResource() {
			return true
		}
	}
	return false
}

// Begin returns an action that starts now. It notes which containers still run,
// since a step cannot be the cause of a stop that came before it.
func (s *Scope) Begin(ctx context.Context, action Action) (Action, error) {
	s.mu.Lock()
	matters := s.phase.Previous != nil && len(s.phase.Previous.Containers) > 0 || !s.covers(action.Ref)
	s.mu.Unlock()
	if matters {
		running, err := s.recorder.running(ctx)
		if err != nil {
			return action, err
		}
		for _, c := range running {
			action.Running = append(action.Running, c.ID)
		}
	}
	action.Time = time.Now()
	return action, nil
}

// Did records an action. One on an object from outside, such as a Node, bears on every scope.
func (s *Scope) Did(action Action) {
	scopes := []*Scope{s}
	if !s.Owns(action.Ref) && action.UID != "" {
		scopes = s.recorder.all()
	}
	for _, scope := range scopes {
		scope.mu.Lock()
		scope.phase.Actions = append(scope.phase.Actions, action)
		scope.mu.Unlock()
	}
}

// Assert notes that a step asserts something about an object, or about the items of a list.
func (s *Scope) Assert(content map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	items, _ := content["items"].([]any)
	for _, item := range append(slices.Clip(items), content) {
		object, _ := item.(map[string]any)
		if uid := (&unstructured.Unstructured{Object: object}).GetUID(); uid != "" && !slices.Contains(s.phase.Asserted, uid) {
			s.phase.Asserted = append(slices.Clip(s.phase.Asserted), uid)
		}
	}
}

// StepsEnded notes that no more actions will come in this phase, and whether it is the last of its case.
func (s *Scope) StepsEnded(lastPhase bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase.StepsEnded, s.phase.Last = time.Now(), lastPhase
}

// Current returns the record from what the watches have brought, and asks the cluster only for its writes.
func (s *Scope) Current(ctx context.Context, maxAge time.Duration) (*Phase, error) {
	upTo, err := s.recorder.Sync(ctx, maxAge)
	if err != nil {
		return nil, err
	}
	return s.record(upTo), nil
}

func (s *Scope) record(upTo time.Time) *Phase {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.phase
	p.Now, p.Missed = upTo, maps.Clone(p.Missed)
	p.Actions, p.Writes, p.Events, p.Trials = slices.Clip(p.Actions), slices.Clip(p.Writes), slices.Clip(p.Events), slices.Clip(p.Trials)
	p.Objects, p.Unserved = s.snapshot()
	if p.Taints = s.recorder.taints.current(); p.Check == "" {
		p.RefusedReads = s.recorder.cluster.RefusedReads()
	} else {
		p.Unowned = s.unowned()
	}
	p.Versions = make([]Object, 0, len(p.Versions))
	for _, version := range s.phase.Versions {
		if object, ok := s.withLineage(version); ok {
			p.Versions = append(p.Versions, object)
		}
	}
	return &p
}

// End makes a record the last of its phase. What was seen after it belongs to the next.
func (s *Scope) End(last *Phase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.phase
	s.phase = Phase{
		Check: p.Check, Namespace: p.Namespace, Nodes: p.Nodes, Previous: last, Containers: last.Containers, Details: last.Details,
		Versions: after(p.Versions, func(o Object) bool { return o.Seen.After(last.Now) }),
		Writes:   after(p.Writes, func(w clusters.Write) bool { return w.Time.After(last.Now) }),
		Events:   after(p.Events, func(e Event) bool { return e.Seen.After(last.Now) }),
	}
}

func after[T any](all []T, late func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !late(item) })
}
