package report

import (
	"cmp"
	"fmt"
	"strings"
)

// Summarize sets each scenario's verdict from its cases, and what each write rate is compared by.
func (r *Report) Summarize() {
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		s.Verdict = s.worst()
		baseline, idleBaseline := s.baselines()
		for _, c := range s.Cases {
			if rate := c.WriteRate; rate != nil {
				rate.Baseline, rate.Idle, rate.IdleBaseline = baseline, idleRate(c.Phases...), idleBaseline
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
	t := r.tally()
	switch {
	case r.Interrupted:
		return 130
	case r.countCases((*Case).fails) > 0, strict && (t[Known] > 0 || r.warnings() > 0):
		return 1
	case t[Error] > 0:
		return 3
	case r.countCases(func(c *Case) bool { return c.Verdict != Skip }) == 0 && !r.isPart():
		return 2
	}
	return 0
}

// isPart reports whether other shards hold the rest of the run.
func (r *Report) isPart() bool { return r.Shard != nil && r.Shard.Count > 1 }

func (r *Report) warnings() int {
	n := 0
	for i := range r.Scenarios {
		n += len(r.Scenarios[i].Warnings)
	}
	return n
}

func (r *Report) countCases(counts func(*Case) bool) int {
	n := 0
	for i := range r.Scenarios {
		for j := range r.Scenarios[i].Cases {
			if counts(&r.Scenarios[i].Cases[j]) {
				n++
			}
		}
	}
	return n
}

func (c *Case) has(wanted func(*Result) bool) bool {
	for i := range c.Phases {
		for j := range c.Phases[i].Results {
			if wanted(&c.Phases[i].Results[j]) {
				return true
			}
		}
	}
	return false
}

// fails also holds for a case that has the verdict error because something else in it could not be told.
func (c *Case) fails() bool {
	return c.Verdict == Fail || c.Verdict == Error && c.has(func(r *Result) bool { return r.Verdict == Fail })
}

// headline is the run's verdict. As in the exit code, a failure outranks an error.
func (r *Report) headline() Verdict {
	t := r.tally()
	t[Fail] = r.countCases((*Case).fails)
	if r.Interrupted {
		t[Error]++
	}
	for _, verdict := range byUrgency() {
		if t[verdict] > 0 {
			return verdict
		}
	}
	return Skip
}

func (s *Scenario) worst() Verdict {
	worst := Skip
	for i := range s.Cases {
		worst = Worst(worst, s.shown(&s.Cases[i]))
	}
	return worst
}

// urgent is worst, except that a failure outranks an error.
func (s *Scenario) urgent() Verdict {
	for i := range s.Cases {
		if s.Cases[i].fails() {
			return Fail
		}
	}
	return s.worst()
}

// shown is the verdict that a reader sees. A case that runs without the gate, or
// with one that a sweep saw do nothing, says nothing about the feature, so it is
// never shown as passed.
func (s *Scenario) shown(c *Case) Verdict {
	if c.Verdict == Pass && (s.NotInRelease || s.Sweep != nil && s.saw() == sawNothing) {
		return Skip
	}
	return Worst(Skip, c.Verdict)
}

// eachPhase visits the phases of every case, in order.
func (s *Scenario) eachPhase(visit func(c *Case, i int, p *Phase)) {
	for i := range s.Cases {
		for j := range s.Cases[i].Phases {
			visit(&s.Cases[i], j, &s.Cases[i].Phases[j])
		}
	}
}

// why explains a case's skip or error, where there is one reason for all of it.
func (s *Scenario) why(c *Case) string {
	switch {
	case s.NotInRelease && c.Verdict == Pass:
		return notInRelease + ": the checks held with the gate absent"
	case s.shown(c) == Skip && c.Verdict == Pass:
		return cmp.Or(s.Reason, "nothing was seen to change")
	case c.Reason != "" || c.Verdict != Skip:
		return c.Reason
	}
	for _, p := range c.Phases {
		for _, result := range p.Results {
			if result.Verdict == Skip && result.Message != "" {
				return result.Message
			}
		}
	}
	return s.Reason
}

const notInRelease = "not in this release"

// status is the scenario's verdict in words.
func (s *Scenario) status() string {
	worst := s.worst()
	if s.NotInRelease && (worst == Skip || worst == Known) {
		return notInRelease
	}
	return string(worst)
}

// tally counts cases by the verdict that is shown.
type tally map[Verdict]int

func (s *Scenario) tally() tally {
	t := tally{}
	for i := range s.Cases {
		t[s.shown(&s.Cases[i])]++
	}
	return t
}

func (r *Report) tally() tally {
	t := tally{}
	for i := range r.Scenarios {
		for verdict, n := range r.Scenarios[i].tally() {
			t[verdict] += n
		}
	}
	return t
}

// byUrgency lists the verdicts in the order in which a reader wants them.
func byUrgency() []Verdict { return []Verdict{Fail, Error, Known, Pass, Skip} }

// String reads "25 cases: 1 fail, 24 pass".
func (t tally) String() string { return t.words("case") }

func (t tally) words(noun string) string {
	total := 0
	var parts []string
	for _, verdict := range byUrgency() {
		if n := t[verdict]; n > 0 {
			total += n
			parts = append(parts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	if total == 0 {
		return "no " + noun + "s"
	}
	return count(total, noun) + ": " + strings.Join(parts, ", ")
}

// totals counts a sweep's gates, and any other run's cases.
func (r *Report) totals() string {
	if r.isSweep() {
		return gateTally(r.gateRows()).words("gate")
	}
	return r.tally().String()
}

// caveats says why the report may not be the whole story.
func (r *Report) caveats() []string {
	var caveats []string
	if r.Interrupted {
		caveats = append(caveats, "The run was interrupted: cases that did not finish are errors.")
	}
	if r.isPart() {
		caveats = append(caveats, fmt.Sprintf("This is shard %d of %d (counted from 0), and holds only its own cases.", r.Shard.Index, r.Shard.Count))
	}
	if n := r.countCases(func(c *Case) bool { return c.Verdict == Error && c.fails() }); n > 0 {
		caveats = append(caveats, fmt.Sprintf("Something failed in %s whose verdict is error, and that fails the run.", count(n, "case")))
	}
	if n := r.countCases(func(c *Case) bool { return c.has((*Result).notJudged) }); n > 0 {
		caveats = append(caveats, fmt.Sprintf("Something was not judged in %s: the verdicts say nothing about it.", count(n, "case")))
	}
	if n := r.warnings(); n > 0 {
		caveats = append(caveats, count(n, "warning")+": with --strict, a warning fails the run.")
	}
	return caveats
}
