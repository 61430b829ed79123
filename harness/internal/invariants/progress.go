package invariants

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/record"
)

// counters are the status fields that count a workload's pods.
var counters = []string{
	"replicas", "readyReplicas", "availableReplicas", "updatedReplicas", "currentReplicas",
	"succeeded", "failed", "numberReady", "numberAvailable", "updatedNumberScheduled",
}

// milestone is a point that some object of a root has reached. It names no
// object, so that making the same objects over and over reaches no new one.
type milestone struct {
	root types.UID
	// steps counts the actions before it, since each may set new work.
	steps             int
	kind, what, state string
	count             int64
}

// lastProgress returns when the objects last reached a milestone that they had not
// before. Real work keeps reaching new ones until it ends; a loop soon runs out of them.
func (v *view) lastProgress() time.Time {
	return latest(append(v.progress(slices.Concat(v.before, v.Versions)), time.Time{})...)
}

// progress returns the time of each copy that reached a milestone first.
func (v *view) progress(copies []record.Object) (times []time.Time) {
	reached := map[milestone]bool{}
	for _, o := range copies {
		if o.Root.Restless {
			continue
		}
		m := milestone{root: rootOf(o), kind: o.GetKind()}
		for _, a := range v.Actions {
			if a.Time.Before(o.Seen) {
				m.steps++
			}
		}
		milestonesOf(o, func(what, state string, count int64) {
			if m.what, m.state, m.count = what, state, count; !reached[m] {
				reached[m], times = true, append(times, o.Seen)
			}
		})
	}
	return times
}

func milestonesOf(o record.Object, reach func(what, state string, count int64)) {
	reach("phase", o.Text("status", "phase"), 0)
	for _, c := range o.Conditions() {
		reach(c.Type, c.Status, 0)
	}
	if o.Pod == nil {
		for _, counter := range counters {
			reach(counter, "", o.Number("status", counter))
		}
		return
	}
	for _, c := range statusesOf(o.Pod) {
		switch {
		case c.Ready:
			reach(c.Name, "ready", 0)
		case c.State.Running != nil:
			reach(c.Name, "running", 0)
		case c.State.Terminated != nil:
			reach(c.Name, "ended", 0)
		}
	}
}
