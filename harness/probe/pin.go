package probe

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

const pinComment = `# Written by gatematrix probe. It pins what Kubernetes did, which need not be
# what the KEP promises: read each expectation, and each known entry, before you keep it.
`

// Pin returns a scenario that expects what the run saw, for the cases that ran.
func (r *Recorder) Pin(run *report.Report) ([]byte, error) {
	if len(run.Scenarios) != 1 {
		return nil, errors.New("a scenario can pin only one release: give one --kubernetes")
	}
	ran := run.Scenarios[0]
	if slices.ContainsFunc(ran.Cases, func(c report.Case) bool { return c.Verdict == report.Error }) {
		return nil, errors.New("some cases ended in an error, so what they saw cannot be pinned")
	}
	doc := r.options.document(r.manifests)
	doc.Kubernetes, _, _ = strings.Cut(ran.Kubernetes, "-")
	doc.Matrix.Exclude = r.notRun(ran)
	doc.Known = r.pinFailures(ran)

	sightings := r.seen[ran.Kubernetes]
	atCreation := terms(r.options.axes(), true)
	stored := check{Name: "stored objects have the fields that the probe saw"}
	for _, m := range r.manifests {
		c := created(m, sightings)
		if len(c.refused) > 0 {
			doc.Checks = append(doc.Checks, check{
				Name: m.String() + " is refused", If: separate(atCreation, c.refused, c.accepted).cel(),
				Setup: []step{{Create: m.key, Rejected: "true", Message: r.refusalPattern(c.messages)}},
			})
		}
		if len(c.accepted) == 0 && len(c.refused) > 0 {
			continue
		}
		guard := separate(atCreation, c.accepted, c.refused).cel()
		create := m.create()
		create.If = guard
		stored.Setup = append(stored.Setup, create)
		for _, s := range r.pinFields(m, sightings) {
			if guard != "" && s.If != "" {
				s.If = "(" + guard + ") && (" + s.If + ")"
			} else {
				s.If += guard
			}
			stored.Each = append(stored.Each, s)
		}
	}
	if len(stored.Setup) > 0 {
		doc.Checks = slices.Insert(doc.Checks, 0, stored)
	}
	text, _, err := doc.encode(pinComment)
	return text, err
}

func (r *Recorder) notRun(ran report.Scenario) []matrix.Selector {
	var axes []matrix.Axis
	for _, component := range r.options.axes() {
		axes = append(axes, matrix.Axis{Component: component, Sequences: matrix.Standard()})
	}
	var left []matrix.Selector
	for _, c := range matrix.Cross(axes, nil) {
		if !slices.ContainsFunc(ran.Cases, func(done report.Case) bool { return done.ID == c.ID }) {
			left = append(left, c.Sequences)
		}
	}
	return left
}

func (r *Recorder) refusalPattern(messages []string) string {
	patterns := make([]string, len(messages))
	for i, message := range messages {
		// What follows the object's name has no generated part.
		if _, reason, ok := strings.Cut(message, `" is `); ok {
			message = reason
		}
		quoted := regexp.QuoteMeta(fmt.Sprintf("%.160s", message))
		patterns[i] = strings.NewReplacer(anyNamespace, `\S+`, "<redacted>", ".*").Replace(quoted)
	}
	return strings.Join(slices.Compact(patterns), "|")
}

// pinFields first waits until the object is up, so that "absent" cannot pass by being early.
func (r *Recorder) pinFields(m manifest, sightings []sighting) []step {
	steps := []step{{Use: m.key}}
	for _, kind := range []string{"Ready", "Available"} {
		up := variants(fact{root: m.key, path: "status.conditions[type=" + kind + "].status"}, sightings)
		if len(up) == 1 && slices.Equal(up[0].values, []string{`"True"`}) {
			steps = append(steps, step{Expect: fmt.Sprintf(`condition(self, %q) == "True"`, kind)})
		}
	}
	var listed string
	for _, d := range r.differences(m, sightings) {
		if d.kind != listed {
			listed = d.kind
			steps = append(steps, step{List: map[string]string{"apiVersion": d.apiVersion, "kind": d.kind}})
		}
		values := map[string]bool{}
		var all []history
		for _, v := range d.variants {
			all = append(all, v.in...)
			for _, value := range v.values {
				values[value] = true
			}
		}
		for _, value := range slices.Sorted(maps.Keys(values)) {
			var yes, no []history
			for _, v := range d.variants {
				if slices.Contains(v.values, value) {
					yes = append(yes, v.in...)
				} else {
					no = append(no, v.in...)
				}
			}
			if len(no) == 0 {
				continue
			}
			vocabulary := terms(r.options.axes(), false)
			steps = append(steps, step{
				Expect: fmt.Sprintf("(%s) == (%s)", r.test(m, d.fact, value), separate(vocabulary, yes, no).cel()),
				If:     separate(vocabulary, all, unseen(m, sightings, all)).cel(),
			})
		}
	}
	return steps
}

// unseen lists the histories in which the manifest exists, but not the owned object that a fact is about.
func unseen(m manifest, sightings []sighting, seen []history) []history {
	var rest []history
	for _, s := range sightings {
		if s.values[fact{root: m.key}] != nil && !slices.ContainsFunc(seen, func(h history) bool { return h.key() == s.history.key() }) {
			rest = append(rest, s.history)
		}
	}
	return rest
}

// test is CEL for "the fact has this value", which is false rather than an error when a field is missing.
func (r *Recorder) test(m manifest, f fact, value string) string {
	if f.kind == "" {
		return has("self", r.paths[f], value)
	}
	prefix := m.GetName() + m.GetGenerateName()
	if prefix == "" {
		prefix = m.key[:min(len(m.key), 40)]
	}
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
