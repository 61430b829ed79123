package invariants

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
)

// This file has the work that work-finishes expects of the controller manager.

// generational are the kinds whose controller reports the generation that it has seen, under any gate.
var generational = []string{"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "PodDisruptionBudget"}

func controllers(cause, format string, args ...any) *task {
	return &task{component: matrix.ControllerManager, cause: cause, detail: fmt.Sprintf(format, args...)}
}

func deletion(v *view, o record.Object) *task {
	if !v.overdue(o) {
		return nil
	}
	t := controllers("was deleted, but is still there", "")
	if t.due = o.GetDeletionTimestamp().Time; len(o.GetFinalizers()) > 0 {
		t.detail = fmt.Sprintf(" with the finalizers %v", o.GetFinalizers())
	} else if o.Pod != nil {
		t.component = v.kubeletOf(o.Pod)
	}
	return t
}

// overdue reports whether an object's grace period is over, and only Kubernetes' own work keeps it.
func (v *view) overdue(o record.Object) bool {
	deleted := o.GetDeletionTimestamp()
	if deleted == nil || deleted.After(v.Now) || o.Pod != nil && !slices.Contains(v.Nodes, o.Pod.Spec.NodeName) && o.Pod.Spec.NodeName != "" {
		return false
	} else if is(o, "Namespace") && (holds(o, "NamespaceFinalizersRemaining", "NamespaceDeletionDiscoveryFailure") ||
		strings.Contains(o.Condition("NamespaceContentRemaining").Message, "pods.")) { // which may have long grace periods
		return false
	}
	return !slices.ContainsFunc(o.GetFinalizers(), func(finalizer string) bool {
		switch finalizer {
		case metav1.FinalizerOrphanDependents:
			return false
		case "batch.kubernetes.io/job-tracking":
			owner, known := v.last(o.Lineage[min(1, len(o.Lineage)-1)])
			return !known || managedElsewhere(owner)
		case metav1.FinalizerDeleteDependents:
			return slices.ContainsFunc(v.below(o), func(owned record.Object) bool { return owned.Leaving() && !v.overdue(owned) })
		case "kubernetes.io/pvc-protection":
			return slices.ContainsFunc(v.Objects, func(other record.Object) bool { return usesClaim(other, o.Ref.Name) })
		case "kubernetes.io/pv-protection":
			return o.Text("status", "phase") == "Bound"
		}
		return true
	})
}

func usesClaim(o record.Object, claim string) bool {
	return o.Pod != nil && slices.ContainsFunc(o.Pod.Spec.Volumes, func(volume v1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim || volume.Ephemeral != nil && o.Ref.Name+"-"+volume.Name == claim
	})
}

func collection(v *view, o record.Object) *task {
	owners := o.GetOwnerReferences()
	if len(owners) == 0 || o.Leaving() || slices.ContainsFunc(owners, func(ref metav1.OwnerReference) bool {
		owner, known := v.last(ref.UID)
		return !known || !owner.Gone
	}) {
		return nil
	}
	return controllers("outlives its deleted owner", " %s/%s", owners[0].Kind, owners[0].Name)
}

func generation(v *view, o record.Object) *task {
	seen := o.Number("status", "observedGeneration")
	if !is(o, generational...) || o.Leaving() || seen >= o.GetGeneration() {
		return nil
	} else if is(o, "PodDisruptionBudget") && o.Condition("DisruptionAllowed").Reason == "SyncFailed" {
		return nil
	}
	return controllers("has not caught up with its generation", " (%d of %d)", seen, o.GetGeneration())
}

// waitsForPods reports whether one of an owner's pods is on its way up or down, for which a controller rightly waits.
func (v *view) waitsForPods(owner record.Object) bool {
	minReady := time.Duration(owner.Number("spec", "minReadySeconds")) * time.Second
	unavailable := minReady > 0 && owner.Number("status", "availableReplicas") < owner.Number("status", "replicas")
	return slices.ContainsFunc(v.below(owner), func(o record.Object) bool {
		return o.Leaving() || o.Pod != nil && (!o.Ready() || unavailable && v.Now.Sub(o.Seen) < minReady+workTimeout)
	})
}

func replicas(v *view, o record.Object) *task {
	has, wants := o.Number("status", "replicas"), o.Number("spec", "replicas")
	switch {
	case o.Leaving():
		return nil
	case is(o, "DaemonSet"):
		has, wants = o.Number("status", "currentNumberScheduled"), o.Number("status", "desiredNumberScheduled")
	case is(o, "ReplicaSet", "ReplicationController"):
	case !is(o, "StatefulSet"):
		return nil
	}
	if has == wants || is(o, "StatefulSet", "DaemonSet") && v.waitsForPods(o) {
		return nil
	}
	return controllers("does not have the pods that it asks for", " (%d of %d)", has, wants)
}

func rollout(v *view, o record.Object) *task {
	updated, wants := o.Number("status", "updatedReplicas"), o.Number("spec", "replicas")
	rolling := o.Text("spec", "updateStrategy", "type") == "RollingUpdate" && o.Number("spec", "updateStrategy", "rollingUpdate", "partition") == 0
	switch {
	case is(o, "Deployment"):
		rolling = o.Field("spec", "paused") != true
	case is(o, "DaemonSet"):
		updated, wants = o.Number("status", "updatedNumberScheduled"), o.Number("status", "desiredNumberScheduled")
		rolling = rolling && o.Number("status", "numberUnavailable") == 0
	case !is(o, "StatefulSet"):
		return nil
	}
	if !rolling || updated >= wants || o.Leaving() || v.waitsForPods(o) {
		return nil
	}
	return controllers("has stopped in the middle of its rollout", " (%d of %d pods are up to date)", updated, wants)
}

func readyCount(v *view, o record.Object) *task {
	if !is(o, "ReplicaSet", "ReplicationController", "StatefulSet") || o.Leaving() {
		return nil
	}
	var ready int64
	for _, pod := range v.Objects {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.UID == o.Lineage[0] && pod.Leaving() {
			return nil // the controllers differ on whether it counts
		} else if owner != nil && owner.UID == o.Lineage[0] && pod.Ready() {
			ready++
		}
	}
	if counted := o.Number("status", "readyReplicas"); counted != ready {
		return controllers("miscounts its Ready pods", " (%d for %d)", counted, ready)
	}
	return nil
}

func managedElsewhere(job record.Object) bool {
	by := job.Text("spec", "managedBy")
	return by != "" && by != "kubernetes.io/job-controller"
}

func jobEnd(v *view, o record.Object) *task {
	if !is(o, "Job") || o.Leaving() || holds(o, "Complete", "Failed") || managedElsewhere(o) || o.Field("spec", "suspend") == true {
		return nil
	}
	var succeeded, failed int64
	for _, pod := range v.below(o) {
		switch {
		case pod.Pod == nil:
		case pod.Pod.Status.Phase == v1.PodSucceeded:
			succeeded++
		case pod.Ended():
			failed++
		default:
			return nil
		}
	}
	succeeded, failed = max(succeeded, o.Number("status", "succeeded")), max(failed, o.Number("status", "failed"))
	wanted := int64(1)
	if o.Field("spec", "completions") != nil {
		wanted = o.Number("spec", "completions")
	}
	plain := o.Field("spec", "podFailurePolicy") == nil
	switch {
	case succeeded >= wanted, holds(o, "FailureTarget", "SuccessCriteriaMet"), plain && failed > o.Number("spec", "backoffLimit"):
		return controllers("has not ended, though its pods have", " (%d succeeded, %d failed)", succeeded, failed)
	case failed > 0, !plain && v.everHadPod(o), o.Number("spec", "parallelism") == 0: // it backs off for up to six minutes, or is paused
		return nil
	}
	return controllers("starts no pod, though it has work left", " (%d of %d done)", succeeded, wanted)
}

// everHadPod reports whether an owner has had a pod in any phase.
func (v *view) everHadPod(owner record.Object) bool {
	return v.Ever(func(p *record.Phase) bool {
		return slices.ContainsFunc(p.Versions, func(o record.Object) bool { return o.Pod != nil && slices.Contains(o.Lineage, owner.Lineage[0]) })
	})
}

func jobExpiry(v *view, o record.Object) *task {
	ended, err := time.Parse(time.RFC3339, o.Text("status", "completionTime"))
	if !is(o, "Job") || err != nil || o.Leaving() || o.Field("spec", "ttlSecondsAfterFinished") == nil {
		return nil
	}
	t := controllers("has outlived its time to live", "")
	if t.due = ended.Add(time.Duration(o.Number("spec", "ttlSecondsAfterFinished")) * time.Second); t.due.After(v.Now) {
		return nil
	}
	return t
}

func endpoints(v *view, o record.Object) *task {
	selector, _, _ := unstructured.NestedStringMap(o.Object, "spec", "selector")
	if !is(o, "Service") || o.Leaving() || len(selector) == 0 || o.Text("spec", "type") == "ExternalName" {
		return nil
	}
	endpointSlices := v.below(o)
	if len(endpointSlices) == 0 {
		return controllers("has a selector, but no EndpointSlice", "")
	}
	for _, pod := range v.Objects {
		if pod.Ready() && !pod.Leaving() && pod.Ref.Namespace == o.Ref.Namespace && labels.SelectorFromSet(selector).Matches(labels.Set(pod.Pod.Labels)) &&
			!slices.ContainsFunc(endpointSlices, func(slice record.Object) bool { return servesFrom(slice, pod) }) {
			return controllers("has no ready endpoint for a Ready pod", " (%s)", pod)
		}
	}
	return nil
}

func servesFrom(slice, pod record.Object) bool {
	list, _ := slice.Field("endpoints").([]any)
	return slices.ContainsFunc(list, func(item any) bool {
		content, _ := item.(map[string]any)
		endpoint := record.Object{Unstructured: &unstructured.Unstructured{Object: content}}
		return endpoint.Text("targetRef", "uid") == string(pod.Lineage[0]) && endpoint.Field("conditions", "ready") != false
	})
}

// binding is soft: whether a volume suits a claim is the controller's to say.
func binding(v *view, o record.Object) *task {
	if !is(o, "PersistentVolumeClaim") || o.Text("status", "phase") != "Pending" || !slices.ContainsFunc(v.Objects, func(volume record.Object) bool {
		return is(volume, "PersistentVolume") && (volume.Ref.Name == o.Text("spec", "volumeName") || volume.Text("spec", "claimRef", "name") == o.Ref.Name)
	}) {
		return nil
	}
	t := controllers("is not bound to its volume", "")
	t.soft = true
	return t
}
