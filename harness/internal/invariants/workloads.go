package invariants

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/scenarios"
)

// statusLag is how long a pod's status may take to say why a container ended.
const statusLag = 5 * time.Second

// undisturbed judges the containers that ran before the flip.
func (m *Monitor) undisturbed(ctx context.Context, now track.Snapshot, running []clusters.Container) error {
	for _, container := range m.containers {
		before, ours := m.pods.Find(types.UID(container.PodUID))
		if !ours || before.Root.Restless || before.GetDeletionTimestamp() != nil || m.scope.Touched(before.Lineage...) {
			continue
		}
		m.judging(scenarios.WorkloadsUndisturbed)
		var what string
		var lagging bool
		var err error
		stopped := kube.Poll(ctx, statusLag, func() bool {
			if what, lagging, err = fate(container, now, running); lagging {
				now, err = m.scope.Snapshot(ctx)
			}
			return err != nil || !lagging
		})
		if stopped != nil {
			return stopped
		} else if err != nil {
			return err
		}
		if what != "" {
			m.breach(breach{
				scenarios.WorkloadsUndisturbed, before.String() + "/" + container.Name,
				fmt.Sprintf("container %s of %s %s, though no step touched it", container.Name, before, what), clusters.Kubelet,
			})
		}
	}
	return nil
}

// fate says what happened to a container, or nothing if it runs on or has finished
// its own work. While lagging, the pod's status does not explain it yet.
func fate(container clusters.Container, now track.Snapshot, running []clusters.Container) (what string, lagging bool, err error) {
	object, exists := now.Find(types.UID(container.PodUID))
	if !exists || object.GetDeletionTimestamp() != nil {
		return "was stopped: its pod was deleted or replaced", false, nil
	}
	var pod v1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
		return "", false, err
	}
	if pod.Status.Phase == v1.PodFailed {
		return fmt.Sprintf("was stopped: its pod failed (%s %s)", pod.Status.Reason, pod.Status.Message), false, nil
	}
	if slices.ContainsFunc(running, func(c clusters.Container) bool { return c.ID == container.ID }) {
		return "", false, nil
	}
	if i := slices.IndexFunc(running, func(c clusters.Container) bool { return c.PodUID == container.PodUID && c.Name == container.Name }); i >= 0 {
		return fmt.Sprintf("was restarted (%.12s became %.12s)", container.ID, running[i].ID), false, nil
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := status.State.Terminated; status.Name == container.Name && end != nil {
			if end.ExitCode == 0 && mayFinish(&pod, container.Name) {
				return "", false, nil
			}
			return fmt.Sprintf("was stopped (exit code %d)", end.ExitCode), false, nil
		}
	}
	return "was stopped", true, nil
}

// mayFinish reports whether a container is meant to end by itself. The idle
// workload exits 0 too, but only when something stops it.
func mayFinish(pod *v1.Pod, name string) bool {
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if c.Name != name {
			continue
		}
		isInit := i < len(pod.Spec.InitContainers)
		if sidecar := isInit && c.RestartPolicy != nil && *c.RestartPolicy == v1.ContainerRestartPolicyAlways; sidecar {
			return pod.Status.Phase == v1.PodSucceeded
		}
		idle := c.Image == clusters.WorkloadImage && len(c.Command)+len(c.Args) == 0
		return !idle && (isInit || c.RestartPolicy != nil || pod.Spec.RestartPolicy != v1.RestartPolicyAlways)
	}
	return false
}
