package prr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// analysis is a scenario sorted for the readiness questions: by what changed before
// each phase, and by which change caused each failure.
type analysis struct {
	*report.Scenario
	failures []*failure
	phases   []summary.CasePhase
}

// failure is one cause of failures, known or not.
type failure struct {
	*summary.Group
	showsIn map[summary.CasePhase]bool
	// causedBy holds the transitions after which it began. It is empty for one that also shows in a cluster that was never changed.
	causedBy transition
	// withGateOff says that it also shows in a new cluster in which every axis is off.
	withGateOff bool
}

func analyze(s *report.Scenario) *analysis {
	r := &analysis{Scenario: s, phases: summary.Phases(s)}
	// A stale entry is the scenario's failure, not the feature's.
	results := slices.DeleteFunc(slices.Concat(summary.AllResults(s, report.Fail), summary.AllResults(s, report.Known)), func(p summary.CaseResult) bool { return p.Stale })
	for _, g := range summary.GroupResults(results, summary.ByCause) {
		f := &failure{Group: g, showsIn: map[summary.CasePhase]bool{}}
		for _, result := range g.All {
			at := summary.CasePhase{Case: result.Case, Index: max(0, result.Phase)}
			f.showsIn[at] = true
			f.withGateOff = f.withGateOff || at.Index == 0 && len(at.Phases) > 0 && allGatesAre(at.Phase(), false)
		}
		f.causedBy = transitionsThatCause(f.showsIn)
		r.failures = append(r.failures, f)
	}
	return r
}

// transitionsThatCause returns the transitions after which a failure began. Where two axes moved in
// different ways at once, both count only if no single transition causes it.
func transitionsThatCause(showsIn map[summary.CasePhase]bool) transition {
	var alone, together transition
	for at := range showsIn {
		if at.Index == 0 {
			return 0
		}
		if transitions := latestTransitions(at); !showsIn[summary.CasePhase{Case: at.Case, Index: at.Index - 1}] {
			if together |= transitions; transitions.single() {
				alone |= transitions
			}
		}
	}
	return cmp.Or(alone, together)
}

func (r *analysis) where(wanted func(summary.CasePhase) bool) []summary.CasePhase {
	return lo.Filter(r.phases, func(at summary.CasePhase, _ int) bool { return wanted(at) })
}

// after returns the phases that follow any of the transitions.
func (r *analysis) after(kinds transition) []summary.CasePhase {
	return r.where(func(at summary.CasePhase) bool { return latestTransitions(at)&kinds != 0 })
}

func withResult(phases []summary.CasePhase) []summary.CasePhase {
	return slices.DeleteFunc(slices.Clone(phases), func(at summary.CasePhase) bool { return !hasResult(at.Case, at.Index) })
}

// hasResult reports whether phase i tells something about the feature: a check ran,
// something broke, or the invariants judged the case's objects. An error tells nothing.
func hasResult(c *report.Case, i int) bool {
	p := &c.Phases[i]
	return slices.ContainsFunc(p.Results, func(r report.Result) bool {
		return summary.IsAboutFeature(r) && r.Verdict != report.Error && !r.Stale || r.Verdict == report.Pass && p.Objects > 0 && !hasError(c, i)
	})
}

func hasError(c *report.Case, i int) bool {
	return slices.ContainsFunc(c.Phases[i].Results, func(r report.Result) bool { return r.Verdict == report.Error })
}

func casesOf(phases []summary.CasePhase) []*report.Case {
	return lo.Uniq(lo.Map(phases, func(at summary.CasePhase, _ int) *report.Case { return at.Case }))
}

// simplest keeps the phases whose cases are easiest to follow, if there are such.
func simplest(phases []summary.CasePhase) []summary.CasePhase {
	if plain := slices.DeleteFunc(slices.Clone(phases), func(at summary.CasePhase) bool { return !summary.AxesFlipTogether(at.Case) }); len(plain) > 0 {
		return plain
	}
	return phases
}

// seenIn returns the failures that show in the phases, each with only the cases in which it does so.
func (r *analysis) seenIn(phases []summary.CasePhase) []*failure {
	var failures []*failure
	wanted := lo.Keyify(phases)
	for _, f := range r.failures {
		cases := lo.Keyify(casesOf(lo.FilterKeys(f.showsIn, func(at summary.CasePhase, _ bool) bool { return lo.HasKey(wanted, at) })))
		if first := lo.Filter(f.FirstInCase, func(r summary.CaseResult, _ int) bool { return lo.HasKey(cases, r.Case) }); len(first) > 0 {
			part := *f
			part.Group = &summary.Group{CaseResult: first[0], All: f.All, FirstInCase: first}
			failures = append(failures, &part)
		}
	}
	return failures
}

func failureLines(failures []*failure) []string {
	var lines []string
	for _, f := range failures {
		opening := map[report.Verdict]string{report.Fail: "FAILED", report.Known: "Known failure"}[f.Verdict]
		what := textutil.Sentence(textutil.Shorten(f.Brief(), 400))
		if f.Verdict == report.Known && f.Reason != "" && f.Follows == "" {
			// One entry may explain several failures.
			what += " What failed: " + textutil.Sentence(textutil.Shorten(f.FailureCause().String(), 400))
		}
		line := fmt.Sprintf("%s in %s, such as %s: %s %s", opening, f.CaseCount(), f.Case.ID, what, f.URL)
		lines = append(lines, strings.TrimSpace(line))
	}
	return textutil.AtMost(lines, 10)
}

// sentencesByState returns a line for each state among the phases: "With kubelet on: A pod has the condition."
func (r *analysis) sentencesByState(opening string, phases []summary.CasePhase) []string {
	var lines []string
	for _, inState := range summary.ByState(r.Scenario, phases) {
		if sentences := summary.Sentences(inState...); len(sentences) > 0 {
			lines = append(lines, opening+" "+summary.States(r.Scenario, inState[0].Phase())+": "+strings.Join(sentences, " "))
		}
	}
	return textutil.AtMost(lines, 8)
}

// gainedOnEnabling names the fields that appeared in stored objects when the gate
// first went on, while their check's steps changed no object. A field may also
// just be late, so it counts only if turning the gate off removes it or makes it a
// leftover, and never adds it.
func (r *analysis) gainedOnEnabling() []string {
	var gained []string
	gated, regardless := map[string]bool{}, map[string]bool{}
	for _, at := range r.after(enabled | disabled) {
		transitions, writes := transitionsInto(at), checksThatWrite(at.Phase())
		for _, l := range at.Phase().Leftovers {
			gated[summary.FieldOf(l.Object, l.Path)] = true
		}
		for _, change := range at.Phase().Changes {
			field := summary.FieldOf(change.Object, change.Path)
			switch {
			case change.Path == "":
			case transitions == disabled:
				gated[field] = gated[field] || change.After == ""
				regardless[field] = regardless[field] || change.Before == ""
			case transitions == enabled && change.Before == "" && !writes[change.Check] && allGatesAre(&at.Phases[0], false):
				gained = append(gained, field)
			}
		}
	}
	return slices.DeleteFunc(lo.Uniq(gained), func(field string) bool { return !gated[field] || regardless[field] })
}

// checksThatWrite says which checks ran a step that could have changed a stored object.
func checksThatWrite(p *report.Phase) map[string]bool {
	writes := map[string]bool{}
	for _, result := range p.Results {
		writes[result.Check] = writes[result.Check] || slices.ContainsFunc(result.Steps, func(s report.Step) bool {
			return !slices.Contains([]string{"expect", "hold", "use", "create"}, s.Verb)
		})
	}
	return writes
}

// withMethod adds how an answer was tested, and a command: that of the first failure, or else of the simplest case.
func (r *analysis) withMethod(a ScenarioAnswer, phases []summary.CasePhase, method string, failures ...*failure) ScenarioAnswer {
	if len(phases) == 0 {
		return a
	}
	a.Method = fmt.Sprintf("Tested by %s, in %s of the scenario %s, on Kubernetes %s.", method, textutil.Count(len(casesOf(phases)), "case"), r.Name, r.Kubernetes)
	switch a.Command = simplest(phases)[0].Again; {
	case a.Command == "":
	case len(failures) > 0 && failures[0].Case.Again != "":
		a.Method += " The command below runs a case that shows the first failure."
		a.Command = failures[0].Case.Again
	default:
		a.Method += " The command below runs one of them."
	}
	return a
}
