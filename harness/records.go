package harness

import (
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/archive"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Judge applies the invariants and the scenarios' known entries to the records that a run has saved in a folder.
func Judge(all []*scenarios.Scenario, dir string) (*report.Report, error) {
	result := schedule.NewReport()
	err := archive.Each(dir, func(saved judge.Saved) error {
		i := slices.IndexFunc(all, func(s *scenarios.Scenario) bool { return s.Name == saved.Scenario })
		if i < 0 {
			return fmt.Errorf("these are records of the scenario %s, which was not given", saved.Scenario)
		}
		judged, err := saved.Again(all[i])
		at := slices.IndexFunc(result.Scenarios, func(s report.Scenario) bool { return s.Name == saved.Scenario && s.Kubernetes == saved.Release })
		if at < 0 {
			at, result.Scenarios = len(result.Scenarios), append(result.Scenarios, schedule.NewScenario(all[i], saved.Release, "records"))
			result.Scenarios[at].NotInRelease = saved.LacksGate
		}
		result.Scenarios[at].Cases = append(result.Scenarios[at].Cases, judged)
		return err
	})
	if err != nil {
		return nil, plan.Usagef("%v", err)
	} else if len(result.Scenarios) == 0 {
		return nil, plan.Usagef("%s holds no records: make them with `gatematrix run --records`", dir)
	}
	result.Summarize()
	return result, nil
}
