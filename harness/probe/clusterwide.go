package probe

import (
	"cmp"
	"slices"
	"strings"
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

// share lets every case create a cluster-scoped object, so that each state of the API server judges it.
func (a *app) share(m *manifest, d definition, runCommands bool) {
	switch {
	case m.is("CustomResourceDefinition"):
		a.shareDefinition(m)
		return
	case m.is("APIService"):
		m.moveToOwnGroup()
		m.changed("each case has a copy in another group")
		return
	case !m.is(renamable...) && !d.allowsAnyName():
		a.exclusive = true
		m.changed("it cannot be shared, so each case has a cluster of its own")
		return
	}
	const why = "it would apply to other cases"
	m.remove(m.object, why, "globalDefault")
	m.remove(m.object.at("metadata", "annotations"), why, "storageclass.kubernetes.io/is-default-class",
		"storageclass.beta.kubernetes.io/is-default-class", "ingressclass.kubernetes.io/is-default-class")
	if (m.is("PriorityClass", "RuntimeClass") || m.is("ClusterRole") && runCommands) && m.name != "" {
		a.addFixture(m)
	}
	if spec := m.object.at("spec"); m.is("PersistentVolume") && spec != nil {
		spec["claimRef"] = map[string]any{"namespace": perCase("${ns}"), "name": "gatematrix-no-such-claim"}
		m.changed("it is never bound or mounted: claims get a folder of the node")
	}
	metadata := m.object.made("metadata")
	metadata.drop("generateName")
	name := cmp.Or(slug(m.name, 40), "copy")
	if m.name != "" && !validName(m.name) { // the API server says whether this kind may have such a name
		name = escape(m.name)
	}
	metadata["name"] = perCase("${ns}-" + a.unique(name))
	if m.is("ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding") {
		m.changed("each case has a copy under another name, and the policy is not applied")
	} else {
		m.changed("each case has a copy under another name")
	}
}

// shareDefinition leaves it to a fixture to serve the custom resources. Each case has a copy in another group, which serves nothing.
func (a *app) shareDefinition(m *manifest) {
	a.addFixture(m)
	m.moveToOwnGroup()
	for _, version := range m.object.at("spec").each("versions") {
		version["served"] = false
		dropDescriptions(version["schema"])
	}
	m.changed("it is made once for each cluster, and each case has a copy in another group")
}

// moveToOwnGroup is for the kinds whose name must end in the API group that they register.
func (m *manifest) moveToOwnGroup() {
	spec := m.object.made("spec")
	group := spec.text("group")
	spec["group"] = perCase("${ns}." + escape(group))
	m.object.made("metadata")["name"] = perCase(escape(strings.TrimSuffix(m.name, group)) + "${ns}." + escape(group))
}

// allowsAnyName reports whether a definition is there, and has no rule that can read a custom resource's name.
func (d definition) allowsAnyName() bool {
	return d.present && !slices.ContainsFunc(d.versions, func(version tree) bool {
		schema := version.at("schema", "openAPIV3Schema")
		return schema["x-kubernetes-validations"] != nil || schema.at("properties", "metadata", "properties") != nil
	})
}

// addFixture adds an object under the name by which others refer to it.
func (a *app) addFixture(m *manifest) {
	named := newManifest(m.object.clone())
	named.fixture, named.standIn, named.fixtureOf = true, true, m
	if m.is("RuntimeClass") {
		named.object["handler"] = nodeRuntime
		named.object.drop("scheduling", "overhead")
		m.changed("its pods run under %s, with no overhead and on any node", nodeRuntime)
	}
	a.add(named)
}
