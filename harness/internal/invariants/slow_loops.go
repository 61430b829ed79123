package invariants

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

// This file has the part of writes-settle that is about loops with pauses longer than the kubelet's cycle.

const (
	// longestPeriod is a minute, with room for a busy machine.
	longestPeriod = 66 * time.Second
	// slowRounds is how many rounds of writes make a slow loop.
	slowRounds = 4
)

// slowLoop returns the writes of a stream that came in several rounds with neither a step nor progress
// between them. If there are too few rounds so far, suspect says whether the record gives a reason to wait for more.
func (v *view) slowLoop(s stream) (loop stream, suspect bool) {
	o, known := v.concerns(s.last())
	// Refusals come at ever longer pauses, and are for writes-accepted.
	if v.counts(s.last()) {
		return nil, false
	}
	reasons := v.reasonsToWrite()
	var run stream
	rounds := 0
	for i, w := range s {
		// A watch may show a change a little before or after the audit log shows its write.
		explained := i == 0 || slices.ContainsFunc(reasons, func(t time.Time) bool { return t.After(s[i-1].Time.Add(auditLag)) && t.Before(w.Time.Add(auditLag)) })
		if explained || w.Time.Sub(s[i-1].Time) > longestPeriod {
			run, rounds = nil, 1
		} else if w.Time.Sub(s[i-1].Time) >= quiet-time.Second {
			rounds, suspect = rounds+1, true
		}
		if run = append(run, w); rounds >= slowRounds && run.span() >= grace+window {
			loop = run
		}
	}
	suspect = (suspect || known && v.wasSetBack(o)) && (!known || !o.Leaving())
	// This goes through all copies, so it is asked only of the few streams that look like a loop.
	if (loop != nil || suspect) && v.repeatsByDesign(o, known) {
		return nil, false
	}
	return loop, suspect && v.Now.Sub(s.last().Time) <= longestPeriod
}

// autoscalerCycle returns how long the check's autoscalers may take to act again, or 0 if it has none.
// An autoscaler gets its first conditions one period after its creation, which shows how long that period is.
func (v *view) autoscalerCycle() (cycle time.Duration) {
	const usual, lag = 15 * time.Second, 3 * time.Second
	for _, o := range v.Objects {
		if !is(o, "HorizontalPodAutoscaler") {
			continue
		}
		period := longestPeriod
		for p := v.Phase; p != nil; p = p.Previous {
			for _, c := range p.Versions {
				if c.Lineage[0] == o.Lineage[0] && len(c.Conditions()) > 0 {
					period = min(period, max(c.Seen.Sub(o.Born), usual)+lag)
				}
			}
		}
		cycle = max(cycle, period)
	}
	return cycle
}

// wasSetBack reports whether components have changed an object's spec and then changed it back, with no step in between.
func (v *view) wasSetBack(o record.Object) bool {
	copies := v.copies[o.Lineage[0]]
	// A Node is tainted for a moment while its kubelet restarts. An object that counts its generations tells cheaply that its spec has stayed.
	if is(o, "Node") || o.Pod == nil && o.GetGeneration() > 0 && copies[0].GetGeneration() == copies[len(copies)-1].GetGeneration() {
		return false
	}
	lastSeen, previous := map[string]time.Time{}, ""
	for _, c := range copies {
		spec := fields.JSON(c.Field("spec"))
		if before, had := lastSeen[spec]; had && spec != previous && !slices.ContainsFunc(v.Actions, func(a record.Action) bool {
			return a.Verb != scenarios.Create && !a.ReadOnly && a.Time.After(before.Add(-auditLag)) && a.Time.Before(c.Seen)
		}) {
			return true
		}
		lastSeen[spec], previous = c.Seen, spec
	}
	return false
}

// repeatsByDesign reports whether an object is written again and again for a reason that its scenario gave: a
// schedule, or a pod that keeps failing. For an object without pods, such as a Service, that may be any pod of the check.
func (v *view) repeatsByDesign(o record.Object, known bool) bool {
	all := slices.Concat(v.Objects, v.Versions)
	own := slices.DeleteFunc(slices.Clone(all), func(other record.Object) bool { return !known || rootOf(other) != rootOf(o) })
	if slices.ContainsFunc(own, func(other record.Object) bool { return other.Pod != nil }) {
		all = own
	}
	return slices.ContainsFunc(all, func(other record.Object) bool {
		return is(other, "CronJob") && other.Field("spec", "suspend") != true || other.Pod != nil && (other.Root.Restless || backsOff(other.Pod) || v.failsProbe(other))
	})
}

// backsOff reports whether the kubelet is pausing between attempts to run one of a pod's containers.
func backsOff(pod *v1.Pod) bool {
	return slices.ContainsFunc(statusesOf(pod), func(c v1.ContainerStatus) bool {
		return c.RestartCount > 1 || c.State.Waiting != nil && slices.Contains([]string{"CrashLoopBackOff", "ImagePullBackOff"}, c.State.Waiting.Reason)
	})
}

// failsProbe reports whether a pod's probe keeps failing and succeeding in turn, so that the pod has lost its readiness more than once.
func (v *view) failsProbe(pod record.Object) bool {
	lost, copies := 0, v.copies[pod.Lineage[0]]
	for i := 1; i < len(copies); i++ {
		if copies[i-1].Ready() && !copies[i].Ready() {
			lost++
		}
	}
	return lost > 1 && slices.ContainsFunc(v.Events, func(e record.Event) bool { return e.UID == pod.Lineage[0] && e.Reason == "Unhealthy" })
}
