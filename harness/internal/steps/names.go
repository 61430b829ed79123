package steps

import (
	"context"
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/spelling"
	"github.com/gatematrix/gatematrix/harness/report"
)

// names follows the fields, metrics and conditions that the check asks for.
func (r *Runner) names() *spelling.Check {
	if r.spelling == nil {
		r.spelling = spelling.NewCheck(r.env.Scenario, r.check)
	}
	return r.spelling
}

// JudgeNames ends a phase. It returns the phase's results, with an error for each step that has asked for
// a name which does not exist. Such a step says nothing about Kubernetes, so its failure becomes that error too.
//
// A later phase may still show a name. So a step that held is judged in the last phase, and
// so is every step if the case changes releases.
func (r *Runner) JudgeNames(ctx context.Context, results []Result, changesReleases bool) []Result {
	names := r.names()
	if metrics := r.sources["metric"]; metrics != nil && names.AwaitsMetrics() {
		_ = metrics.read(ctx) // The steps have judged whether the metrics can be read.
	}
	if err := names.LookUpFields(ctx, r.env.Servers); err != nil {
		return append(results, Result{Result: report.Result{Check: r.check.Name, Verdict: report.Error, Line: r.check.Pos.Line, Message: err.Error()}})
	}
	if changesReleases && !r.vars.Last {
		return results
	}
	for _, fault := range names.Faults() {
		step := fault.Step
		at := slices.IndexFunc(results, func(result Result) bool { return result.Verdict == report.Fail && result.Line == step.Pos.Line })
		if at < 0 && !r.vars.Last {
			continue
		}
		shown := []report.Step{{Line: step.Pos.Line, Text: step.Text, Verb: string(step.Verb), Object: step.Object}}
		if at >= 0 {
			shown = results[at].Steps
			results = slices.Delete(results, at, at+1)
		}
		result := Result{Result: report.Result{Check: r.check.Name, Steps: shown}}
		r.conclude(&result, fault)
		results = append(results, result)
	}
	return results
}
