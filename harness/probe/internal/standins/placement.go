package standins

import (
	"maps"
	"runtime"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/scheduling/corev1"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// unknownName stands for the node's name, which is not known in advance. Nothing matches it.
const unknownName = "\x00"

// givenLabels are those that the kubelet sets.
var givenLabels = map[string]string{
	v1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux",
	v1.LabelArchStable: runtime.GOARCH, "beta.kubernetes.io/arch": runtime.GOARCH,
	v1.LabelHostname: unknownName,
}

func requiredNodeAffinity(spec manifests.Mapping) manifests.Mapping {
	return spec.At("affinity", "nodeAffinity", required)
}

// addNodeLabels gives the node the labels that a pod selects it by, unless an earlier pod wants another value.
func addNodeLabels(a *manifests.App, spec manifests.Mapping) {
	want := func(key, value string) {
		if _, taken := labelOf(a.NodeLabels, key); !taken && validLabel(key, value) {
			a.NodeLabels[key] = value
		}
	}
	for key := range spec.At("nodeSelector") {
		want(key, spec.At("nodeSelector").Text(key))
	}
	if terms := requiredNodeAffinity(spec).Items("nodeSelectorTerms"); len(terms) > 0 && breaksNodeAffinity(spec, a.NodeLabels) {
		for _, requirement := range terms[0].Items("matchExpressions") {
			if values, _ := requirement["values"].([]any); requirement["operator"] == "In" && len(values) > 0 {
				value, _ := values[0].(string)
				want(requirement.Text("key"), value)
			} else if requirement["operator"] == "Exists" {
				want(requirement.Text("key"), "true")
			}
		}
	}
	for _, constraint := range spec.Items("topologySpreadConstraints") {
		if constraint["whenUnsatisfiable"] == "DoNotSchedule" {
			want(constraint.Text("topologyKey"), "only")
		}
	}
}

func validLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}

// breaksNodeAffinity reports whether a node with these labels fails a pod's required node affinity.
// A malformed affinity is left for Kubernetes to judge.
func breaksNodeAffinity(spec manifests.Mapping, added map[string]string) bool {
	var selector v1.NodeSelector
	if kuberuntime.DefaultUnstructuredConverter.FromUnstructured(requiredNodeAffinity(spec), &selector) != nil || len(selector.NodeSelectorTerms) == 0 {
		return false
	}
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: unknownName, Labels: labels.Merge(added, givenLabels)}}
	matches, err := corev1.MatchNodeSelectorTerms(node, &selector)
	return !matches && err == nil
}

func labelOf(added map[string]string, key string) (string, bool) {
	if value, given := givenLabels[key]; given {
		return value, true
	}
	value, found := added[key]
	return value, found
}

// fitPlacement removes the rules that one node with these labels cannot meet.
func fitPlacement(m *manifests.Manifest, added map[string]string) {
	spec := m.PodSpec()
	m.Remove(spec, "the node has another name", "nodeName")
	selector := spec.At("nodeSelector")
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if wanted, isText := selector[key].(string); isText {
			if value, found := labelOf(added, key); found && value != wanted {
				delete(selector, key)
				m.NoteChange("removed %s=%s from nodeSelector: the one node has another value", key, wanted)
			}
		}
	}
	if breaksNodeAffinity(spec, added) {
		spec.At("affinity", "nodeAffinity").Drop(required)
		m.NoteChange("removed the required nodeAffinity: the one node cannot meet it")
	}
	for _, name := range []string{"podAffinity", "podAntiAffinity"} {
		affinity := spec.At("affinity", name)
		for _, term := range affinity.Items(required) {
			affinity.Add("preferredDuringSchedulingIgnoredDuringExecution", map[string]any{"weight": int64(100), "podAffinityTerm": map[string]any(term)})
			m.NoteChange("the required %s is only preferred: there is one node", name)
		}
		affinity.Drop(required)
	}
	for _, constraint := range spec.Items("topologySpreadConstraints") {
		if constraint.Number("minDomains", 1) > 1 {
			constraint["minDomains"] = int64(1)
			m.NoteChange("minDomains is 1: there is one node")
		}
	}
}
