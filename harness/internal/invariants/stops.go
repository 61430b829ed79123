package invariants

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

// This file says when the stop of a container is the scenario's own doing.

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
		return a.Verb != scenarios.Create && probed(pod.Pod, container) && reads(pod, container, a.Ref)
	}
	switch a.Verb {
	case scenarios.Kill:
		// A rule on one container may restart them all.
		return a.Container == "" || a.Container == container || slices.ContainsFunc(containersOf(pod.Pod), func(c v1.Container) bool {
			return c.Name == a.Container && slices.ContainsFunc(c.RestartPolicyRules, func(r v1.ContainerRestartRule) bool { return r.Action != "Restart" })
		})
	case scenarios.Exec:
		shares := pod.Pod.Spec.ShareProcessNamespace != nil && *pod.Pod.Spec.ShareProcessNamespace || shareVolume(pod.Pod, a.Container, container)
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

// volumesOf returns the volumes that a container mounts.
func volumesOf(pod *v1.Pod, container string) []v1.Volume {
	return slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(volume v1.Volume) bool {
		return !slices.ContainsFunc(containersOf(pod), func(c v1.Container) bool {
			return c.Name == container && slices.ContainsFunc(c.VolumeMounts, func(m v1.VolumeMount) bool { return m.Name == volume.Name })
		})
	})
}

// shareVolume reports whether two containers mount the same volume. The projected token is no way to change anything.
func shareVolume(pod *v1.Pod, a, b string) bool {
	return slices.ContainsFunc(volumesOf(pod, a), func(volume v1.Volume) bool {
		return volume.Projected == nil && slices.ContainsFunc(volumesOf(pod, b), func(other v1.Volume) bool { return other.Name == volume.Name })
	})
}

// reads reports whether a container mounts the content of a ConfigMap or Secret.
func reads(pod record.Object, container string, ref kube.Ref) bool {
	var sources []string
	for _, volume := range volumesOf(pod.Pod, container) {
		switch {
		case volume.ConfigMap != nil:
			sources = append(sources, "configmaps/"+volume.ConfigMap.Name)
		case volume.Secret != nil:
			sources = append(sources, "secrets/"+volume.Secret.SecretName)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					sources = append(sources, "configmaps/"+source.ConfigMap.Name)
				} else if source.Secret != nil {
					sources = append(sources, "secrets/"+source.Secret.Name)
				}
			}
		}
	}
	return ref.Namespace == pod.Ref.Namespace && slices.Contains(sources, ref.Resource.Resource+"/"+ref.Name)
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
