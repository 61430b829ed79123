package report

import (
	"encoding/json"
	"io"

	"github.com/samber/lo"
)

// WriteJSON writes r as report.json.
func WriteJSON(w io.Writer, r *Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	return encoder.Encode(r.Normalized())
}

// Normalized returns a copy that the schema accepts: it has no null, and a verdict that was never set is an error.
func (r *Report) Normalized() *Report {
	out := *r
	out.FormatVersion = FormatVersion
	out.Scenarios = changedCopy(r.Scenarios, func(s *Scenario) {
		s.Verdict = s.WorstVerdict()
		s.Axes = changedCopy(s.Axes, func(axis *Axis) { axis.Sequences = lo.CoalesceSliceOrEmpty(axis.Sequences) })
		s.Cases = changedCopy(s.Cases, func(c *Case) {
			c.Verdict = Worst(Skip, c.Verdict)
			c.Phases = changedCopy(c.Phases, (*Phase).normalize)
		})
	})
	return &out
}

func (p *Phase) normalize() {
	p.Gates = lo.CoalesceMapOrEmpty(p.Gates)
	p.Results = changedCopy(p.Results, func(r *Result) {
		r.Verdict = Worst(Skip, r.Verdict)
		r.Steps = changedCopy(r.Steps, func(s *Step) { s.Verdict = Worst(Skip, s.Verdict) })
	})
}

// changedCopy copies a list, and changes each item of the copy. It never returns nil.
func changedCopy[T any](list []T, change func(*T)) []T {
	list = append([]T{}, list...)
	for i := range list {
		change(&list[i])
	}
	return list
}
