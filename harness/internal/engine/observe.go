package engine

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Observation is harness.Observation, with the objects as the records hold them.
type Observation struct {
	Release string
	History []matrix.Phase
	Results []report.Result
	Objects record.Snapshot
}

// withOptionalCreates returns copies of the scenarios in which every create may be refused, as Options.Observe promises.
func withOptionalCreates(all []*scenarios.Scenario) []*scenarios.Scenario {
	copies := make([]*scenarios.Scenario, len(all))
	for i, s := range all {
		copied := *s
		copied.Checks = slices.Clone(s.Checks)
		for j := range copied.Checks {
			check := &copied.Checks[j]
			for _, list := range []*[]scenarios.Step{&check.Setup, &check.Each, &check.Finally} {
				*list = slices.Clone(*list)
				for k := range *list {
					(*list)[k].Optional = true
				}
			}
		}
		copies[i] = &copied
	}
	return copies
}

// observeCase reads a case's records out to Options.Observe.
func observeCase(c *judge.Case, observe func(Observation)) {
	for phase, records := range c.Records {
		o := Observation{Release: c.Job.Release, History: c.Phases[:phase+1], Results: c.Result.Phases[phase].Results}
		for _, p := range records {
			o.Objects = append(o.Objects, p.Objects...)
		}
		observe(o)
	}
}
