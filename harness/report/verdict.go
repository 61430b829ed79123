package report

import (
	"slices"

	"github.com/samber/lo"
)

// Summarize sets each scenario's verdict from its cases, and what each write rate is compared by.
func (r *Report) Summarize() {
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		s.Verdict = s.WorstVerdict()
		baseline, idleBaseline := s.BaselineRates()
		for _, c := range s.Cases {
			if rate := c.WriteRate; rate != nil {
				rate.Baseline, rate.Idle, rate.IdleBaseline = baseline, IdleRate(c.Phases...), idleBaseline
			}
		}
	}
}

// ExitCode returns the first of these that applies:
//   - 130 for an interrupted run;
//   - 1 if something failed, also in a case that erred, or when strict, if there is a known failure or a warning;
//   - 3 if a case erred;
//   - 2 if every case was skipped, unless this is one shard of several;
//   - 0.
func (r *Report) ExitCode(strict bool) int {
	t := r.Counts()
	switch {
	case r.Interrupted:
		return 130
	case r.CountCases((*Case).Fails) > 0, strict && (t[Known] > 0 || r.CountWarnings() > 0):
		return 1
	case t[Error] > 0:
		return 3
	case r.CountCases(func(c *Case) bool { return c.Verdict != Skip }) == 0 && !r.Shard.IsOneOfSeveral():
		return 2
	}
	return 0
}

// CountWarnings counts the warnings of all scenarios.
func (r *Report) CountWarnings() int {
	return lo.SumBy(r.Scenarios, func(s Scenario) int { return len(s.Warnings) })
}

// CountCases counts the matching cases of all scenarios.
func (r *Report) CountCases(matches func(*Case) bool) int {
	return lo.SumBy(r.Scenarios, func(s Scenario) int { return lo.CountBy(lo.ToSlicePtr(s.Cases), matches) })
}

// HasResult reports whether any phase has a matching result.
func (c *Case) HasResult(matches func(Result) bool) bool {
	return slices.ContainsFunc(c.Phases, func(p Phase) bool { return slices.ContainsFunc(p.Results, matches) })
}

// Fails reports whether something failed in the case, even if its verdict is error for another reason.
func (c *Case) Fails() bool {
	return c.Verdict == Fail || c.Verdict == Error && c.HasResult(func(r Result) bool { return r.Verdict == Fail })
}

// WorstVerdict is the worst verdict that is shown for any case.
func (s *Scenario) WorstVerdict() Verdict {
	worst := Skip
	for i := range s.Cases {
		worst = Worst(worst, s.ShownVerdict(&s.Cases[i]))
	}
	return worst
}

// ShownVerdict is the verdict that a reader sees. A case that runs without the gate, or
// with one that a sweep saw do nothing, says nothing about the feature, so it is
// never shown as passed.
func (s *Scenario) ShownVerdict(c *Case) Verdict {
	if c.Verdict == Pass && (s.NotInRelease || s.Sweep != nil && s.EvidenceLevel() == EvidenceNone) {
		return Skip
	}
	return Worst(Skip, c.Verdict)
}

// Counts counts cases by the verdict that is shown.
type Counts map[Verdict]int

// Counts counts the scenario's cases.
func (s *Scenario) Counts() Counts {
	return lo.CountValuesBy(lo.ToSlicePtr(s.Cases), s.ShownVerdict)
}

// Counts counts the cases of all scenarios.
func (r *Report) Counts() Counts {
	t := Counts{}
	for i := range r.Scenarios {
		for verdict, n := range r.Scenarios[i].Counts() {
			t[verdict] += n
		}
	}
	return t
}
