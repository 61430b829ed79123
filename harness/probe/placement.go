package probe

import (
	"maps"
	"runtime"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// givenLabels are those that the kubelet sets. The node's name is not known in advance, so nothing matches it.
var givenLabels = map[string]string{
	v1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux",
	v1.LabelArchStable: runtime.GOARCH, "beta.kubernetes.io/arch": runtime.GOARCH,
	v1.LabelHostname: "\x00",
}

func nodeTerms(spec tree) []tree {
	return spec.at("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution").each("nodeSelectorTerms")
}

// wantLabels gives the node the labels that a pod selects it by, unless an earlier pod wants another value.
func (a *app) wantLabels(spec tree) {
	want := func(key, value string) {
		if _, taken := labelOf(a.nodeLabels, key); !taken && validLabel(key, value) {
			a.nodeLabels[key] = value
		}
	}
	for key := range spec.at("nodeSelector") {
		want(key, spec.at("nodeSelector").text(key))
	}
	if terms := nodeTerms(spec); len(terms) > 0 && !matchesAny(terms, a.nodeLabels) {
		for _, requirement := range terms[0].each("matchExpressions") {
			if values, _ := requirement["values"].([]any); requirement["operator"] == "In" && len(values) > 0 {
				value, _ := values[0].(string)
				want(requirement.text("key"), value)
			} else if requirement["operator"] == "Exists" {
				want(requirement.text("key"), "true")
			}
		}
	}
	for _, constraint := range spec.each("topologySpreadConstraints") {
		if constraint["whenUnsatisfiable"] == "DoNotSchedule" {
			want(constraint.text("topologyKey"), "only")
		}
	}
}

func validLabel(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}

func labelOf(added map[string]string, key string) (string, bool) {
	if value, given := givenLabels[key]; given {
		return value, true
	}
	value, found := added[key]
	return value, found
}

// matchesAny reports whether the node is sure to meet one of the terms. The scheduler's own
// code for this would add a module for one function, and takes only well-formed terms.
func matchesAny(terms []tree, added map[string]string) bool {
	unmet := func(requirement tree) bool {
		value, found := labelOf(added, requirement.text("key"))
		values, _ := requirement["values"].([]any)
		listed := found && slices.Contains(values, any(value))
		return !map[string]bool{"In": listed, "NotIn": !listed, "Exists": found, "DoesNotExist": !found}[requirement.text("operator")]
	}
	return slices.ContainsFunc(terms, func(term tree) bool {
		return term["matchFields"] == nil && len(term.each("matchExpressions")) > 0 && !slices.ContainsFunc(term.each("matchExpressions"), unmet)
	})
}

// fitPlacement removes the rules that one node with these labels cannot meet.
func (m *manifest) fitPlacement(added map[string]string) {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	spec := m.podSpec()
	m.remove(spec, "the node has another name", "nodeName")
	selector := spec.at("nodeSelector")
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if wanted, isText := selector[key].(string); isText {
			if value, found := labelOf(added, key); found && value != wanted {
				delete(selector, key)
				m.changed("removed %s=%s from nodeSelector: the one node has another value", key, wanted)
			}
		}
	}
	if terms := nodeTerms(spec); len(terms) > 0 && !matchesAny(terms, added) {
		spec.at("affinity", "nodeAffinity").drop(required)
		m.changed("removed the required nodeAffinity: the one node cannot meet it")
	}
	for _, name := range []string{"podAffinity", "podAntiAffinity"} {
		affinity := spec.at("affinity", name)
		for _, term := range affinity.each(required) {
			affinity.add("preferredDuringSchedulingIgnoredDuringExecution", map[string]any{"weight": int64(100), "podAffinityTerm": map[string]any(term)})
			m.changed("the required %s is only preferred: there is one node", name)
		}
		affinity.drop(required)
	}
	for _, constraint := range spec.each("topologySpreadConstraints") {
		if constraint.number("minDomains", 1) > 1 {
			constraint["minDomains"] = int64(1)
			m.changed("minDomains is 1: there is one node")
		}
	}
}
