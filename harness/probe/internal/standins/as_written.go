package standins

import (
	"reflect"
	"slices"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// templateAsWritten copies a workload's pod template, without its commands, which no gate reads.
func templateAsWritten(m *manifests.Manifest) manifests.Mapping {
	template := manifests.Mapping{"spec": m.Template()["spec"], "metadata": map[string]any{
		"labels": m.Template().At("metadata")["labels"], "annotations": m.Template().At("metadata")["annotations"],
	}}.Clone()
	spec := template.At("spec")
	for _, container := range slices.Concat(spec.Items("initContainers"), spec.Items("containers")) {
		container.Drop("command", "args")
		for _, handler := range []manifests.Mapping{
			container.At("livenessProbe"), container.At("readinessProbe"), container.At("startupProbe"),
			container.At("lifecycle", "postStart"), container.At("lifecycle", "preStop"),
		} {
			if exec := handler.At("exec"); exec["command"] != nil {
				exec["command"] = []any{"true"}
			}
		}
	}
	return template
}

// addAsWritten stores the pod template as the user wrote it in a PodTemplate, from which nothing is
// ever run. The API server drops and validates its fields as it does a workload's, so that a gate
// on a probe or a volume is still seen after the stand-ins have replaced them.
func addAsWritten(a *manifests.App, m *manifests.Manifest, written manifests.Mapping) {
	after := templateAsWritten(m)
	before := written.Clone()
	for _, t := range []manifests.Mapping{after, before} {
		for _, container := range slices.Concat(t.At("spec").Items("initContainers"), t.At("spec").Items("containers")) {
			container.Drop("image", "imagePullPolicy")
		}
	}
	if reflect.DeepEqual(after, before) {
		return
	}
	for _, claim := range m.Object.At("spec").Items("volumeClaimTemplates") {
		name := claim.At("metadata").Text("name")
		written.At("spec").DropItems("volumes", func(volume manifests.Mapping) bool { return volume.Text("name") == name })
		written.At("spec").Add("volumes", map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": name}})
	}
	template := manifests.NewManifest(manifests.Mapping{"apiVersion": "v1", "kind": "PodTemplate", "metadata": map[string]any{"name": m.Key + "-as-written"}, "template": map[string]any(written)})
	template.Namespace, template.Original = m.Namespace, m
	a.Add(template)
	template.Label = m.Label + ", as written"
}
