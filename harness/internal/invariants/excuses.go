package invariants

import (
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

// This file says when the end of an object or a container is the scenario's own doing.

// endWasAsked reports whether a step or a spec accounts for an object's deletion.
// For a pod, a step counts only if it found the container with that id still running.
func (v *view) endWasAsked(o record.Object, containerID string) bool {
	owners, left := v.owners(o), v.leftAt(o.Lineage[0])
	last, _ := v.last(o.Lineage[0])
	return slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		inTime := (left.IsZero() || a.Time.Before(left)) && (containerID == "" || a.Verb == scenarios.Create || slices.Contains(a.Running, containerID))
		return inTime && couldDelete(a, last, owners)
	}) || slices.ContainsFunc(owners, func(uid types.UID) bool { return v.specEnds(uid, last) })
}

func couldDelete(a record.Action, o record.Object, owners []types.UID) bool {
	related := slices.Contains(owners, a.UID)
	switch a.Verb {
	case scenarios.Create:
		return o.Condition(string(v1.DisruptionTarget)).Reason == v1.PodReasonPreemptionByScheduler
	case scenarios.Delete:
		reclaims := is(o, "PersistentVolume") && a.Ref.Name == o.Text("spec", "claimRef", "name")
		return related || reclaims || a.Ref.Resource == kube.Namespaces && a.Ref.Name == o.Ref.Namespace ||
			a.Ref.Resource == kube.Nodes && o.Pod != nil || a.Ref.Name == o.Ref.Resource.GroupResource().String() // its definition
	case scenarios.Patch:
		if a.Ref.Resource == kube.Nodes {
			return o.Pod != nil && (changes(a, "spec", "taints") || changes(a, "metadata", "labels"))
		} else if related && a.UID != o.Lineage[0] {
			return slices.ContainsFunc(a.Changes, redirects)
		}
		return related && (changes(a, "metadata", "ownerReferences") || changes(a, "status", "phase") || len(owners) > 1 && changes(a, "metadata", "labels"))
	}
	return false
}

func changes(a record.Action, path ...string) bool {
	return slices.ContainsFunc(a.Changes, func(d fields.Difference) bool {
		for i := range min(len(path), len(d.Path)) {
			if d.Path[i].Field != path[i] && d.Path[i].Value != path[i] {
				return false
			}
		}
		return true
	})
}

// redirects reports whether a change to an owner can make its controller delete something.
func redirects(d fields.Difference) bool {
	if d.Path[0].Field != "spec" || len(d.Path) < 2 {
		return false
	}
	switch d.Path[1].Field {
	case "minReadySeconds", "progressDeadlineSeconds":
		return false
	case "replicas", "parallelism":
		before, _ := d.Before.(int64)
		after, _ := d.After.(int64)
		return after < before
	}
	return true
}

// specEnds reports whether the spec of an owner, or of the object itself, sets the object's end.
func (v *view) specEnds(uid types.UID, o record.Object) bool {
	owner, known := v.last(uid)
	before, old := v.before.Find(uid)
	switch self := uid == o.Lineage[0]; {
	case !known:
		return false
	case old && before.Leaving():
		return true
	case is(owner, "Job"):
		// One with a short time to live may end and go while no watch is open.
		over := holds(owner, "Complete", "Failed", "FailureTarget", "SuccessCriteriaMet") || owner.Gone && owner.Field("spec", "ttlSecondsAfterFinished") != nil
		return over && (!self || owner.Field("spec", "ttlSecondsAfterFinished") != nil) || !self && owner.Field("spec", "suspend") == true
	case self:
		return v.endsItself(o)
	case is(owner, "CronJob"), owner.Ended(), is(owner, "Service"):
		return true // its history limits; the claims that it no longer needs; its slices
	}
	return v.scaledDown(owner) || old && rollingOut(before) && v.everActed(func(a record.Action) bool {
		return a.UID == uid && (a.Time.After(o.Born) || !o.GetCreationTimestamp().After(a.Time)) && slices.ContainsFunc(a.Changes, redirects)
	})
}

func (v *view) endsItself(o record.Object) bool {
	if o.Pod == nil {
		// Kubernetes' own cleaners remove these once they are of no more use.
		return is(o, "Event", "Lease", "LeaseCandidate", "IPAddress", "StorageVersion", "ResourceSlice", "PodCertificateRequest")
	}
	homeless := o.Pod.Spec.NodeName != "" && !slices.Contains(v.Nodes, o.Pod.Spec.NodeName)
	tolerated := o.Condition(string(v1.DisruptionTarget)).Reason == "DeletionByTaintManager" && v.everActed(func(a record.Action) bool {
		return a.Ref.Resource == kube.Nodes && changes(a, "spec", "taints")
	})
	before, _ := v.before.Find(o.Lineage[0])
	return homeless || tolerated || before.Ended() && len(o.Lineage) > 1
}

// scaledDown reports whether an autoscaler has set an owner's replicas in this phase.
func (v *view) scaledDown(owner record.Object) bool {
	return slices.ContainsFunc(v.Writes, func(w clusters.Write) bool { return owner.Is(w) && w.Subresource == "scale" && w.Code < 300 })
}

// rollingOut reports whether a workload has yet to bring its pods to its spec.
func rollingOut(o record.Object) bool {
	status := func(field string) int64 { return o.Number("status", field) }
	switch {
	case status("observedGeneration") < o.GetGeneration():
		return true
	case is(o, "DaemonSet"):
		return status("updatedNumberScheduled") < status("desiredNumberScheduled") || status("numberMisscheduled") > 0 || status("numberUnavailable") > 0
	case is(o, "Deployment", "StatefulSet"):
		wanted := o.Number("spec", "replicas")
		return status("replicas") != wanted || status("updatedReplicas") != wanted || status("availableReplicas") != wanted
	}
	return status("replicas") > o.Number("spec", "replicas")
}

// stopWasAsked reports whether a step that could stop a container came while it still ran undisturbed.
func (v *view) stopWasAsked(pod record.Object, c clusters.Container) bool {
	killing := v.killedAt(pod, c.Name)
	return slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		return slices.Contains(a.Running, c.ID) && (killing.IsZero() || a.Time.Before(killing)) && couldStop(a, pod, c.Name)
	})
}

// couldStop reports whether an action can end a container while its pod stays.
func couldStop(a record.Action, pod record.Object, container string) bool {
	if a.UID != pod.Lineage[0] {
		return a.Verb != scenarios.Create && probed(pod.Pod, container) && mounts(pod.Pod, a.Ref)
	}
	switch a.Verb {
	case scenarios.Kill:
		// A rule on one container may restart them all.
		return a.Container == "" || a.Container == container || slices.ContainsFunc(containersOf(pod.Pod), func(c v1.Container) bool {
			return c.Name == a.Container && slices.ContainsFunc(c.RestartPolicyRules, func(r v1.ContainerRestartRule) bool { return r.Action != "Restart" })
		})
	case scenarios.Exec:
		shares := pod.Pod.Spec.ShareProcessNamespace != nil && *pod.Pod.Spec.ShareProcessNamespace || len(pod.Pod.Spec.Volumes) > 0
		return !a.ReadOnly && (a.Container == container || shares)
	case scenarios.Patch:
		return changes(a, "spec", "containers", container) || changes(a, "spec", "initContainers", container) ||
			changes(a, "spec", "resources") || changes(a, "status", "phase")
	}
	return false
}

func probed(pod *v1.Pod, container string) bool {
	return slices.ContainsFunc(containersOf(pod), func(c v1.Container) bool {
		return c.Name == container && (c.LivenessProbe != nil || c.ReadinessProbe != nil)
	})
}

// mounts reports whether a pod has a volume with the content of a ConfigMap or Secret.
func mounts(pod *v1.Pod, ref kube.Ref) bool {
	return (ref.Resource.Resource == "configmaps" || ref.Resource.Resource == "secrets") && strings.Contains(fields.JSON(pod.Spec.Volumes), fields.JSON(ref.Name))
}

// killedAt returns when the kubelet first said that it was stopping a container, or the zero time.
func (v *view) killedAt(pod record.Object, container string) time.Time {
	if e, ok := v.killing(pod, container); ok {
		return e.Seen
	}
	return time.Time{}
}

func (v *view) killing(pod record.Object, container string) (record.Event, bool) {
	if i := slices.IndexFunc(v.Events, func(e record.Event) bool {
		return e.UID == pod.Lineage[0] && e.Container == container && e.Reason == "Killing"
	}); i >= 0 {
		return v.Events[i], true
	}
	return record.Event{}, false
}
