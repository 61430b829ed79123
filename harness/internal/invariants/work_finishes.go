package invariants

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
)

const (
	// workPatience is how long work may stand still. It is twice the longest
	// period of a controller's own: the garbage collector's look for new kinds.
	workPatience = time.Minute
	// softPatience is how long a phase waits for work that something unseen may block.
	softPatience = 30 * time.Second
)

// task is work that a component owes an object.
type task struct {
	component clusters.Component
	// cause says what is left to do, and detail adds the figures.
	cause, detail string
	// due is when it fell due, if that was not by a change of the objects.
	due time.Time
	// soft says that it is only waited for, and never a failure.
	soft bool
}

// owed lists the kinds of work. Each function returns nil if there is none, or something blocks it.
var owed = []func(*view, record.Object) *task{
	deletion, collection, generation, replicas, rollout, readyCount, jobEnd, jobExpiry, endpoints, binding,
	scheduling, podStart, containerRestart, podReady, podEnd,
}

func workFinishes(v *view, f *Finding) {
	f.Judged = slices.ContainsFunc(slices.Concat(v.Objects, v.Versions), func(o record.Object) bool {
		return o.Leaving() || o.Pod != nil || is(o, "Job", "Service") || is(o, generational...)
	})
	// A controller that was refused in an earlier phase may still be backing off.
	refused := sync.OnceValue(func() (all []stream) {
		for p := v.Phase; p != nil; p = p.Previous {
			all = append(all, newView(p).standingRefusals()...)
		}
		return all
	})
	for _, o := range v.Objects {
		if o.Root.Restless {
			continue
		}
		for _, work := range owed {
			t := work(v, o)
			if t == nil {
				continue
			}
			idle := min(v.stalled(), v.Now.Sub(cmp.Or(t.due, v.Resumed)))
			switch {
			case v.blockedByRefusal(o, refused()):
			case idle >= workPatience && slices.ContainsFunc(since(v.Writes, v.Now.Add(-quiet)), o.Is): // a loop, which is for writes-settle
			case idle < softPatience, !t.soft && idle < workPatience:
				f.await("%s, which %s", o, t.cause)
			case !t.soft:
				words := cmp.Or(v.LastWarning(o.Lineage[0], ""), v.complaint(t.component))
				f.add(about(o, t.component, t.cause).warned(words), "%s %s%s, and %s has done nothing about it for %s%s",
					o, t.cause, t.detail, t.component, seconds(idle), colon(words))
			}
			break
		}
	}
}

// blockedByRefusal reports whether a refused write explains why work stands still. That is for writes-accepted to judge.
func (v *view) blockedByRefusal(o record.Object, refused []stream) bool {
	return slices.ContainsFunc(refused, func(s stream) bool {
		other, known := v.concerns(s.last())
		return !known || other.Root == o.Root
	})
}

// complaint returns a component's last error line, in the record of the cluster itself.
func (v *view) complaint(component clusters.Component) string {
	if v.Cluster == nil {
		return ""
	}
	return v.Cluster.Complaints[component]
}
