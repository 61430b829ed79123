package probe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/report"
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
	if slices.ContainsFunc(r.sightings(), func(s *sighting) bool { return s.cutShort }) {
		return nil, errors.New("in some cases a definition or a class was refused before anything else was created, so they cannot be pinned")
	}
	skeleton, err := r.question.skeleton()
	if err != nil {
		return nil, err
	}
	doc := r.app.document(r.question)
	for _, m := range r.app.manifests {
		if m.copiesDefinition() && (r.app.onlyDefinitions() || len(created(m, r.sightings()).failed)+len(r.differences(m, r.seen[ran.Kubernetes])) > 0) {
			doc.Objects[m.key] = m.forFile()
		}
	}
	if !r.question.upgrades() {
		doc.Kubernetes, _, _ = strings.Cut(ran.Kubernetes, "-")
	}
	for _, c := range skeleton.Cases {
		if !slices.ContainsFunc(ran.Cases, func(done report.Case) bool { return done.ID == c.ID }) {
			doc.Matrix.Exclude = append(doc.Matrix.Exclude, c.Sequences)
		}
	}
	doc.Known = r.pinFailures(ran, skeleton.Cases)
	for _, g := range r.app.groups() {
		g.manifests = slices.DeleteFunc(g.manifests, func(m *manifest) bool { return m.copiesDefinition() && doc.Objects[m.key] == nil })
		doc.Checks = append(doc.Checks, r.pinGroup(g, r.seen[ran.Kubernetes])...)
	}
	text, _, err := doc.encode(pinComment)
	return text, err
}

// CheckPin says before a run if the manifests are too large to be saved in a scenario.
func (p *Probe) CheckPin() error {
	if _, _, err := p.app.document(p.question).encode(pinComment); err != nil {
		return fmt.Errorf("the manifests do not fit in a scenario, so probe fewer of them: %w", err)
	}
	return nil
}

// document returns the scenario without its checks. It lacks the cases' copies of definitions,
// which would double its size: Pin adds those about which there is something to expect.
func (a *app) document(q question) document {
	doc := q.document()
	doc.Exclusive, doc.Fixtures, doc.Cluster.NodeLabels, doc.Objects = a.exclusive, a.fixtures(), a.nodeLabels, map[string]any{}
	for _, m := range a.manifests {
		if !m.copiesDefinition() {
			doc.Objects[m.key] = m.forFile()
		}
	}
	return doc
}

func (m *manifest) copiesDefinition() bool { return m.is("CustomResourceDefinition") && !m.fixture }

func (a *app) onlyDefinitions() bool {
	return !slices.ContainsFunc(a.manifests, func(m *manifest) bool { return !m.is("CustomResourceDefinition") })
}

// forFile returns the object as a saved scenario holds it.
func (m *manifest) forFile() tree {
	object := m.forScenario()
	if m.is("CustomResourceDefinition") {
		// Descriptions and indentation are most of a definition's size, which is often more than a scenario may have.
		for _, version := range object.at("spec").each("versions") {
			if schema := version.at("schema"); schema != nil {
				dropDescriptions(map[string]any(schema))
				version["schema"] = inOneLine{schema}
			}
		}
	}
	return object
}

// dropDescriptions leaves a property that is named description, which is no string, and the values that a schema holds.
func dropDescriptions(value any) {
	schema, _ := value.(map[string]any)
	for key, item := range schema {
		if _, isText := item.(string); isText && key == "description" {
			delete(schema, key)
		} else if key != "default" {
			dropDescriptions(item)
		}
	}
}

type inOneLine struct{ value tree }

func (v inOneLine) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode(v.value)
	node.Style = yaml.FlowStyle
	return &node, err
}

// pinGroup returns a check for the objects of a group that were stored, and one for each that was refused.
func (r *Recorder) pinGroup(g *group, sightings []*sighting) []check {
	checks := []check{{Name: "stored objects" + g.where + " have the fields that the probe saw"}}
	if g.runs() {
		checks[0].Each = r.pinPods(g, sightings)
	}
	var accounts []step
	for _, m := range g.manifests {
		c := created(m, sightings)
		refused, accepted := c.conditions(r.question.terms(true))
		if len(c.failed) > 0 {
			refusal := check{Name: m.key + " is refused", If: refused.cel()}
			if m.is("Pod") { // or admission would refuse it first
				refusal.Setup = slices.Clone(accounts)
			}
			refusal.Setup = append(refusal.Setup, step{Create: m.key, Rejected: "true", Message: refusalPattern(c.reasons)})
			if checks = append(checks, refusal); len(c.worked) == 0 {
				continue
			}
		} else if m.is("ServiceAccount") {
			accounts = append(accounts, step{Create: m.key})
		}
		// The conditions of creation hold in every phase, so they can guard the later steps too.
		guard, stored := accepted.cel(), &checks[0]
		stored.Setup = append(stored.Setup, step{Create: m.key, If: guard})
		for _, s := range r.pinFields(m, sightings) {
			if guard != "" && s.If != "" {
				s.If = "(" + guard + ") && (" + s.If + ")"
			} else {
				s.If += guard
			}
			stored.Each = append(stored.Each, s)
		}
	}
	if len(checks[0].Setup) > 0 {
		checks[0].Setup = append(checks[0].Setup, g.readWorkloads()...)
	}
	return slices.DeleteFunc(checks, func(c check) bool { return len(c.Setup) == 0 })
}

func refusalPattern(messages []string) string {
	patterns := make([]string, len(messages))
	for i, message := range messages {
		// What follows the object's name has no generated part.
		if _, reason, ok := strings.Cut(message, `" is `); ok {
			message = reason
		}
		patterns[i] = pattern(message)
	}
	return strings.Join(slices.Compact(patterns), "|")
}

var variable = regexp.MustCompile(anyNamespace + "|" + redact.Mask + "|" + namespaceName.String())

// pattern matches the start of a message in any namespace, and whatever was hidden in it.
func pattern(message string) string {
	parts := variable.Split(message, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(fmt.Sprintf("%.160s", part))
	}
	return strings.Join(parts[:min(len(parts), 4)], ".*")
}
