// Package record holds what a phase left behind, as plain data, and the code that
// gathers it from a cluster. It judges nothing: package invariants does.
package record

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Phase is the record of one scope in one phase. Each begins where the one before
// ended, so that nothing falls between two. It is read-only once it has been handed out.
type Phase struct {
	// Check is empty in the record of the cluster itself, whose objects are the Nodes and the fixtures.
	Check, Namespace string
	// Previous is nil in the scope's first phase.
	Previous *Phase
	// Last says that the phase is the last of its case.
	Last bool
	// Restarted lists the components that the flip restarted.
	Restarted []matrix.Component

	// Stopping is when the flip began, which may be minutes after the end of the record before.
	Stopping time.Time `json:",omitzero"`
	// Flipped is when the old processes were gone, and Resumed when the new ones had
	// all started. StepsEnded follows. Now is how far the record reaches.
	Flipped, Resumed, StepsEnded, Now time.Time

	// AfterFlip holds the objects before any step that follows the flip; Objects, as they are now.
	AfterFlip, Objects Snapshot
	// AfterDuring holds them as the steps in the middle of the flip left them, if the check has such steps.
	AfterDuring Snapshot `json:",omitempty"`
	// Unserved holds the last copies of objects whose API is not served now.
	Unserved Snapshot
	// Unowned holds what controllers have made in the namespace without giving it an owner, such as Endpoints.
	Unowned Snapshot
	// Versions holds every copy that was seen, in the order of seeing.
	Versions []Object
	Actions  []Action
	// Promises are those of the steps with `ends`.
	Promises []Promise `json:",omitempty"`
	// Asserted holds the objects about which a step has asserted something.
	Asserted []types.UID
	// Writes are the components' requests, with their answers.
	Writes []clusters.Write
	Events []Event
	Trials []Trial
	// Nodes names the cluster's nodes.
	Nodes []string
	// Taints are the nodes' taints that evict pods.
	Taints []Taint

	// Containers run in the scope's pods, as the runtime last said.
	Containers []clusters.Container
	// Details holds more about each of them, by its id. Inspected is when the runtime was asked.
	Details   map[string]Details
	Inspected time.Time
	// Missed holds, for each container of Previous that no longer runs, when that was first noticed.
	Missed map[string]time.Time
	// Gauges holds, for each axis whose metrics were read, those that name one of the objects.
	Gauges map[matrix.Component][]Gauge
	// Fresh is set from a check's second phase on.
	Fresh *Fresh
	// Restarts are tried in a case's last phase, after all else has been recorded.
	Restarts []Restart
	// Overflow is the number of objects at which the scope passed its limit and was emptied, or 0.
	// That limit was SpareObjects more than its roots had Asked for.
	Overflow, Asked int

	// These are set only in the record of the cluster itself.
	RefusedReads []clusters.RefusedRead
	Detections   []Detection
	// ExcusedDetections are the counters as our own dry runs left them, after the end of the phase before.
	ExcusedDetections []Detection `json:",omitempty"`
	Cluster           *Cluster
}

// Before returns the last copies of the objects that existed when the phase began.
func (p *Phase) Before() Snapshot {
	if p.Previous == nil {
		return nil
	}
	return append(append(Snapshot{}, p.Previous.Objects...), p.Previous.Unserved...)
}

// Ever reports whether this phase or an earlier one matches.
func (p *Phase) Ever(match func(*Phase) bool) bool {
	return p != nil && (match(p) || p.Previous.Ever(match))
}

// EverActed reports whether a step of this phase or an earlier one did something that matches.
func (p *Phase) EverActed(match func(Action) bool) bool {
	return p.Ever(func(p *Phase) bool { return slices.ContainsFunc(p.Actions, match) })
}

// Action is something that a step did to an object, and that was accepted.
type Action struct {
	// Time is from before the request was sent.
	Time time.Time
	Verb scenarios.Verb
	Ref  kube.Ref
	UID  types.UID
	// Container is that of an exec or a kill. It is empty for a kill of the sandbox.
	Container string
	// ReadOnly says that the action itself changes nothing, such as an exec of cat.
	ReadOnly bool
	// Background says that a run has started a program which keeps running.
	Background bool `json:",omitempty"`
	// Changes are what a patch made of the object.
	Changes []fields.Difference
	// FromRevision and ToRevision are the object's revisions before and after a patch.
	FromRevision, ToRevision uint64
	// Running holds the ids of the containers that still ran.
	Running []string
}

// Event is one occurrence of a Kubernetes Event.
type Event struct {
	Seen time.Time
	// UID is that of its object; Container is set if it is about one.
	UID       types.UID
	Container string
	Warning   bool
	Reason    string
	Message   string
}

// Request is a kind of request that changes nothing, and that every stored object must take.
type Request int

// The requests. The updates are dry runs.
const (
	Read Request = iota
	List
	UpdateLabel
	UpdateStatus
)

// Trial is one Request with its answer.
type Trial struct {
	Request Request
	// Server is the API server that it went to.
	Server matrix.Component
	// Object is as it was read just before. For a List, only its Ref is set.
	Object  Object
	Refusal string
	// Answer is what an UpdateLabel made of Object. It is nil if others kept writing in between.
	Answer *unstructured.Unstructured
}

// Restart is what came of killing a pod's sandbox.
type Restart struct {
	// Pod is the scope's own. Tried is the one that was killed: Pod, or an equal of it.
	Pod, Tried Object
	Started    bool
	Waited     time.Duration
	// After is the last copy of Tried, and Events are its own since the kill.
	After  Object
	Events []Event
	// Old and New hold the containers of Tried before the kill and after the start, by name.
	Old, New map[string]clusters.ContainerDetails
}

// Fresh holds the records of copies of a check's objects. A copy is made by
// running the check's steps again in the present state, and meets no flip.
type Fresh struct {
	// Copies are at most two. The first stays as it came to rest once there is a second.
	Copies []*Phase
	// Restarted are copies whose pods have been restarted, for comparing with Restarts.
	Restarted []*Phase
	// Impossible says why no further copy can be made.
	Impossible string
}

// Cluster is what was seen of the components themselves.
type Cluster struct {
	Exits  []clusters.Exit
	Panics []Panic
	// Complaints holds each component's last error line of the phase, apart from those about one pod.
	Complaints map[matrix.Component]string
	Canary     *Canary
	// Refusal is set if a component would not run. That ends the phase, so that nothing else is known.
	Refusal *clusters.StartError
}

// Panic is one that a component logged.
type Panic struct {
	Component matrix.Component
	// Text is its first line, and Frame the innermost function of Kubernetes on its stack.
	Text, Frame string
}

// Canary is what became of a plain new Deployment.
type Canary struct {
	// Refusal is the API server's answer, if it refused the Deployment or the deletion of its pod.
	Refusal        string
	Ready, Removed bool
	Waited         time.Duration
	// Record holds its objects as they were when the wait ended.
	Record *Phase
}
