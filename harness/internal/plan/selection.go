package plan

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// NoteSelection gives each job its Selection. given are the scenarios before any check or case was left out.
func (p *Plan) NoteSelection(given []*scenarios.Scenario) {
	whole, planned := map[string]*scenarios.Scenario{}, map[string]bool{}
	for _, s := range given {
		whole[s.Name] = s
	}
	for _, j := range p.Jobs {
		planned[j.Scenario.Name] = true
	}
	dropped := slices.DeleteFunc(slices.Clone(given), func(s *scenarios.Scenario) bool { return planned[s.Name] })
	for _, j := range p.Jobs {
		s := whole[j.Scenario.Name]
		j.Selection = &report.Selection{ScenarioCases: len(s.Cases)}
		kept := map[string]bool{}
		for _, check := range j.Scenario.Checks {
			kept[check.Name] = true
		}
		for _, check := range s.Checks {
			if !kept[check.Name] {
				j.Selection.ChecksLeftOut = append(j.Selection.ChecksLeftOut, check.Name)
			}
		}
		for _, other := range dropped {
			if sameFeature(s, other) {
				j.Selection.ScenariosLeftOut = append(j.Selection.ScenariosLeftOut, other.Name)
			}
		}
	}
}

func sameFeature(a, b *scenarios.Scenario) bool {
	return a.KEP > 0 && a.KEP == b.KEP || slices.ContainsFunc(a.Gates, func(gate string) bool { return slices.Contains(b.Gates, gate) })
}

// HasOtherSettings reports whether the scenario gives the components settings besides its gates.
func (j *Job) HasOtherSettings() bool {
	return slices.ContainsFunc([]scenarios.Settings{j.Scenario.Cluster, j.Scenario.WhileOn}, func(s scenarios.Settings) bool {
		return len(s.Gates)+len(s.RuntimeConfig)+len(s.Flags)+len(s.KubeletConfig) > 0
	})
}
