package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// nothingSeen is why a gate without evidence is a skip.
func nothingSeen(gate string) string {
	const reason = "starts in both states; nothing was seen to change"
	if strings.Contains(gate, "Windows") {
		return reason + ", and by its name it is for Windows nodes, which this host cannot run"
	}
	return reason
}

// withFieldsNotRun adds to a case that what the gate does to a running pod with these fields was not judged.
func withFieldsNotRun(c report.Case, fields []string) report.Case {
	const most = 3
	named := strings.Join(fields[:min(len(fields), most)], ", ")
	if len(fields) > most {
		named += fmt.Sprintf(" and %d more", len(fields)-most)
	}
	c.Phases = slices.Clone(c.Phases)
	c.Phases[0].Results = append(slices.Clone(c.Phases[0].Results), report.Result{
		Invariant: scenarios.WorkloadsUndisturbed, Verdict: report.Skip, Cause: "no pod ran with",
		Message: "no pod ran with " + named + ": none was found that is safe to run and becomes Ready",
	})
	return c
}

// gateReport returns a gate's scenario in the report. unfinished explains the cases that have no result.
func (r *run) gateReport(g *survey.Gate, bundled []*scenarios.Scenario, unfinished report.Result) report.Scenario {
	s := report.Scenario{
		Name: g.Name, Title: "A sweep of " + g.Name, Gates: []string{g.Name}, Kubernetes: r.Version, Provider: r.options.Provider.Name(),
		Reason: g.Unusable, Evidence: slices.Clone(g.Evidence),
		Axes:  schedule.NewScenario(r.outline, r.Version, r.options.Provider.Name()).Axes,
		Sweep: &report.Sweep{Stage: g.Stage, Default: g.Default},
	}
	if g.Untraced != "" {
		s.Notes = append(s.Notes, fmt.Sprintf("The answer to %s changes with a gate that was not traced, and it may be this one. Sweep it alone to be sure.", g.Untraced))
	}
	if i := slices.IndexFunc(bundled, func(b *scenarios.Scenario) bool { return slices.Contains(b.Gates, g.Name) }); i >= 0 {
		s.Sweep.Bundled = bundled[i].Name
	}
	for _, wanted := range r.outline.Cases {
		c, ok := r.cases[g.Name][wanted.ID]
		// With --case, one that the gate lacks may be all that is left, and a gate must have a case.
		if !r.has(g.Name, wanted) {
			if len(s.Cases) > 0 {
				continue
			} else if r.checks[g.Name] != nil {
				c, ok = r.notRun(wanted, report.Skip, "no check applies to this case"), true
			}
		} else if ok && isE2E(c.Sequences) {
			addE2E(&s, c)
		}
		if g.Unusable != "" {
			c = r.notRun(wanted, report.Skip, g.Unusable)
		} else if !ok {
			c = r.notRun(wanted, unfinished.Verdict, unfinished.Message)
		}
		s.Cases = append(s.Cases, c)
	}
	s.Evidence = firstOfEachKind(s.Evidence)
	if !slices.ContainsFunc(s.Cases, func(c report.Case) bool { return c.Verdict != report.Skip }) {
		s.Reason = cmp.Or(s.Reason, s.Cases[0].Reason)
	}
	if r.checks[g.Name] != nil {
		r.addFindings(&s, findings(&s, r.checks[g.Name], bundled))
		r.addFlipped(&s, g)
	}
	return s
}

// addFlipped adds what only a gate that was flipped has: its scenario, and the gates that are set with it.
func (r *run) addFlipped(s *report.Scenario, g *survey.Gate) {
	p := r.checks[g.Name]
	if s.Sweep.Witnessed = p.Witnessed; len(p.Enables) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("It needs these gates, which stay on: %s.", strings.Join(p.Enables, ", ")))
	}
	if len(p.Dependents) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("These gates depend on it, and are turned off with it: %s.", strings.Join(p.Dependents, ", ")))
	}
	if !p.Witnessed {
		if !slices.ContainsFunc(s.Cases, func(c report.Case) bool { return len(troubles(c)) > 0 && c.Logs != "" && !isE2E(c.Sequences) }) {
			return
		}
		r.save(p)
	}
	s.Sweep.Saved = r.saved(g.Name, r.Version)
	s.File = r.out().Path(s.Sweep.Saved)
	for i := range s.Cases {
		c := &s.Cases[i]
		if r.options.Again != nil && !isE2E(c.Sequences) {
			c.Again = r.options.Again(&scenarios.Scenario{Name: g.Name, Pos: scenarios.Pos{File: s.File}}, r.asked, c.ID)
		}
	}
}

// notRun returns a case that has one verdict for all of its phases.
func (r *run) notRun(c matrix.Case, verdict report.Verdict, reason string) report.Case {
	return judge.NotRun(plan.NewJob(r.outline, r.Version), c, verdict, reason)
}

// firstOfEachKind keeps the first few pieces of evidence of each kind. A gate on an address has hundreds.
func firstOfEachKind(all []report.Evidence) []report.Evidence {
	const most = 12
	var kept []report.Evidence
	counts := map[string]int{}
	for _, e := range all {
		if !slices.Contains(kept, e) && counts[e.Kind] < most {
			kept = append(kept, e)
			counts[e.Kind]++
		}
	}
	return kept
}
