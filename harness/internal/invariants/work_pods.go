package invariants

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
)

// This file has the work that work-finishes expects of the scheduler and the kubelet.

func scheduling(_ *view, o record.Object) *task {
	if o.Pod == nil || o.Leaving() || o.Ended() {
		return nil
	}
	spec, said := o.Pod.Spec, o.Condition(string(v1.PodScheduled))
	if spec.NodeName != "" || len(spec.SchedulingGates) > 0 || spec.SchedulerName != v1.DefaultSchedulerName || said.Status != "" && said.Reason != v1.PodReasonSchedulingGated {
		return nil
	}
	// The scheduler holds back, without a word, a pod whose claims or group are missing.
	held := len(spec.ResourceClaims) > 0 || o.Field("spec", "workloadRef") != nil || o.Field("spec", "schedulingGroup") != nil
	return &task{component: clusters.Scheduler, cause: "is neither scheduled nor called unschedulable", soft: held}
}

func podStart(v *view, o record.Object) *task {
	if !neverStarted(o) || o.Ended() || !slices.Contains(v.Nodes, o.Pod.Spec.NodeName) || runs(v.Containers, o) {
		return nil
	}
	if why, _ := v.Obstacle(o.Lineage[0]); why != "" {
		return nil
	}
	// A kubelet waits two minutes for a volume or a device before it complains.
	outside := len(o.Pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(o.Pod.Spec.Volumes, func(volume v1.Volume) bool {
		return volume.EmptyDir == nil && volume.ConfigMap == nil && volume.Secret == nil && volume.Projected == nil && volume.DownwardAPI == nil
	})
	return &task{component: v.kubeletOf(o.Pod), cause: "is on its node, but neither starts nor says why", soft: outside}
}

func podEnd(v *view, o record.Object) *task {
	if o.Pod == nil || o.Ended() || o.Leaving() || !allEnded(o.Pod) || runs(v.Containers, o) {
		return nil
	}
	if slices.ContainsFunc(o.Pod.Spec.Containers, func(c v1.Container) bool { return c.RestartPolicy != nil }) {
		return nil
	}
	failed := slices.ContainsFunc(o.Pod.Status.ContainerStatuses, func(c v1.ContainerStatus) bool { return c.State.Terminated.ExitCode != 0 })
	if policy := o.Pod.Spec.RestartPolicy; policy == v1.RestartPolicyAlways || policy == v1.RestartPolicyOnFailure && failed {
		return nil
	}
	return &task{component: v.kubeletOf(o.Pod), cause: "has not ended, though its containers have"}
}
