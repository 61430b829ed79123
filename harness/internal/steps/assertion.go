package steps

import (
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// noteAssertion tells the record which objects a step has asserted something about.
func (r *Runner) noteAssertion(step *scenarios.Step, shown *report.Step) {
	reads := func(variable string) bool {
		return step.Expr != nil && step.Expr.Reads(variable) || step.Until != nil && step.Until.Reads(variable)
	}
	// A create that was refused has left self as it was.
	answered := step.Rejected != nil && (step.Verb != scenarios.Create || shown.Refusal == "")
	if reads("self") || reads("warnings") || answered {
		r.scope.Assert(r.vars.Self)
	}
	for name, saved := range r.vars.Saved {
		if step.Expr != nil && step.Expr.ReadsSaved(name) || step.Until != nil && step.Until.ReadsSaved(name) {
			r.scope.Assert(saved)
		}
	}
}
