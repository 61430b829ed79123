package standins

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/scenarios"
)

// nodeRuntime is the one handler that every node's containerd has.
const nodeRuntime = "runc"

// renamable are the cluster-scoped kinds of which each case can have a copy under a name of its own, since
// such a copy affects nothing.
var renamable = []string{
	"ClusterRole", "ClusterRoleBinding",
	"CSIDriver", "DeviceClass", "IngressClass", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass", "VolumeAttributesClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "PodSecurityPolicy",
}

// copyForEachCase lets every case create a cluster-scoped object, so that each state of the API server judges it.
func copyForEachCase(a *manifests.App, m *manifests.Manifest, runCommands bool) {
	switch {
	case m.Is("CustomResourceDefinition"):
		copyDefinition(a, m)
		return
	case m.Is("APIService"):
		moveToOwnGroup(m)
		m.NoteChange("each case has a copy in another group")
		return
	case !m.Is(renamable...) && !allowsAnyName(a.DefinitionOf(m)):
		a.Exclusive = true
		m.NoteChange("it cannot be shared, so each case has a cluster of its own")
		return
	}
	const why = "it would apply to other cases"
	m.Remove(m.Object, why, "globalDefault")
	m.Remove(m.Object.At("metadata", "annotations"), why, "storageclass.kubernetes.io/is-default-class",
		"storageclass.beta.kubernetes.io/is-default-class", "ingressclass.kubernetes.io/is-default-class")
	if (m.Is("PriorityClass", "RuntimeClass") || m.Is("ClusterRole") && runCommands) && m.Name != "" {
		addFixture(a, m)
	}
	if spec := m.Object.At("spec"); m.Is("PersistentVolume") && spec != nil {
		spec["claimRef"] = map[string]any{"namespace": manifests.PerCase("${ns}"), "name": "gatematrix-no-such-claim"}
		m.NoteChange("it is never bound or mounted: claims get a folder of the node")
	}
	metadata := m.Object.Ensure("metadata")
	metadata.Drop("generateName")
	name := cmp.Or(manifests.ObjectName(m.Name, 40), "copy")
	if m.Name != "" && !validName(m.Name) { // the API server says whether this kind may have such a name
		name = scenarios.Escape(m.Name)
	}
	metadata["name"] = manifests.PerCase("${ns}-" + a.UniqueName(name))
	if m.Is("ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding") {
		m.NoteChange("each case has a copy under another name, and the policy is not applied")
	} else {
		m.NoteChange("each case has a copy under another name")
	}
}

// copyDefinition leaves it to a fixture to serve the custom resources. Each case has a copy in another group, which serves nothing.
func copyDefinition(a *manifests.App, m *manifests.Manifest) {
	addFixture(a, m)
	moveToOwnGroup(m)
	for _, version := range m.Object.At("spec").Items("versions") {
		version["served"] = false
		manifests.DropDescriptions(version["schema"])
	}
	m.NoteChange("it is made once for each cluster, and each case has a copy in another group")
}

// moveToOwnGroup is for the kinds whose name must end in the API group that they register.
func moveToOwnGroup(m *manifests.Manifest) {
	spec := m.Object.Ensure("spec")
	group := spec.Text("group")
	spec["group"] = manifests.PerCase("${ns}." + scenarios.Escape(group))
	m.Object.Ensure("metadata")["name"] = manifests.PerCase(scenarios.Escape(strings.TrimSuffix(m.Name, group)) + "${ns}." + scenarios.Escape(group))
}

// allowsAnyName reports whether a definition is there, and has no rule that can read a custom resource's name.
func allowsAnyName(d manifests.Definition) bool {
	return d.Present && !slices.ContainsFunc(d.Versions, func(version manifests.Mapping) bool {
		schema := version.At("schema", "openAPIV3Schema")
		return schema["x-kubernetes-validations"] != nil || schema.At("properties", "metadata", "properties") != nil
	})
}

// addFixture adds an object under the name by which others refer to it.
func addFixture(a *manifests.App, m *manifests.Manifest) {
	named := manifests.NewManifest(m.Object.Clone())
	named.Fixture, named.StandIn, named.FixtureOf = true, true, m
	if m.Is("RuntimeClass") {
		named.Object["handler"] = nodeRuntime
		named.Object.Drop("scheduling", "overhead")
		m.NoteChange("its pods run under %s, with no overhead and on any node", nodeRuntime)
	}
	a.Add(named)
}
