package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
	"github.com/gatematrix/gatematrix/matrix"
)

// sighting is a failure in one phase, with the manifest that it is about.
type sighting struct {
	result report.Result
	in     report.Case
	phase  int
	object string
}

// findings returns one for each cause of a gate's failures, with the smallest object that failed so.
// What only follows from a known failure is part of that one.
func findings(s *report.Scenario, p *script.Part) []report.Finding {
	var order []report.Cause
	smallest := map[report.Cause]sighting{}
	for _, c := range s.Cases {
		for i, phase := range c.Phases {
			for _, result := range failures(report.Case{Phases: []report.Phase{phase}}) {
				if result.Follows != "" {
					continue
				}
				seen := sighting{result: result, in: c, phase: i}
				if subject := p.Subject(result); subject != nil {
					text, _ := script.YAML(subject) // It was written once already, in the scenario.
					seen.object = string(text)
				}
				cause := result.TypedCause
				before, ok := smallest[cause]
				if !ok {
					order = append(order, cause)
				}
				if !ok || seen.object != "" && (before.object == "" || len(seen.object) < len(before.object)) {
					smallest[cause] = seen
				}
			}
		}
	}
	var all []report.Finding
	for _, cause := range order {
		seen := smallest[cause]
		all = append(all, report.Finding{Cause: seen.cause(p), Case: seen.in.ID, Object: seen.object, BugReport: seen.bugReport(s, p)})
	}
	return all
}

// expected is what a check promises, which is its name.
func (seen sighting) expected(p *script.Part) string {
	return strings.TrimPrefix(seen.result.Check, p.Gate+": ")
}

func (seen sighting) cause(p *script.Part) string {
	if seen.result.Invariant == "" {
		return "it is not so that " + seen.expected(p)
	}
	return seen.result.TypedCause.String()
}

// evidence is the failure's message, and what the parts of a failed expression came to.
func (seen sighting) evidence() string {
	lines := []string{seen.result.Message}
	for _, step := range seen.result.Steps {
		for _, value := range step.Values {
			if step.Verdict != report.Pass {
				lines = append(lines, "  "+value.Expr+" = "+value.Value)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// bugReport answers the questions of Kubernetes' issue form.
func (seen sighting) bugReport(s *report.Scenario, p *script.Part) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### What happened?\n\nWith the feature gate `%s` %s:\n\n```\n%s\n```\n\n", p.Gate, states(seen.in.Phases[seen.phase]), seen.evidence())
	expected := seen.expected(p)
	if seen.result.Invariant != "" {
		expected = "the invariant " + seen.result.Invariant + " holds"
	}
	fmt.Fprintf(&b, "### What did you expect to happen?\n\nThat %s.\n\n### How can we reproduce it?\n\n", expected)
	b.WriteString("The API server has `--runtime-config=api/all=true`.")
	if len(p.Enables) > 0 {
		fmt.Fprintf(&b, " These gates are on throughout: %s.", strings.Join(p.Enables, ", "))
	}
	if len(p.Followers) > 0 {
		fmt.Fprintf(&b, " These go off with it: %s.", strings.Join(p.Followers, ", "))
	}
	b.WriteString("\n\n")
	for i, phase := range seen.in.Phases[:seen.phase+1] {
		fmt.Fprintf(&b, "%d. %s the gate %s.\n", i+1, [2]string{"Start a cluster with", "Restart the components that change, with"}[min(i, 1)], states(phase))
		for _, line := range seen.steps(phase) {
			fmt.Fprintf(&b, "   - `%s`\n", line)
		}
	}
	if seen.object != "" {
		fmt.Fprintf(&b, "\nThe object, in which any image that idles will do:\n\n```yaml\n%s```\n", seen.object)
	}
	fmt.Fprintf(&b, "\nWith gatematrix: `gatematrix sweep %s --kubernetes %s --case %s`\n\n### Kubernetes version\n\nv%[2]s\n", p.Gate, s.Kubernetes, seen.in.ID)
	return b.String()
}

// steps lists what the failing check did in a phase, without the creation of its other objects.
func (seen sighting) steps(phase report.Phase) []string {
	var lines []string
	for _, result := range phase.Results {
		for _, step := range result.Steps {
			ours := step.Verb != "create" || strings.Contains(seen.object, step.Object) || seen.object == ""
			waits := step.Text == "hold: true" || step.Text == "expect: true"
			if result.Check == seen.result.Check && ours && !waits {
				lines = append(lines, step.Text)
			}
		}
	}
	return lines
}

// states reads "on in kubelet, and off in apiserver".
func states(phase report.Phase) string {
	groups := map[bool][]string{}
	for _, component := range slices.Sorted(maps.Keys(phase.Gates)) {
		groups[phase.Gates[component]] = append(groups[phase.Gates[component]], matrix.Component(component).Info().Program)
	}
	switch {
	case groups[false] == nil:
		return "on in every component"
	case groups[true] == nil:
		return "off in every component"
	}
	return fmt.Sprintf("on in %s, and off in %s", strings.Join(groups[true], ", "), strings.Join(groups[false], ", "))
}
