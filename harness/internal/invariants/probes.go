package invariants

import (
	"cmp"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

// This file is the half of workloads-undisturbed that is about probes and readiness.

const (
	// longestProbe is the most that a phase waits for a pod's probes.
	longestProbe = 5 * time.Minute
	// probeLag is for the kubelet to act on a probe's result, and report it.
	probeLag = 3 * time.Second
	// recovery is how much longer a pod that is not Ready gets on a busy machine.
	recovery = 25 * time.Second
)

// watchProbes keeps the phase going for as long as a pod's probes could take to act, and then wants a Ready pod Ready again.
func (v *view) watchProbes(f *Finding, before record.Object) {
	pod, _ := v.last(before.Lineage[0])
	if pod.Leaving() || pod.Ended() {
		return
	}
	acts := v.Resumed
	for _, c := range containersOf(pod.Pod) {
		for _, probe := range []*v1.Probe{c.LivenessProbe, c.ReadinessProbe} {
			if probe != nil {
				begins := latest(v.Resumed, pod.Born.Add(time.Duration(probe.InitialDelaySeconds)*time.Second))
				acts = latest(acts, begins.Add(probeTime(probe)))
			}
		}
	}
	kubelet := v.kubeletOf(pod.Pod)
	if needs := acts.Sub(v.Resumed); needs > longestProbe {
		f.add(about(pod, kubelet, "its probes may take").unjudged(), "%s is not watched long enough: its probes may take %s to act", pod, seconds(needs))
		acts = v.Resumed
	}
	unready := before.Ready() && !pod.Ready() && !v.unreadyWasAsked(pod)
	switch {
	case v.Now.Before(acts), unready && v.Now.Before(latest(acts, v.unreadySince(pod)).Add(recovery)):
		f.await("the probes of %s", pod)
	case unready:
		words := cmp.Or(v.LastWarning(pod.Lineage[0], "Unhealthy"), pod.Condition(string(v1.PodReady)).Message, pod.Condition(string(v1.PodReady)).Reason)
		f.add(about(pod, kubelet, "was Ready before the flip, and is not").warned(words),
			"%s was Ready before the flip, and is not %s after it%s", pod, seconds(v.Now.Sub(v.Resumed)), colon(words))
	}
}

// probeTime is the longest that a probe takes to turn its verdict. A restarted kubelet begins up to a period late.
func probeTime(p *v1.Probe) time.Duration {
	round := max(p.PeriodSeconds, p.TimeoutSeconds)
	return time.Duration(p.PeriodSeconds+(max(p.FailureThreshold, p.SuccessThreshold)-1)*round+p.TimeoutSeconds)*time.Second + probeLag
}

// wasUnhealthy reports whether a container's liveness probe had failed its latest round when this flip came, which is the pod's first.
func (v *view) wasUnhealthy(pod record.Object, name string) bool {
	birth := v.birthOf(pod)
	return birth == v.Previous && slices.ContainsFunc(containersOf(pod.Pod), func(c v1.Container) bool {
		return c.Name == name && c.LivenessProbe != nil && slices.ContainsFunc(birth.Events, func(e record.Event) bool {
			round := time.Duration(max(c.LivenessProbe.PeriodSeconds, c.LivenessProbe.TimeoutSeconds)+1) * time.Second
			return e.UID == pod.Lineage[0] && e.Container == name && strings.HasPrefix(e.Message, "Liveness probe failed") && birth.Now.Sub(e.Seen) <= round
		})
	})
}

// unreadySince returns when a pod last stopped being Ready.
func (v *view) unreadySince(pod record.Object) (since time.Time) {
	copies := v.copies[pod.Lineage[0]]
	for i := len(copies) - 1; i >= 0 && !copies[i].Ready(); i-- {
		since = copies[i].Seen
	}
	return since
}

// unreadyWasAsked reports whether a container has finished its work, or a step came while the pod could still be Ready.
func (v *view) unreadyWasAsked(pod record.Object) bool {
	finished := slices.ContainsFunc(pod.Pod.Status.ContainerStatuses, func(c v1.ContainerStatus) bool {
		return c.State.Running == nil && (mayFinish(pod.Pod, c.Name) || helperIsDone(pod.Pod, c.Name))
	})
	// A restart of the kubelet makes a pod unready for a moment, so a step in that time counts too.
	tooLate := latest(v.unreadySince(pod), v.Resumed.Add(quiet))
	return finished || slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		gates := a.UID == pod.Lineage[0] && a.Verb == scenarios.Patch && changes(a, "status", "conditions")
		return a.Time.Before(tooLate) && (gates || slices.ContainsFunc(containersOf(pod.Pod), func(c v1.Container) bool { return couldStop(a, pod, c.Name) }))
	})
}
