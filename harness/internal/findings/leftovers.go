package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// Leftovers learns, over all cases of a scenario, which status fields come from
// the gate: those that no object has while an axis has been off for all its life.
// It is safe for concurrent use.
type Leftovers struct {
	// Gates is the last resort: without an object to compare with, a field counts if a gate is named after it.
	Gates []string

	mu sync.Mutex
	// untainted holds what was seen with an axis off throughout: kinds' fields, and the objects as witnesses.
	untainted map[evidence]bool
	// stuck holds, for the fields that Try has tried to clear, whether the API server put them back.
	stuck map[trial]bool
}

type evidence struct {
	axis matrix.Component
	kind string
	// One of these is set.
	path, witness string
}

// Suspect is an object that has lived under a gate which is now off.
type Suspect struct {
	check  string
	object track.Object
	axes   []matrix.Component
	allOff bool
	// serverOn is the API server's state, on which it may depend whether a field can be cleared.
	serverOn bool
}

// See takes in an object at the end of a phase, given the axes that are on now and
// those that were on in its life. It returns the object if it may have leftovers.
func (l *Leftovers) See(check string, object track.Object, now, ever map[matrix.Component]bool) (Suspect, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.untainted == nil {
		l.untainted, l.stuck = map[evidence]bool{}, map[trial]bool{}
	}
	suspect := Suspect{check: check, object: object, allOff: true, serverOn: now[matrix.APIServer]}
	for axis, on := range now {
		switch {
		case on:
			suspect.allOff = false
		case ever[axis]:
			suspect.axes = append(suspect.axes, axis)
		default:
			l.untainted[evidence{axis: axis, kind: object.GetKind(), witness: likeness(object)}] = true
			statusFields(object, func(path fields.Path, _ any) bool {
				l.untainted[evidence{axis: axis, kind: object.GetKind(), path: generic(path)}] = true
				return true
			})
		}
	}
	return suspect, len(suspect.axes) > 0 && object.Object["status"] != nil
}

// Of lists a suspect's leftovers. Call it when all cases have been seen.
func (l *Leftovers) Of(s Suspect) []report.Leftover {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []report.Leftover
	statusFields(s.object, func(path fields.Path, value any) bool {
		if !slices.ContainsFunc(s.axes, func(axis matrix.Component) bool { return l.fromGate(s, axis, path) }) {
			return true
		}
		if content, ok := value.(map[string]any); ok {
			value = fields.Quiet(content)
		}
		leftover := report.Leftover{Check: s.check, Object: s.object.String(), Path: path.String(), Value: fields.Brief(value), Command: command(s.object, path)}
		if l.stuck[s.trial(path)] {
			leftover.Command = noCommand
		}
		found = append(found, leftover)
		return false
	})
	return found
}

func (l *Leftovers) fromGate(s Suspect, axis matrix.Component, path fields.Path) bool {
	kind := s.object.GetKind()
	if l.untainted[evidence{axis: axis, kind: kind, path: generic(path)}] {
		return false
	}
	if l.untainted[evidence{axis: axis, kind: kind, witness: likeness(s.object)}] {
		return true
	}
	// Short names, such as "replicas", are in too many gates' names to mean anything.
	const distinctive = 12
	name := strings.ToLower(cmp.Or(path.Last().Field, path.Last().Value))
	return s.allOff && len(name) >= distinctive &&
		slices.ContainsFunc(l.Gates, func(gate string) bool { return strings.Contains(strings.ToLower(gate), name) })
}

// likeness is equal for objects that should have the same status fields.
func likeness(object track.Object) string {
	phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
	// Counts of zero are left out of a status, so a workload with nothing ready lacks several fields.
	ready, _, _ := unstructured.NestedInt64(object.Object, "status", "readyReplicas")
	return fmt.Sprint(object.Root.Name, "/", phase, "/", ready > 0)
}

// generic is a path without the names of containers, which differ from pod to pod.
func generic(path fields.Path) string {
	path = slices.Clone(path)
	for i, s := range path {
		if s.Field == "" && s.Key != "type" {
			path[i] = fields.Segment{}
		}
	}
	return path.String()
}

// statusFields visits status.X, status.X[item] and status.X[item].Y, but not
// the fields that only explain a state.
func statusFields(object track.Object, visit func(fields.Path, any) bool) {
	fields.Walk(map[string]any{"status": object.Object["status"]}, func(path fields.Path, value any) bool {
		if len(path) == 1 {
			return true
		}
		if name := path.Last().Field; name == "reason" || name == "message" {
			return false
		}
		_, isList := value.([]any)
		return visit(path, value) && (len(path) == 2 && isList || len(path) == 3)
	})
}
