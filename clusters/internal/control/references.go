package control

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// reference names a Secret or ConfigMap in a pod's namespace.
type reference struct{ resource, name string }

func volumeReferences(pod *corev1.Pod) []reference {
	var refs []reference
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.Secret != nil:
			refs = append(refs, reference{"secrets", volume.Secret.SecretName})
		case volume.ConfigMap != nil:
			refs = append(refs, reference{"configmaps", volume.ConfigMap.Name})
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					refs = append(refs, reference{"secrets", source.Secret.Name})
				}
				if source.ConfigMap != nil {
					refs = append(refs, reference{"configmaps", source.ConfigMap.Name})
				}
			}
		}
	}
	return refs
}

func environmentReferences(pod *corev1.Pod) []reference {
	var refs []reference
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, from := range container.EnvFrom {
			if from.SecretRef != nil {
				refs = append(refs, reference{"secrets", from.SecretRef.Name})
			}
			if from.ConfigMapRef != nil {
				refs = append(refs, reference{"configmaps", from.ConfigMapRef.Name})
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				refs = append(refs, reference{"secrets", from.SecretKeyRef.Name})
			} else if from != nil && from.ConfigMapKeyRef != nil {
				refs = append(refs, reference{"configmaps", from.ConfigMapKeyRef.Name})
			}
		}
	}
	return refs
}
