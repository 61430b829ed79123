// Package standins changes manifests so that many copies run on one small node: it replaces images, commands
// and credentials, lowers requests, and adds the objects that pods lack. Each change is noted on its manifest.
package standins

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// leastCopies is how many copies of the workloads must fit on a node, however few the cases: a case has
// one that it leaves alone, one that it rolls, and those that the invariants make, and cases share a node.
const leastCopies = 12

// Fit makes the objects able to run on one small node, in so many cases at once, and adds what they lack.
// With runCommands, the containers keep their commands, and the values that those can read.
func Fit(a *manifests.App, runCommands bool, cases int) {
	kept := replaceCredentials(a, runCommands)
	own := slices.Clone(a.Manifests)
	fitWorkloads(a, runCommands, max(cases, leastCopies))
	for _, m := range own {
		disableCalls(m)
		switch {
		case m.Is("Service"):
			fitService(m)
		case m.Is("LimitRange"):
			fitLimitRange(m)
		case m.Is("Secret") && m.Object["type"] == "kubernetes.io/service-account-token":
			needAccount(a, m, m.Object.At("metadata", "annotations").Text("kubernetes.io/service-account.name"))
		case m.Namespace == "":
			copyForEachCase(a, m, runCommands)
		}
	}
	kept.addSecrets(a)
	slices.SortStableFunc(a.Manifests, func(x, y *manifests.Manifest) int { return creationOrder(x) - creationOrder(y) })
}

func fitWorkloads(a *manifests.App, runCommands bool, cases int) {
	workloads := slices.DeleteFunc(slices.Clone(a.Manifests), func(m *manifests.Manifest) bool { return m.PodSpec() == nil })
	written := make([]*manifests.Manifest, len(workloads))
	for i, m := range workloads {
		written[i] = manifests.NewManifest(m.Object.Clone())
		addNodeLabels(a, m.PodSpec())
	}
	lowerResources(a, workloads, cases)
	namespaces := addNamespacesAsWritten(a, workloads)
	for i, m := range workloads {
		replaceImages(m, runCommands)
		replaceVolumes(a, m)
		fitPod(m, runCommands)
		fitPlacement(m, a.NodeLabels)
		addMissingObjects(a, m)
		addAsWritten(a, m, written[i], namespaces[m.Namespace])
		if m.Is("CronJob") {
			addJobOf(a, m)
		} else if m.Redeploys() {
			addRolled(a, m)
		}
	}
}

// creationOrder puts an object after those that it may need.
func creationOrder(m *manifests.Manifest) int {
	switch {
	case m.Is("Namespace"):
		return -1
	case m.Is("CustomResourceDefinition", "ServiceAccount"):
		return 0
	case m.Is("PersistentVolume"):
		return 1
	case m.PodSpec() != nil:
		return 3
	}
	return 2
}

// fitService drops the addresses and ports that are allocated cluster-wide.
func fitService(m *manifests.Manifest) {
	const why = "the cases share a cluster, which allocates its own"
	spec := m.Object.At("spec")
	if spec["clusterIP"] != "None" {
		m.Remove(spec, why, "clusterIP", "clusterIPs")
	}
	m.Remove(spec, why, "healthCheckNodePort")
	for _, port := range spec.Items("ports") {
		m.Remove(port, why, "nodePort")
	}
	if families, _ := spec["ipFamilies"].([]any); slices.Contains(families, "IPv6") || spec["ipFamilyPolicy"] == "RequireDualStack" {
		m.Remove(spec, "the test cluster has only IPv4", "ipFamilies", "ipFamilyPolicy", "clusterIPs")
	}
}
