package probe

import (
	"reflect"
	"slices"
)

// templateAsWritten copies a workload's pod template, less the commands, which no gate looks into.
func (m *manifest) templateAsWritten() tree {
	template := tree{"spec": m.template()["spec"], "metadata": map[string]any{
		"labels": m.template().at("metadata")["labels"], "annotations": m.template().at("metadata")["annotations"],
	}}.clone()
	spec := template.at("spec")
	for _, container := range slices.Concat(spec.each("initContainers"), spec.each("containers")) {
		container.drop("command", "args")
		for _, handler := range []tree{
			container.at("livenessProbe"), container.at("readinessProbe"), container.at("startupProbe"),
			container.at("lifecycle", "postStart"), container.at("lifecycle", "preStop"),
		} {
			if exec := handler.at("exec"); exec["command"] != nil {
				exec["command"] = []any{"true"}
			}
		}
	}
	return template
}

// addAsWritten stores the pod template as the user wrote it in a PodTemplate, from which nothing is
// ever run. The API server drops and validates its fields as it does a workload's, so that a gate
// on a probe or a volume is still seen after the stand-ins have replaced them.
func (a *app) addAsWritten(m *manifest, written tree) {
	after := m.templateAsWritten()
	before := written.clone()
	for _, t := range []tree{after, before} {
		for _, container := range slices.Concat(t.at("spec").each("initContainers"), t.at("spec").each("containers")) {
			container.drop("image", "imagePullPolicy")
		}
	}
	if reflect.DeepEqual(after, before) {
		return
	}
	for _, claim := range m.object.at("spec").each("volumeClaimTemplates") {
		name := claim.at("metadata").text("name")
		written.at("spec").dropItems("volumes", func(volume tree) bool { return volume.text("name") == name })
		written.at("spec").add("volumes", map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": name}})
	}
	twin := newManifest(tree{"apiVersion": "v1", "kind": "PodTemplate", "metadata": map[string]any{"name": m.key + "-as-written"}, "template": map[string]any(written)})
	twin.namespace, twin.original = m.namespace, m
	a.add(twin)
	twin.label = m.label + ", as written"
}
