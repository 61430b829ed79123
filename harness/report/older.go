package report

import (
	"slices"
	"strings"
)

// forRenderers returns the copy of r from which all but report.json is made.
//
// A report that lists no invariants was written before results had typed fields,
// and has those facts only in the wording of its messages. That wording is fixed
// for good, and this file alone knows it.
func (r *Report) forRenderers() *Report {
	out := r.stored()
	if len(out.Invariants) > 0 {
		return out
	}
	for i := range out.Scenarios {
		out.Scenarios[i].eachPhase(func(_ *Case, _ int, p *Phase) {
			for k := range p.Results {
				p.Results[k].fillFromWording()
			}
			p.Leftovers = slices.Clone(p.Leftovers)
			for k := range p.Leftovers {
				l := &p.Leftovers[k]
				l.Stuck = l.Stuck || strings.HasPrefix(l.Command, "# no patch clears it")
			}
		})
	}
	return out
}

func (r *Result) fillFromWording() {
	r.Steps = slices.Clone(r.Steps)
	for i := range r.Steps {
		if step := &r.Steps[i]; step.Verb == "" {
			step.Verb, _, _ = strings.Cut(step.Text, ":")
		}
	}
	r.Stale = r.Stale || strings.HasPrefix(r.Message, "a known entry expects a failure like")
	if step := r.failedStep(); step != nil && r.Detail == "" {
		r.Detail = strings.TrimLeft(strings.TrimPrefix(r.Message, step.Text), ": \n")
	}
	if r.Cause == "" && r.Message != "" {
		// One message held the breaches of all of a check's objects.
		causes := strings.Split(particulars.ReplaceAllString(r.Message, "*"), "; ")
		slices.Sort(causes)
		r.Cause = strings.Join(slices.DeleteFunc(slices.Compact(causes), func(cause string) bool { return cause == "and * more" }), "; ")
	}
}
