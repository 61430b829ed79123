package report

import (
	"fmt"
	"strings"
)

// Summarize sets each scenario's verdict from its cases, and each write rate's baseline.
func (r *Report) Summarize() {
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		s.Verdict = s.worst()
		baseline := s.baseline()
		for _, c := range s.Cases {
			if c.WriteRate != nil {
				c.WriteRate.Baseline = baseline
			}
		}
	}
}

// ExitCode returns 130 for an interrupted run, 1 if a case failed (or, when
// strict, is known to fail), 3 if one erred, and otherwise 0.
func (r *Report) ExitCode(strict bool) int {
	t := r.tally()
	switch {
	case r.Interrupted:
		return 130
	case t[Fail] > 0, strict && t[Known] > 0:
		return 1
	case t[Error] > 0:
		return 3
	}
	return 0
}

func (s *Scenario) worst() Verdict {
	worst := Skip
	for i := range s.Cases {
		worst = Worst(worst, s.Cases[i].Verdict)
	}
	if worst == Pass && s.NotInRelease {
		return Skip
	}
	return worst
}

func (s *Scenario) baseline() *float64 {
	for i := range s.Cases {
		if c := &s.Cases[i]; c.allOff() && c.WriteRate != nil && c.WriteRate.Objects > 0 {
			return new(c.WriteRate.PerObject)
		}
	}
	return nil
}

func (c *Case) allOff() bool {
	for part := range strings.SplitSeq(c.ID, ",") {
		if !strings.HasSuffix(part, "=off") {
			return false
		}
	}
	return true
}

// shown is the verdict that a reader sees. The case that runs without the gate
// says nothing about the feature, so it is never shown as passed.
func (s *Scenario) shown(c *Case) Verdict {
	if s.NotInRelease && c.Verdict == Pass {
		return Skip
	}
	return Worst(Skip, c.Verdict)
}

// why explains a case's skip or error, where there is one reason for all of it.
func (s *Scenario) why(c *Case) string {
	switch {
	case s.shown(c) == Skip && c.Verdict == Pass:
		return notInRelease + ": the checks held with the gate absent"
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
func (t tally) String() string {
	total := 0
	var parts []string
	for _, verdict := range byUrgency() {
		if n := t[verdict]; n > 0 {
			total += n
			parts = append(parts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	if total == 0 {
		return "no cases"
	}
	return count(total, "case") + ": " + strings.Join(parts, ", ")
}

// caveats says why the report may not be the whole story.
func (r *Report) caveats() []string {
	var caveats []string
	if r.Interrupted {
		caveats = append(caveats, "The run was interrupted: cases that did not finish are errors.")
	}
	if r.Shard != nil && r.Shard.Count > 1 {
		caveats = append(caveats, fmt.Sprintf("This is shard %d of %d (counted from 0), and holds only its own cases.", r.Shard.Index, r.Shard.Count))
	}
	return caveats
}
