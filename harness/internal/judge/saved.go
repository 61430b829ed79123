package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Saved is all that is needed to judge a case again, apart from its scenario.
type Saved struct {
	Scenario, Release, Emulated string
	LacksGate                   bool
	// Case is as the run reported it, without the results.
	Case report.Case
	// Doubt says why the run took the case's failures for errors.
	Doubt  string
	Phases []Inputs
}

// Inputs is what the judge was given of one phase.
type Inputs struct {
	// Results are those that do not come from a record, such as an interruption.
	Results []report.Result
	Checks  []Check
	// Cluster is nil if the phase did not count.
	Cluster *record.Phase
}

// Save returns the inputs of a concluded case. A record leaves out the one before it, unless the case lacks that one.
func (c *Case) Save() Saved {
	saved := Saved{Scenario: c.Job.Scenario.Name, Release: c.Job.Release, Emulated: c.Job.Emulated, LacksGate: c.Job.LacksGate, Case: c.Result, Doubt: c.doubt}
	saved.Case.Again, saved.Case.Logs, saved.Case.Phases = "", "", slices.Clone(c.Result.Phases)
	for i, p := range c.phases {
		saved.Case.Phases[i].Results, saved.Case.Phases[i].Log = nil, nil
		in := p.Inputs
		if in.Checks = slices.Clone(in.Checks); i > 0 {
			in.Cluster = withPrevious(in.Cluster, nil)
			for k := range in.Checks {
				in.Checks[k].Record = withPrevious(in.Checks[k].Record, nil)
			}
		}
		saved.Phases = append(saved.Phases, in)
	}
	return saved
}

func withPrevious(p, previous *record.Phase) *record.Phase {
	if p == nil {
		return nil
	}
	copied := *p
	copied.Previous = previous
	return &copied
}

// Again judges a saved case with today's invariants, and with the scenario's known entries.
func (saved Saved) Again(s *scenarios.Scenario) (report.Case, error) {
	at := slices.IndexFunc(s.Cases, func(c matrix.Case) bool { return c.ID == saved.Case.ID })
	if at < 0 || len(s.Cases[at].Phases) != len(saved.Phases) || len(saved.Case.Phases) != len(saved.Phases) {
		return report.Case{}, fmt.Errorf("%s has no case %s of %d phases", s.Name, saved.Case.ID, len(saved.Phases))
	}
	job := plan.NewJob(s, saved.Release)
	job.Emulated, job.LacksGate = saved.Emulated, saved.LacksGate
	c := NewCase(job, s.Cases[at])
	c.Result = saved.Case
	// latest holds the last record of each check, and under "" that of the cluster.
	latest := map[string]*record.Phase{}
	link := func(check string, p *record.Phase) *record.Phase {
		if p != nil {
			latest[check] = withPrevious(p, cmp.Or(p.Previous, latest[check]))
			return latest[check]
		}
		return nil
	}
	for i, in := range saved.Phases {
		for _, result := range in.Results {
			c.Add(i, result)
		}
		checks := slices.Clone(in.Checks)
		for k := range checks {
			checks[k].Record = link(checks[k].Name, checks[k].Record)
		}
		if cluster := link("", in.Cluster); cluster != nil {
			c.AddPhase(i, checks, cluster, invariants.Judge(cluster))
		}
	}
	if c.Conclude(); saved.Doubt != "" {
		c.Doubt(saved.Doubt)
	}
	c.Result.Seconds = saved.Case.Seconds
	return c.Result, nil
}
