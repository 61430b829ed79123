package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// problem is a result that is not a pass, with its place. Every format words it alike.
type problem struct {
	*Result
	scenario *Scenario
	inCase   *Case
	// phase is an index, or wholeCase.
	phase int
}

const wholeCase = -1

// problems returns the case's results that have one of the verdicts. If the case
// has such a verdict and no result accounts for it, its reason stands in for one.
func (s *Scenario) problems(c *Case, verdicts ...Verdict) []problem {
	var problems []problem
	verdict, explained := s.shown(c), false
	for i := range c.Phases {
		for j := range c.Phases[i].Results {
			result := &c.Phases[i].Results[j]
			if slices.Contains(verdicts, result.Verdict) {
				problems = append(problems, problem{result, s, c, i})
				explained = explained || result.Verdict == verdict && (c.Reason == "" || strings.Contains(result.Message, c.Reason))
			}
		}
	}
	if !explained && slices.Contains(verdicts, verdict) {
		problems = slices.Insert(problems, 0, problem{&Result{Verdict: verdict, Message: c.Reason}, s, c, wholeCase})
	}
	return problems
}

func (s *Scenario) allProblems(verdicts ...Verdict) []problem {
	var problems []problem
	for i := range s.Cases {
		problems = append(problems, s.problems(&s.Cases[i], verdicts...)...)
	}
	return problems
}

// subject names the check, the invariant, or both. It is empty for a whole phase.
func (r *Result) subject() string {
	if r.Invariant != "" && r.Check != "" {
		return r.Invariant + `, in "` + r.Check + `"`
	}
	return r.Invariant + r.Check
}

// shortSubject is never empty, and does not blame a check for a stale known entry.
func (r *Result) shortSubject() string {
	if r.Stale {
		return "a known entry that matches nothing"
	}
	return cmp.Or(r.Invariant, r.Check, "the whole phase")
}

// about returns the message, led by its object unless it names that already.
func (r *Result) about() string {
	if strings.Contains(r.Message, r.Object) {
		return r.Message
	}
	return r.Object + ": " + r.Message
}

// brief says in one sentence what went wrong.
func (p problem) brief() string {
	name, what := p.subject(), p.about()
	if p.Follows != "" {
		what += " (follows from a known failure)"
	} else if p.Verdict == Known && p.Reason != "" {
		name, what = cmp.Or(p.Invariant, p.Check), p.Reason
	}
	if step := p.failedStep(); step != nil && what == "" {
		what = step.Text
	}
	if name == "" || what == "" {
		return name + what
	}
	return name + ": " + what
}

// where reads "apiserver=on,kubelet=disable  phase 2 of 2 (apiserver on, kubelet off)".
func (p problem) where() string {
	if p.phase == wholeCase {
		return p.inCase.ID
	}
	return fmt.Sprintf("%s  phase %d of %d (%s)", p.inCase.ID, p.phase+1, len(p.inCase.Phases), p.scenario.states(&p.inCase.Phases[p.phase]))
}

// place is where, led by the scenario.
func (p problem) place() string { return oneLine(p.scenario.Name + "  " + p.where()) }

func (p problem) heading() string { return strings.ToUpper(string(p.Verdict)) + "  " + p.place() }

// failedStep returns the step in which the check failed, if it did so in one.
func (r *Result) failedStep() *Step {
	if n := len(r.Steps); n > 0 && r.Steps[n-1].Verdict != Pass && r.Steps[n-1].Verdict != Skip {
		return &r.Steps[n-1]
	}
	return nil
}

// details returns the lines that say what went wrong, indented to stand below the heading.
func (p problem) details() []string {
	lines := slices.Concat(indented("  ", p.subject()), p.evidenceLines("  "))
	if p.Verdict == Known {
		lines = append(lines, indented("  ", strings.TrimSpace("known: "+p.Reason+" "+p.URL))...)
	}
	return lines
}

// evidenceLines returns the failing step with what it saw, or else the message.
func (p problem) evidenceLines(indent string) []string {
	step := p.failedStep()
	if step == nil {
		if p.Message == "" {
			return nil
		}
		return append(indented(indent, p.position(p.Line)+p.about()), p.followsLines(indent)...)
	}
	lines := indented(indent, p.position(step.Line)+step.Text)
	indent += "  "
	for _, value := range step.Values {
		lines = append(lines, indented(indent, value.Expr+" = "+value.Value)...)
	}
	detail := cmp.Or(p.Detail, p.Message)
	if step.Refusal != "" && !strings.Contains(detail, step.Refusal) {
		lines = append(lines, indented(indent, "refused: "+step.Refusal)...)
	}
	return append(lines, indented(indent, detail)...)
}

// followsLines names the known failure that this one is a consequence of, if it is one.
func (r *Result) followsLines(indent string) []string {
	if r.Follows == "" {
		return nil
	}
	return indented(indent, "follows from: "+r.Follows)
}

// indented splits text into lines, of which the later ones hang below the first.
func indented(indent, text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(strings.TrimRight(visible(text), "\n"), "\n")
	for i := 1; i < len(lines); i++ {
		lines[i] = indent + "  " + lines[i]
	}
	lines[0] = indent + lines[0]
	return lines
}

// block indents all lines of text alike.
func block(indent, text string) []string {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(visible(text), "\n"), "\n") {
		lines = append(lines, indent+line)
	}
	return lines
}

func (p problem) position(line int) string {
	if p.scenario.File == "" || line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", p.scenario.File, line)
}

// pointers returns the lines that say where to look next.
func (p problem) pointers(outDir string) []string {
	var lines []string
	if logs := p.inCase.Logs; logs != "" {
		if p.Component != "" {
			logs += "/" + p.Component + ".log"
		}
		lines = append(lines, "  logs:   "+oneLine(filepath.Join(outDir, logs)))
	}
	if p.inCase.Again != "" {
		lines = append(lines, "  again:  "+oneLine(p.inCase.Again))
	}
	return lines
}
