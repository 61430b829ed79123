package invariants

import (
	"cmp"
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

// This file says when the deletion of an object is the scenario's own doing.

// endWasAsked reports whether a step or a spec accounts for an object's deletion.
// For a pod, a step counts only if it found the container with that id still running.
func (v *view) endWasAsked(o record.Object, containerID string) bool {
	owners, left := v.owners(o), v.leftAt(o.Lineage[0])
	last, _ := v.last(o.Lineage[0])
	return slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		inTime := (left.IsZero() || a.Time.Before(left)) && (containerID == "" || a.Verb == scenarios.Create || slices.Contains(a.Running, containerID))
		return inTime && v.couldDelete(a, last, owners)
	}) || slices.ContainsFunc(owners, func(uid types.UID) bool { return v.specEnds(uid, last) })
}

func (v *view) couldDelete(a record.Action, o record.Object, owners []types.UID) bool {
	related := slices.Contains(owners, a.UID)
	switch a.Verb {
	case scenarios.Create:
		return o.Condition(string(v1.DisruptionTarget)).Reason == v1.PodReasonPreemptionByScheduler && v.outranks(a.UID, o)
	case scenarios.Delete:
		return related || deletesWhatHolds(a.Ref, o)
	case scenarios.Patch:
		if onNode(o, a.Ref) {
			placed := len(o.Pod.Spec.NodeSelector) > 0 || o.Pod.Spec.Affinity != nil && o.Pod.Spec.Affinity.NodeAffinity != nil
			return addsEvictingTaint(a) || placed && changes(a, "metadata", "labels")
		} else if related && a.UID != o.Lineage[0] {
			return slices.ContainsFunc(a.Changes, func(d fields.Difference) bool { return makesOwnerDelete(d, o) })
		}
		// An owner lets go of a pod whose labels no longer match, and does not delete it.
		return related && (changes(a, "metadata", "ownerReferences") || changes(a, "status", "phase") || len(owners) > 1 && o.Pod == nil && changes(a, "metadata", "labels"))
	}
	return false
}

// outranks reports whether an object is or owns a pod that can preempt another.
func (v *view) outranks(uid types.UID, victim record.Object) bool {
	return slices.ContainsFunc(v.Versions, func(o record.Object) bool {
		return o.Pod != nil && slices.Contains(o.Lineage, uid) && o.Number("spec", "priority") > victim.Number("spec", "priority")
	})
}

// deletesWhatHolds reports whether an object goes when another is deleted that is not its owner: its namespace, node, definition or claim.
func deletesWhatHolds(deleted kube.Ref, o record.Object) bool {
	switch deleted.Resource.Resource {
	case "namespaces":
		return deleted.Name == o.Ref.Namespace
	case "customresourcedefinitions":
		return deleted.Name == o.Ref.Resource.GroupResource().String()
	case "persistentvolumeclaims":
		return is(o, "PersistentVolume") && deleted.Name == o.Text("spec", "claimRef", "name") && deleted.Namespace == o.Text("spec", "claimRef", "namespace") &&
			o.Text("spec", "persistentVolumeReclaimPolicy") != string(v1.PersistentVolumeReclaimRetain)
	}
	return onNode(o, deleted)
}

func onNode(o record.Object, node kube.Ref) bool {
	return o.Pod != nil && node.Resource == kube.Nodes && node.Name == o.Pod.Spec.NodeName
}

func addsEvictingTaint(a record.Action) bool {
	return changes(a, "spec", "taints") && slices.ContainsFunc(a.Changes, func(d fields.Difference) bool {
		return strings.Contains(fields.JSON(d.After), string(v1.TaintEffectNoExecute))
	})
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

// makesOwnerDelete reports whether a change to an owner can make its controller delete an object.
func makesOwnerDelete(d fields.Difference, o record.Object) bool {
	if d.Path[0].Field != "spec" || len(d.Path) < 2 {
		return false
	}
	switch d.Path[1].Field {
	case "minReadySeconds", "progressDeadlineSeconds":
		return false
	case "revisionHistoryLimit", "persistentVolumeClaimRetentionPolicy":
		return o.Pod == nil
	case "paused":
		return d.After != true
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
		// A Job that is over or suspended deletes the pods that still run, and keeps those that have ended.
		stopsPods := holds(owner, "Complete", "Failed", "FailureTarget", "SuccessCriteriaMet") || owner.Field("spec", "suspend") == true
		earlier, _ := v.before.Find(o.Lineage[0])
		return v.expired(owner) || !self && stopsPods && !earlier.Ended()
	case self:
		return v.endsItself(o)
	case is(owner, "CronJob"):
		return v.dropsJob(owner, o)
	case owner.Ended():
		return is(o, "ResourceClaim")
	case is(owner, "Service"):
		return is(o, "EndpointSlice") // work-finishes wants the Service to have another
	}
	return v.scaledDown(owner) || old && rollingOut(before) && v.EverActed(func(a record.Action) bool {
		older := a.Time.After(o.Born) || !o.GetCreationTimestamp().After(a.Time)
		return a.UID == uid && older && slices.ContainsFunc(a.Changes, func(d fields.Difference) bool { return makesOwnerDelete(d, o) })
	})
}

// expired reports whether a Job's time to live can be up. One with a short time may end and go while no watch is open.
func (v *view) expired(job record.Object) bool {
	if job.Field("spec", "ttlSecondsAfterFinished") == nil || !job.Gone && !holds(job, "Complete", "Failed") {
		return false
	}
	earliestEnd := job.Born
	if completed, err := time.Parse(time.RFC3339, job.Text("status", "completionTime")); err == nil {
		earliestEnd = completed
	}
	ttl := time.Duration(job.Number("spec", "ttlSecondsAfterFinished")) * time.Second
	return earliestEnd.Add(ttl - auditLag).Before(cmp.Or(v.leftAt(job.Lineage[0]), v.Now))
}

// dropsJob reports whether a CronJob may delete the Job that is or owns an object: to trim its history, or to replace it.
func (v *view) dropsJob(cronJob, o record.Object) bool {
	job, known := v.last(o.Lineage[max(slices.Index(o.Lineage, cronJob.Lineage[0])-1, 0)])
	// Without a history, a Job may end and go while no watch is open.
	keepsNone := cronJob.Field("spec", "successfulJobsHistoryLimit") == int64(0) || cronJob.Field("spec", "failedJobsHistoryLimit") == int64(0)
	return known && job.Leaving() && (holds(job, "Complete", "Failed") || keepsNone || cronJob.Text("spec", "concurrencyPolicy") == "Replace")
}

func (v *view) endsItself(o record.Object) bool {
	if o.Pod == nil {
		// Kubernetes' own cleaners remove these once they are of no more use.
		return is(o, "Event", "LeaseCandidate", "IPAddress", "StorageVersion", "PodCertificateRequest") ||
			is(o, "Lease") && strings.HasPrefix(o.Ref.Namespace, "kube-") || is(o, "ResourceSlice") && o.Text("spec", "nodeName") != ""
	}
	nodeIsMissing := o.Pod.Spec.NodeName != "" && !slices.Contains(v.Nodes, o.Pod.Spec.NodeName)
	tainted := o.Condition(string(v1.DisruptionTarget)).Reason == "DeletionByTaintManager" && v.EverActed(func(a record.Action) bool {
		return onNode(o, a.Ref) && addsEvictingTaint(a)
	})
	before, _ := v.before.Find(o.Lineage[0])
	owner, owned := v.last(o.Lineage[min(1, len(o.Lineage)-1)])
	return nodeIsMissing || tainted || before.Ended() && owned && is(owner, "StatefulSet", "DaemonSet")
}

// scaledDown reports whether an autoscaler has lowered an owner's replicas in this phase.
func (v *view) scaledDown(owner record.Object) bool {
	copies := v.copies[owner.Lineage[0]]
	lowered := !slices.IsSortedFunc(copies, func(a, b record.Object) int {
		return cmp.Compare(a.Number("spec", "replicas"), b.Number("spec", "replicas"))
	})
	return lowered && slices.ContainsFunc(v.Writes, func(w clusters.Write) bool { return owner.Is(w) && w.Subresource == "scale" && w.Code < 300 })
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
