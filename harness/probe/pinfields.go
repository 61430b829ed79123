package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
)

// pinPods expects as many pods of a group to start as did in each state.
func (r *Recorder) pinPods(g *group, sightings []*sighting) []step {
	started := map[string]int64{}
	for _, s := range sightings {
		var n int64
		for _, m := range g.manifests {
			n += min(s.tally(m.key).started, m.pods())
		}
		if earlier, seen := started[s.state]; !seen || n < earlier {
			started[s.state] = n
		}
	}
	steps := []step{listOf("Pod")}
	for _, n := range slices.Compact(slices.Sorted(maps.Values(started))) {
		var states split
		for _, s := range sightings {
			states.add(s, started[s.state] == n, "")
		}
		test := fmt.Sprint(">= ", n)
		if n == 0 {
			test = "== 0"
		}
		_, when := states.conditions(r.question.terms(false))
		steps = append(steps, step{
			Expect: `size(self.items.filter(pod, pod.status.phase in ["Running", "Succeeded"])) ` + test,
			If:     when.cel(), Within: startWithin, Says: "the manifests start " + count(int(n), "pod"),
		})
	}
	return steps
}

// pinFields first waits until the object is up, so that "absent" cannot pass by being early.
func (r *Recorder) pinFields(m *manifest, sightings []*sighting) []step {
	steps := []step{{Use: m.key}}
	for _, kind := range []string{"Ready", "Available"} {
		up := variants(m, fact{path: "status.conditions[type=" + kind + "].status"}, sightings)
		if len(up) == 1 && slices.Equal(up[0].values, []string{`"True"`}) {
			steps = append(steps, step{Expect: fmt.Sprintf(`condition(self, %q) == "True"`, kind), Within: startWithin, Says: escape(m.label + " is " + kind)})
		}
	}
	for _, field := range []string{"readyReplicas", "numberReady", "ready"} {
		if up := variants(m, fact{path: "status." + field}, sightings); m.runs() && len(up) == 1 && len(up[0].values) == 1 {
			steps = append(steps, step{Expect: fmt.Sprintf("self.status.%s == %s", field, up[0].values[0]), Within: startWithin, Says: escape(m.label + " has its pods ready")})
		}
	}
	var listed string
	for _, d := range r.differences(m, sightings) {
		if d.kind != listed {
			listed = d.kind
			steps = append(steps, step{List: map[string]string{"apiVersion": d.apiVersion, "kind": d.kind}})
		}
		steps = append(steps, r.pinDifference(m, d, sightings)...)
	}
	if len(steps) == 1 {
		return nil
	}
	return steps
}

// startWithin is long enough for the pods of a whole matrix to start on a busy machine.
const startWithin = "3m"

// pinDifference expects each value of a fact in the states that had it, and in no other.
func (r *Recorder) pinDifference(m *manifest, d difference, sightings []*sighting) []step {
	var values []string
	var all []*sighting
	for _, v := range d.variants {
		all, values = append(all, v.in...), append(values, v.values...)
	}
	vocabulary := r.question.terms(false)
	var steps []step
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		var yes, no []history
		for _, v := range d.variants {
			if slices.Contains(v.values, value) {
				yes = append(yes, histories(v.in)...)
			} else {
				no = append(no, histories(v.in)...)
			}
		}
		if len(no) == 0 {
			continue
		}
		when := separate(vocabulary, yes, no)
		subject := m.label
		if d.kind != "" {
			subject += ", its " + d.kind
		}
		sentence := fmt.Sprintf("%s: %s only when %s", subject, strings.TrimPrefix(d.path+" is "+r.spell(variant{values: []string{value}}), " is "), when)
		steps = append(steps, step{
			Expect: fmt.Sprintf("(%s) == (%s)", r.test(m, d.fact, value), when.cel()),
			If:     separate(vocabulary, histories(all), unseen(m, sightings, all)).cel(),
			Says:   escape(sentence),
		})
	}
	return steps
}

// unseen lists the histories in which the manifest exists, but not the owned object that a fact is about.
func unseen(m *manifest, sightings, seen []*sighting) []history {
	var rest []history
	for _, s := range sightings {
		if s.values[m.key] != nil && !sharesState(s, seen) {
			rest = append(rest, s.history)
		}
	}
	return rest
}

// test is CEL for "the fact has this value", which is false rather than an error when a field is missing.
func (r *Recorder) test(m *manifest, f fact, value string) string {
	if f.kind == "" {
		return has("self", r.paths[f], value)
	}
	prefix := cmp.Or(m.name, m.object.at("metadata").text("generateName"), slug(m.key, 40))
	owned := fmt.Sprintf("has(o.metadata.ownerReferences) && o.metadata.name.startsWith(%q)", prefix)
	if f.path != "" {
		owned += " && " + has("o", r.paths[f], value)
	}
	return "self.items.exists(o, " + owned + ")"
}

func has(base string, path fields.Path, value string) string {
	access := base
	for i, s := range path {
		switch {
		case s.Key != "":
			item := fmt.Sprint("i", len(path)-i)
			return fmt.Sprintf("%s.orValue([]).exists(%s, %[2]s.%s == %q && %s)", access, item, s.Key, s.Value, has(item, path[i+1:], value))
		case s.Field == "":
			access += fmt.Sprintf("[?%d]", s.Index)
		case s.Plain() && !slices.Contains(reserved, s.Field):
			access += ".?" + s.Field
		default:
			access += fmt.Sprintf("[?%q]", s.Field)
		}
	}
	if value == "{}" {
		return access + ".optMap(m, size(m)).orValue(1) == 0"
	}
	return access + " == optional.of(" + value + ")"
}

// reserved are field names in Kubernetes that CEL keeps for itself.
var reserved = []string{"namespace", "in", "if", "package", "var", "continue"}
