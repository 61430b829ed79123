package invariants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// statusLag is how long a pod's status may take to say why a container ended.
const statusLag = 10 * time.Second

// endsByItself is the cause of a container that cannot be judged, because it stops with no flip too.
const endsByItself = "ends by itself"

func workloadsUndisturbed(v *view, f *Finding) {
	if v.Previous != nil {
		for _, c := range v.Previous.Containers {
			if before, ours := v.before.Find(types.UID(c.PodUID)); ours && !before.Root.Restless && !before.Leaving() {
				v.judgeContainer(f, before, c)
			}
		}
		for _, before := range v.before {
			if before.Pod != nil && before.RunsAmong(v.Previous.Containers) && !before.Root.Restless && !f.has(before) {
				v.watchProbes(f, before)
			}
		}
	}
	v.judgeUnstarted(f)
}

// Crowded reports whether a pod was kept from running by what other pods had taken, which on a shared cluster may be another case's.
func Crowded(p *record.Phase) bool {
	return slices.ContainsFunc(slices.Concat(p.Objects, p.Versions), func(o record.Object) bool {
		return o.Pod != nil && (lacksRoom(o.Condition(string(v1.PodScheduled)).Message) || strings.HasPrefix(o.Pod.Status.Reason, "OutOf") ||
			o.Pod.Status.Reason == "NodePorts" || o.Condition(string(v1.DisruptionTarget)).Reason == v1.PodReasonPreemptionByScheduler ||
			o.Condition(string(v1.PodResizePending)).Reason == v1.PodReasonDeferred)
	})
}

func lacksRoom(schedulerSays string) bool {
	return slices.ContainsFunc([]string{"Insufficient ", "Too many pods", "free ports"}, func(words string) bool { return strings.Contains(schedulerSays, words) })
}

// judgeContainer judges one that ran before the flip.
func (v *view) judgeContainer(f *Finding, before record.Object, c clusters.Container) {
	pod, _ := v.last(before.Lineage[0])
	killing, killed := v.killing(pod, c.Name)
	end := endOf(pod.Pod, c)
	successor := slices.IndexFunc(v.Containers, func(other clusters.Container) bool { return other.PodUID == c.PodUID && other.Name == c.Name })
	byProbe := strings.Contains(killing.Message, "liveness probe") || strings.Contains(killing.Message, "startup probe")
	byItself := (!killed || byProbe) && !pod.Leaving() && pod.Pod.Status.Reason == ""
	cause, detail, became := "was stopped", "", "stopped"
	switch {
	case slices.Contains(v.Containers, c) && !pod.Leaving() && pod.Pod.Status.Phase != v1.PodFailed:
		if f.Judged = true; killed && v.Now.Sub(killing.Seen) < gracePeriod(pod.Pod)+statusLag && !v.stopWasAsked(pod, c) && !helperIsDone(pod.Pod, c.Name) {
			f.await("container %s of %s, which the kubelet is stopping", c.Name, before)
		}
		return
	case v.stopWasAsked(pod, c), pod.Leaving() && v.endWasAsked(before, c.ID), v.pastDeadline(pod), v.stopWasPromised(before, c):
		return
	case !killed && end != nil && mayFinish(pod.Pod, c.Name) && end.ExitCode == 0, helperIsDone(pod.Pod, c.Name):
		return
	case !killed && end != nil && mayFinish(pod.Pod, c.Name) && end.ExitCode < 128 && pod.Pod.Status.Reason == "", byItself && v.restartsItself(before, c.Name),
		byProbe && v.wasUnhealthy(before, c.Name):
		f.add(about(before, v.kubeletOf(pod.Pod), endsByItself).unjudged(), "container %s of %s ends by itself, so what the flip did to it cannot be told", c.Name, before)
		return
	case pod.Leaving():
		cause = "was stopped: its pod was deleted or replaced"
	case pod.Pod.Status.Phase == v1.PodFailed:
		cause, detail = "was stopped: its pod failed", fmt.Sprintf(" (%s %s)", pod.Pod.Status.Reason, pod.Pod.Status.Message)
	case end == nil && v.Now.Sub(v.Missed[c.ID]) < statusLag:
		f.await("the status of %s to say why container %s ended", before, c.Name)
		return
	case successor >= 0:
		cause, detail, became = "was restarted", fmt.Sprintf(" (%.12s became %.12s)", c.ID, v.Containers[successor].ID), "restarted"
	case end != nil:
		detail = fmt.Sprintf(" (exit code %d)", end.ExitCode)
	}
	b := about(before, v.kubeletOf(pod.Pod), cause).quoting(killing.Message).naming(report.Facts{Container: became})
	if pod.Leaving() {
		b.Component, b.Words = v.deleter(pod)
	}
	f.add(b, "container %s of %s %s%s, though no step touched it%s", c.Name, before, cause, detail, colon(b.Words))
}

// deleter says who deleted a pod.
func (v *view) deleter(pod record.Object) (matrix.Component, string) {
	for _, w := range v.Writes {
		if pod.Is(w) && w.Code < 300 && (w.Verb == "delete" || w.Subresource == "eviction") {
			return w.Component, "deleted by " + cmp.Or(w.User, string(w.Component)) + colon(pod.Condition(string(v1.DisruptionTarget)).Message)
		}
	}
	return matrix.ControllerManager, ""
}

// endOf returns how a container ended, once the pod's status says so.
func endOf(pod *v1.Pod, c clusters.Container) *v1.ContainerStateTerminated {
	for _, status := range statusesOf(pod) {
		for _, end := range []*v1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
			if status.Name == c.Name && end != nil && (end.ContainerID == "" || strings.HasSuffix(end.ContainerID, c.ID)) {
				return end
			}
		}
	}
	return nil
}

func gracePeriod(pod *v1.Pod) time.Duration {
	return time.Duration(*cmp.Or(pod.Spec.TerminationGracePeriodSeconds, new(int64(v1.DefaultTerminationGracePeriodSeconds)))) * time.Second
}

func (v *view) pastDeadline(pod record.Object) bool {
	deadline := pod.Pod.Spec.ActiveDeadlineSeconds
	return deadline != nil && pod.Pod.Status.Reason == "DeadlineExceeded" && v.Now.Sub(pod.Born) >= time.Duration(*deadline)*time.Second-auditLag
}

func sidecar(pod *v1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c v1.Container) bool {
		return c.Name == name && c.RestartPolicy != nil && *c.RestartPolicy == v1.ContainerRestartPolicyAlways
	})
}

// helperIsDone reports whether a container is a sidecar or a debugger whose pod has done its work. The kubelet then stops it.
func helperIsDone(pod *v1.Pod, name string) bool {
	helper := sidecar(pod, name) || slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c v1.EphemeralContainer) bool { return c.Name == name })
	return helper && pod.Spec.RestartPolicy != v1.RestartPolicyAlways && allEnded(pod)
}

func allEnded(pod *v1.Pod) bool {
	return len(pod.Status.ContainerStatuses) > 0 && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(c v1.ContainerStatus) bool { return c.State.Terminated == nil })
}

// mayFinish reports whether a container is meant to end by itself. The idle
// workload exits 0 too, but only when something stops it.
func mayFinish(pod *v1.Pod, name string) bool {
	for _, c := range pod.Spec.EphemeralContainers {
		if c.Name == name {
			return len(c.Command)+len(c.Args) > 0
		}
	}
	for i, c := range containersOf(pod) {
		if c.Name == name && !sidecar(pod, name) {
			idle := c.Image == clusters.WorkloadImage && len(c.Command)+len(c.Args) == 0
			return !idle && (i < len(pod.Spec.InitContainers) || c.RestartPolicy != nil || pod.Spec.RestartPolicy != v1.RestartPolicyAlways)
		}
	}
	return false
}

// birthOf returns the first phase of a pod that has met a flip.
func (v *view) birthOf(pod record.Object) *record.Phase {
	birth := v.Previous
	for ; birth.Previous != nil; birth = birth.Previous {
		if _, older := birth.Previous.Objects.Find(pod.Lineage[0]); !older {
			break
		}
	}
	return birth
}

// restartsItself reports whether a container had restarted, with no step's help, before it met any flip.
func (v *view) restartsItself(pod record.Object, name string) bool {
	uid, birth := pod.Lineage[0], v.birthOf(pod)
	young, ok := birth.Objects.Find(uid)
	return ok && slices.ContainsFunc(statusesOf(young.Pod), func(c v1.ContainerStatus) bool { return c.Name == name && c.RestartCount > 0 }) &&
		!slices.ContainsFunc(birth.Actions, func(a record.Action) bool { return a.UID == uid && a.Verb != scenarios.Create && !a.ReadOnly })
}
