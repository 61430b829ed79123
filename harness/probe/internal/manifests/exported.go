package manifests

import (
	"strings"
)

// removeClusterFields removes what another cluster wrote into an exported object.
func (m *Manifest) removeClusterFields() {
	m.Object.Drop("status")
	metadata := m.Object.At("metadata")
	metadata.Drop("namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink")
	m.Remove(metadata, "the owner is not here", "ownerReferences")
	m.Remove(metadata, "nothing here would clear them", "finalizers")
	if m.Name != "" {
		metadata.Drop("generateName")
	}
	annotations := metadata.At("annotations")
	annotations.Drop("kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision",
		"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node",
		"kubernetes.io/service-account.uid")
	if annotations != nil && len(annotations) == 0 {
		metadata.Drop("annotations")
	}
	if spec := m.Object.At("spec"); m.Is("Job") && spec["manualSelector"] != true {
		spec.Drop("selector")
		for _, labels := range []Mapping{metadata.At("labels"), spec.At("template", "metadata", "labels")} {
			labels.Drop("controller-uid", "batch.kubernetes.io/controller-uid")
		}
	}
	admitted := func(item Mapping) bool { return strings.HasPrefix(item.Text("name"), "kube-api-access-") }
	m.PodSpec().Drop("priority", "overhead")
	m.Remove(m.PodSpec(), "a pod cannot be created with them", "ephemeralContainers")
	m.PodSpec().DropItems("volumes", admitted)
	for _, container := range m.Containers() {
		container.DropItems("volumeMounts", admitted)
	}
}
