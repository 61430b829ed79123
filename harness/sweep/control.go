package sweep

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/matrix"
)

// This file keeps a gate from being blamed for what a plain restart does too.

// control is a case that restarts the components where a gate's case flips them. It changes no gate.
type control struct {
	// result is nil until it has run.
	result  *report.Case
	waiting []func(report.Case)
}

// afterControl calls then with the result of a case's control, which runs only once.
func (r *run) afterControl(c matrix.Case, then func(report.Case)) {
	known, started := r.controls[c.ID]
	switch {
	case !started:
		known = &control{waiting: []func(report.Case){then}}
		r.controls[c.ID] = known
		r.queue([]flip{{[]*checks.Gate{checks.Control(r.Release)}, c, func(_ *checks.Gate, result report.Case) {
			known.result = &result
			for _, call := range known.waiting {
				call(result)
			}
		}}})
	case known.result == nil:
		known.waiting = append(known.waiting, then)
	default:
		then(*known.result)
	}
}

// needsControl reports whether a flip has a failure that is in no gate's own check.
func (f flip) needsControl(c report.Case) bool {
	return f.gates[0].Name != checks.ControlName && slices.ContainsFunc(troubles(c), func(r report.Result) bool {
		return r.Verdict == report.Fail && !slices.ContainsFunc(f.gates, func(p *checks.Gate) bool { return p.Owns(r.Check) })
	})
}

// finishBeside is finish for a flip whose control has run. A failure that the control has too is
// traced to no gate. It is an error of each, since it may hide what the gate does.
func (f flip) finishBeside(control, c report.Case, crowded bool) []flip {
	ofControl := func(r report.Result) bool { return r.Verdict == report.Fail && cameAgain(r, failures(control)) }
	if !slices.ContainsFunc(troubles(c), ofControl) {
		return f.finish(c, crowded)
	}
	settle := f.settle
	f.settle = func(p *checks.Gate, own report.Case) {
		settle(p, withErrors(own, c, ofControl, " (also with no gate changed)", "it also fails when the components only restart ("+control.Logs+"), so the gate cannot be judged"))
	}
	rest := c
	rest.Phases = slices.Clone(c.Phases)
	for i := range rest.Phases {
		rest.Phases[i].Results = slices.DeleteFunc(slices.Clone(rest.Phases[i].Results), ofControl)
	}
	if len(troubles(rest)) > 0 {
		return f.finish(rest, crowded)
	}
	for _, p := range f.gates {
		f.settle(p, caseOfGate(rest, p, f.gates))
	}
	return nil
}
