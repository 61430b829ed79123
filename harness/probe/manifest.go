package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

// manifest is an object to create: one of the user's, or one that the probe adds.
type manifest struct {
	identity
	object tree
	// place reads "app.yaml:12:1". It is empty for an object that the probe adds.
	place string
	// key names it in the scenario, and label to people.
	key, label string
	// fixture says that it is made once for each cluster, and not judged.
	fixture bool
	// fixtureOf is the user's object that this fixture is made from. Each case judges a copy of that.
	fixtureOf *manifest
	// standIn says that it is there only for others' sake, so its fields are not compared.
	standIn bool
	// original is the workload whose pod template this is, as it was written.
	original *manifest
	// changes lists how it differs from what the user wrote.
	changes []string
}

// identity is what makes two objects the same one. The namespace is that of the input.
type identity struct{ group, kind, namespace, name string }

func newManifest(object tree) *manifest {
	version, _ := schema.ParseGroupVersion(object.text("apiVersion"))
	metadata := object.at("metadata")
	id := identity{version.Group, object.text("kind"), metadata.text("namespace"), metadata.text("name")}
	return &manifest{identity: id, object: object, label: id.kind + "/" + cmp.Or(id.name, metadata.text("generateName"))}
}

func (m *manifest) changed(format string, args ...any) {
	m.changes = append(m.changes, fmt.Sprintf(format, args...))
}

// remove drops keys from a part of the object, and lists those that were there with the reason.
func (m *manifest) remove(part tree, why string, keys ...string) {
	if had := part.drop(keys...); had != nil {
		m.changed("removed %s: %s", strings.Join(had, ", "), why)
	}
}

// builtInGroups are the API groups that need no definition.
var builtInGroups = func() map[string]bool {
	groups := map[string]bool{"apiextensions.k8s.io": true, "apiregistration.k8s.io": true}
	for _, version := range scheme.Scheme.PrioritizedVersionsAllGroups() {
		groups[version.Group] = true
	}
	return groups
}()

// is reports whether the object is of one of these built-in kinds. Custom resources reuse names such as Job.
func (id identity) is(kinds ...string) bool {
	return builtInGroups[id.group] && slices.Contains(kinds, id.kind)
}

// template returns the mapping that holds a workload's pod's metadata and spec, and nil for any other object.
func (m *manifest) template() tree {
	switch {
	case m.is("Pod"):
		return m.object
	case m.is("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"):
		return m.object.at("spec", "template")
	case m.is("CronJob"):
		return m.object.at("spec", "jobTemplate", "spec", "template")
	}
	return nil
}

func (m *manifest) podSpec() tree { return m.template().at("spec") }

func (m *manifest) containers() []tree {
	var all []tree
	for _, container := range kube.Containers(m.podSpec()) {
		all = append(all, container)
	}
	return all
}

// pods is how many pods the object asks for at once. For a CronJob, it is those of one of its Jobs.
func (m *manifest) pods() int64 {
	spec := m.object.at("spec")
	switch {
	case m.podSpec() == nil, m.is("Job") && spec["suspend"] == true, m.is("Deployment") && spec["paused"] == true:
		return 0
	case m.is("Job", "CronJob"):
		parallelism := m.jobSpec().number("parallelism", 1)
		return min(parallelism, m.jobSpec().number("completions", parallelism))
	}
	return spec.number("replicas", 1)
}

func (m *manifest) jobSpec() tree {
	if m.is("CronJob") {
		return m.object.at("spec", "jobTemplate", "spec")
	}
	return m.object.at("spec")
}

// forgetCluster removes what another cluster wrote into an exported object.
func (m *manifest) forgetCluster() {
	m.object.drop("status")
	metadata := m.object.at("metadata")
	metadata.drop("namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink")
	m.remove(metadata, "the owner is not here", "ownerReferences")
	m.remove(metadata, "nothing here would clear them", "finalizers")
	if m.name != "" {
		metadata.drop("generateName")
	}
	annotations := metadata.at("annotations")
	annotations.drop("kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision",
		"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node",
		"kubernetes.io/service-account.uid")
	if annotations != nil && len(annotations) == 0 {
		metadata.drop("annotations")
	}
	if spec := m.object.at("spec"); m.is("Job") && spec["manualSelector"] != true {
		spec.drop("selector")
		for _, labels := range []tree{metadata.at("labels"), spec.at("template", "metadata", "labels")} {
			labels.drop("controller-uid", "batch.kubernetes.io/controller-uid")
		}
	}
	admitted := func(item tree) bool { return strings.HasPrefix(item.text("name"), "kube-api-access-") }
	m.podSpec().drop("priority", "overhead")
	m.remove(m.podSpec(), "a pod cannot be created with them", "ephemeralContainers")
	m.podSpec().dropItems("volumes", admitted)
	for _, container := range m.containers() {
		container.dropItems("volumeMounts", admitted)
	}
}

// fitService drops the addresses and ports that are allocated cluster-wide.
func (m *manifest) fitService() {
	const why = "the cases share a cluster, which allocates its own"
	spec := m.object.at("spec")
	if spec["clusterIP"] != "None" {
		m.remove(spec, why, "clusterIP", "clusterIPs")
	}
	m.remove(spec, why, "healthCheckNodePort")
	for _, port := range spec.each("ports") {
		m.remove(port, why, "nodePort")
	}
	if families, _ := spec["ipFamilies"].([]any); slices.Contains(families, "IPv6") || spec["ipFamilyPolicy"] == "RequireDualStack" {
		m.remove(spec, "the test cluster has only IPv4", "ipFamilies", "ipFamilyPolicy", "clusterIPs")
	}
}
