package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// group is the problems that share a key. It is worded as the first of them.
type group struct {
	problem
	// places holds its first problem in each case.
	places []problem
	// objects are those that it names, each once.
	objects []string
	// manyChecks says that it is not confined to the first problem's check.
	manyChecks bool
}

// groupBy keeps the order of first appearance. The problems of a case must be adjacent.
func groupBy(problems []problem, key func(problem) string) []*group {
	type member struct {
		group  *group
		object string
	}
	var groups []*group
	byKey, named := map[string]*group{}, map[member]bool{}
	for _, p := range problems {
		k := key(p)
		g := byKey[k]
		if g == nil {
			g = &group{problem: p}
			byKey[k], groups = g, append(groups, g)
		}
		if n := len(g.places); n == 0 || g.places[n-1].inCase != p.inCase {
			g.places = append(g.places, p)
		}
		if m := (member{g, p.Object}); p.Object != "" && !named[m] {
			named[m], g.objects = true, append(g.objects, p.Object)
		}
		g.manyChecks = g.manyChecks || p.Check != g.Check
	}
	return groups
}

// particulars matches what differs between two messages of one cause: an object's
// kind and name, a generated name, a container's id, a count or a time.
var particulars = regexp.MustCompile(`\b[A-Z]\w+/[\w.-]+|[\w.-]+-[bcdfghjklmnpqrstvwxz2456789]{5}\b|\b[0-9a-f]{12,}\b|\b\d[\d.hmsµn]*\b`)

// byCause joins the failures that have one cause, whatever the object, and the
// other problems that have one reason in one step or under one invariant.
func byCause(p problem) string {
	cause := cmp.Or(p.Cause, p.Message)
	// Kubernetes' own words tell apart the refusals of one step, and the reasons why a pod never ran.
	switch step := p.failedStep(); {
	case p.Verdict == Fail || p.Verdict == Known:
		cause = fmt.Sprintf("%#v %t %s", p.typedCause(), p.Follows != "", byKnownEntry(p))
	case step != nil:
		cause += particulars.ReplaceAllString(step.Refusal, "*")
	case p.notJudged():
		cause = particulars.ReplaceAllString(strings.TrimPrefix(p.Message, p.Object), "*")
	}
	if p.Invariant != "" && !p.Stale {
		return fmt.Sprintf("%s %q %q", p.Verdict, p.Invariant, cause)
	}
	return fmt.Sprintf("%s %q %d %q", p.Verdict, p.subject(), p.Line, cause)
}

func byKnownEntry(p problem) string { return fmt.Sprintf("%q %q", p.Reason, p.URL) }

// byPhaseAndCause joins only the objects that one cause broke in one phase of one case.
func byPhaseAndCause(p problem) string {
	return fmt.Sprintf("%q %d %s", p.inCase.ID, p.phase, byCause(p))
}

// causes returns what broke: failures, then errors, then known failures.
func (s *Scenario) causes() []*group {
	return groupBy(slices.Concat(s.allProblems(Fail), s.allProblems(Error), s.allProblems(Known)), byCause)
}

func (g *group) cases() []string {
	ids := make([]string, len(g.places))
	for i, p := range g.places {
		ids[i] = p.inCase.ID
	}
	return ids
}

// extent reads "3 cases".
func (g *group) extent() string { return count(len(g.places), "case") }

// title is the subject, without a check that is only one of several.
func (g *group) title() string {
	if g.manyChecks || g.Verdict == Known {
		return cmp.Or(g.Invariant, g.Check)
	}
	return g.subject()
}

// likewise returns the line that names the group's other objects, if it has any.
func (g *group) likewise(indent string) []string {
	others := slices.DeleteFunc(slices.Clone(g.objects), func(object string) bool { return object == g.Object })
	if len(others) == 0 {
		return nil
	}
	return []string{indent + "likewise: " + oneLine(some(others, 5))}
}

// full returns all that is said of a failure below its heading.
func (g *group) full(outDir string) []string {
	lines := slices.Concat(g.details(), g.likewise("  "), g.pointers(outDir))
	if len(g.places) > 1 {
		lines = append(lines, "  also:   "+oneLine(some(g.cases()[1:], 3)))
	}
	return lines
}

// notJudged reports whether an invariant had something to judge and could not.
func (r *Result) notJudged() bool { return r.Verdict == Skip && r.Invariant != "" }

// unjudged returns the results of a case that are not judged.
func (s *Scenario) unjudged(c *Case) []problem {
	return slices.DeleteFunc(s.problems(c, Skip), func(p problem) bool { return !p.notJudged() })
}

// allUnjudged returns a line for each reason why something was not judged.
func (s *Scenario) allUnjudged() []string {
	var problems []problem
	for i := range s.Cases {
		problems = append(problems, s.unjudged(&s.Cases[i])...)
	}
	return unjudgedLines(problems)
}

// unjudgedLines reads "workloads-undisturbed: Pod/a never ran (4 objects, 2 cases)".
func unjudgedLines(problems []problem) []string {
	var lines []string
	for _, g := range groupBy(problems, byCause) {
		extent := g.extent()
		if len(g.objects) > 1 {
			extent = count(len(g.objects), "object") + ", " + extent
		}
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", g.Invariant, shorten(g.about(), 400), extent))
	}
	return lines
}

// skips returns each reason for a skip, with the number of cases that it explains.
func (s *Scenario) skips() []string {
	var reasons []string
	cases := map[string]int{}
	for i := range s.Cases {
		c := &s.Cases[i]
		if why := s.why(c); s.shown(c) == Skip && why != "" {
			if cases[why]++; cases[why] == 1 {
				reasons = append(reasons, why)
			}
		}
	}
	var skips []string
	if s.Reason != "" && cases[s.Reason] == 0 {
		skips = append(skips, s.Reason)
	}
	for _, why := range reasons {
		skips = append(skips, fmt.Sprintf("%s (%s)", why, count(cases[why], "case")))
	}
	return skips
}

// note is a labelled remark on a scenario as a whole.
type note struct{ Label, Text string }

// notes returns what a reader must know besides the verdicts, the gravest first.
// It lists at most so many reasons for which something was not judged.
func (s *Scenario) notes(mostUnjudged int) []note {
	var notes []note
	add := func(label string, texts []string) {
		for _, text := range texts {
			notes = append(notes, note{label, text})
		}
	}
	add("warning", s.Warnings)
	add("not judged", atMost(s.allUnjudged(), mostUnjudged))
	add("skipped", s.skips())
	add("note", s.remarks())
	return notes
}
