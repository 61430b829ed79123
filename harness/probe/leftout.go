package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
)

// definition is what a CustomResourceDefinition in the input says of its kind.
type definition struct {
	present, clusterScoped bool
	versions               []tree
}

// typeID identifies the object's kind.
func (id identity) typeID() identity { return identity{group: id.group, kind: id.kind} }

// definitions is keyed by typeID, and has an entry without a kind for each group.
func definitions(all []*manifest) map[identity]definition {
	defined := map[identity]definition{}
	for _, m := range all {
		if spec := m.object.at("spec"); m.is("CustomResourceDefinition") {
			defined[identity{group: spec.text("group"), kind: spec.at("names").text("kind")}] = definition{true, spec["scope"] == "Cluster", spec.each("versions")}
			defined[identity{group: spec.text("group")}] = definition{present: true}
		}
	}
	return defined
}

func (a *app) leaveOut(m *manifest, why string) {
	a.leftOut = append(a.leftOut, report.ProbeNote{Object: m.label, Text: why})
}

// sift returns the objects that are to be created, and notes why the others are not.
func (a *app) sift(all []*manifest, defined map[identity]definition) []*manifest {
	present := make(map[identity]*manifest, len(all))
	for _, m := range all {
		present[m.identity] = m
	}
	return slices.DeleteFunc(all, func(m *manifest) bool {
		var why string
		group := m.object.at("spec").text("group")
		switch maker := m.maker(present); {
		case m.is("Namespace"):
			why = "each case has namespaces of its own, without this one's labels"
		case m.madeByCluster():
			why = "a cluster makes it itself"
		case maker != nil:
			why = maker.label + " makes it"
		case m.is("APIService") && (builtInGroups[group] || defined[identity{group: group}].present):
			why = "the API server serves that group itself"
		// The group of a custom resource has a dot. One without is a slip, which the API server will name.
		case !builtInGroups[m.group] && strings.Contains(m.group, ".") && !defined[m.typeID()].present:
			why = fmt.Sprintf("the files lack the CustomResourceDefinition of %s in %s", m.kind, m.group)
		default:
			return false
		}
		a.leaveOut(m, why)
		return true
	})
}

// maker returns the object in the input from which a built-in controller will make this one again.
// What a custom resource owns is kept, since its operator does not run.
func (m *manifest) maker(present map[identity]*manifest) *manifest {
	if service := present[identity{"", "Service", m.namespace, m.name}]; m.is("Endpoints") && service != nil && len(service.object.at("spec", "selector")) > 0 {
		return service
	}
	for _, reference := range m.object.at("metadata").each("ownerReferences") {
		id := identity{kind: reference.text("kind"), namespace: m.namespace, name: reference.text("name")}
		if group, _, grouped := strings.Cut(reference.text("apiVersion"), "/"); grouped {
			id.group = group
		}
		if owner := present[id]; owner != nil && owner != m && builtInGroups[id.group] {
			return owner
		}
	}
	return nil
}

func (m *manifest) madeByCluster() bool {
	labels, annotations := m.object.at("metadata", "labels"), m.object.at("metadata", "annotations")
	switch {
	case m.is("Node", "CSINode", "Event", "ComponentStatus", "ControllerRevision", "VolumeAttachment", "CSIStorageCapacity", "Binding"):
		return true
	case m.is("ServiceAccount"):
		return m.name == "default"
	case m.is("ConfigMap"):
		return m.name == "kube-root-ca.crt"
	case m.is("Service", "Endpoints", "EndpointSlice", "ServiceCIDR"):
		return m.name == "kubernetes" && (m.namespace == "default" || m.is("ServiceCIDR"))
	case m.is("PriorityClass"):
		return builtInPriority(m.name)
	case m.is("IPAddress"):
		return labels["ipaddress.kubernetes.io/managed-by"] != nil
	}
	return labels["kubernetes.io/bootstrapping"] == "rbac-defaults" && m.namespace == "" && m.object.at("metadata")["uid"] != nil ||
		labels["kube-aggregator.kubernetes.io/automanaged"] != nil ||
		annotations["apf.kubernetes.io/autoupdate-spec"] != nil || annotations["kubernetes.io/config.mirror"] != nil
}

func builtInPriority(name string) bool {
	return name == "system-node-critical" || name == "system-cluster-critical"
}
