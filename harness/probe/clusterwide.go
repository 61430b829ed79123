package probe

import "cmp"

// nodeRuntime is the one handler that every node's containerd has.
const nodeRuntime = "runc"

// renamable are the cluster-scoped kinds of which each case can have a copy under a name of its own, since
// such a copy affects nothing. Any other cluster-scoped object is a fixture, which is not compared between states.
var renamable = []string{
	"CSIDriver", "DeviceClass", "IngressClass", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass", "VolumeAttributesClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "PodSecurityPolicy",
}

// share lets the cases have a cluster-scoped object on one cluster.
func (a *app) share(m *manifest) {
	if !m.is(renamable...) {
		m.fixture = true
		return
	}
	const why = "it would apply to other cases"
	m.remove(m.object, why, "globalDefault")
	m.remove(m.object.at("metadata", "annotations"), why, "storageclass.kubernetes.io/is-default-class",
		"storageclass.beta.kubernetes.io/is-default-class", "ingressclass.kubernetes.io/is-default-class")
	if m.is("PriorityClass", "RuntimeClass") && m.name != "" {
		a.addNamedClass(m)
	}
	if spec := m.object.at("spec"); m.is("PersistentVolume") && spec != nil {
		spec["claimRef"] = map[string]any{"namespace": perCase("${ns}"), "name": "gatematrix-no-such-claim"}
		m.changed("it is never bound or mounted: claims get a folder of the node")
	}
	metadata := m.object.made("metadata")
	metadata.drop("generateName")
	metadata["name"] = perCase("${ns}-" + a.unique(cmp.Or(slug(m.name, 40), "copy")))
	if m.is("ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding") {
		m.changed("each case has a copy under another name, and the policy is not applied")
	} else {
		m.changed("each case has a copy under another name")
	}
}

// addNamedClass adds a class under the name by which pods refer to it.
func (a *app) addNamedClass(m *manifest) {
	named := newManifest(m.object.clone())
	named.fixture, named.standIn = true, true
	if m.is("RuntimeClass") {
		named.object["handler"] = nodeRuntime
		named.object.drop("scheduling", "overhead")
		m.changed("its pods run under %s, with no overhead and on any node", nodeRuntime)
	}
	a.add(named)
}
