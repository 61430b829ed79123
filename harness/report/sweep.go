package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (r *Report) isSweep() bool {
	return slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Sweep != nil })
}

// How much a sweep saw of a gate.
const (
	sawWitness = "witness"
	sawOther   = "other evidence"
	sawNothing = "none"
)

func (s *Scenario) saw() string {
	switch {
	case s.Sweep != nil && s.Sweep.Witnessed:
		return sawWitness
	case len(s.Evidence) > 0:
		return sawOther
	}
	return sawNothing
}

// swept reports whether the report holds anything about the gate. A shard may list other shards' gates too.
func (s *Scenario) swept() bool {
	return len(s.Cases) > 0 || s.Reason != "" || s.saw() != sawNothing
}

// gateRow is a line of a sweep's table.
type gateRow struct {
	Gate, Stage, Default, Saw, Bundled string
	// Changed is the start of the evidence, or else why there is none.
	Changed string
	Verdict Verdict

	scenario *Scenario
}

var gateColumns = []string{"Gate", "Stage", "Default", "Evidence", "What it changed", "Verdict", "Bundled scenario"}

// gateRows returns a sweep's table, the most urgent gates first. Any other run has none.
func (r *Report) gateRows() []gateRow {
	if !r.isSweep() {
		return nil
	}
	manyReleases := slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Kubernetes != r.Scenarios[0].Kubernetes })
	var rows []gateRow
	for _, s := range r.urgentFirst() {
		if r.Shard != nil && !s.swept() {
			continue
		}
		sweep := cmp.Or(s.Sweep, &Sweep{})
		row := gateRow{
			Gate: cmp.Or(strings.Join(s.Gates, ", "), s.Name), Stage: strings.ToLower(sweep.Stage), Default: onOff(sweep.Default),
			Saw: s.saw(), Bundled: sweep.Bundled, Changed: s.changed(), Verdict: s.urgent(), scenario: s,
		}
		if manyReleases {
			row.Gate += " on " + s.Kubernetes
		}
		rows = append(rows, row)
	}
	return rows
}

// changed names the first evidence of each kind: "field: Job spec.managedBy (and 2 more); api: x/v1".
func (s *Scenario) changed() string {
	var first []Evidence
	ofKind := map[string]int{}
	for _, e := range s.Evidence {
		if ofKind[e.Kind]++; ofKind[e.Kind] == 1 {
			first = append(first, e)
		}
	}
	var parts []string
	for _, e := range first {
		part := e.Kind + ": " + shorten(e.Detail, 120)
		if more := ofKind[e.Kind] - 1; more > 0 {
			part += fmt.Sprintf(" (and %d more)", more)
		}
		parts = append(parts, part)
	}
	if len(parts) > 0 || s.Reason != "" {
		return cmp.Or(strings.Join(parts, "; "), s.Reason)
	}
	return some(s.skips(), 1)
}

// coverage reads "130 gates: 45 with a witness, 20 with other evidence only, 65 with none."
func coverage(rows []gateRow) string {
	saw := map[string]int{}
	for _, row := range rows {
		saw[row.Saw]++
	}
	return fmt.Sprintf("%s: %d with a witness, %d with other evidence only, %d with none.",
		count(len(rows), "gate"), saw[sawWitness], saw[sawOther], saw[sawNothing])
}

func gateTally(rows []gateRow) tally {
	t := tally{}
	for _, row := range rows {
		t[row.Verdict]++
	}
	return t
}

// findings returns what a sweep cut its failures down to.
func (s *Scenario) findings() []Finding {
	if s.Sweep == nil {
		return nil
	}
	return s.Sweep.Findings
}

// faults returns the gate's errors if they are all that went wrong, and none is
// about a check or an invariant. One such fault, or Ctrl-C, ends many gates alike.
func (row gateRow) faults() []problem {
	problems := row.scenario.allProblems(Fail, Error, Known)
	if slices.ContainsFunc(problems, func(p problem) bool { return p.Verdict != Error || p.subject() != "" }) {
		return nil
	}
	return problems
}

// troubled reports whether a gate needs a section of its own.
func (row gateRow) troubled() bool {
	return row.Verdict != Pass && row.Verdict != Skip && row.faults() == nil || len(row.scenario.findings()) > 0
}

// sweptNotes returns the faults, the warnings and what was not judged, of the gates that get no section.
func sweptNotes(rows []gateRow) []note {
	var faults []problem
	var errs, notes []note
	for _, row := range rows {
		if row.troubled() {
			continue
		}
		faults = append(faults, row.faults()...)
		for _, warning := range row.scenario.Warnings {
			notes = append(notes, note{"warning", row.Gate + ": " + warning})
		}
		if unjudged := row.scenario.allUnjudged(); len(unjudged) > 0 {
			notes = append(notes, note{"not judged", row.Gate + ": " + some(unjudged, 1)})
		}
	}
	for _, g := range groupBy(faults, byCause) {
		var gates []string
		for _, p := range g.places {
			gates = append(gates, p.scenario.Name)
		}
		errs = append(errs, note{"error", some(distinct(gates), 3) + ": " + g.Message})
	}
	return append(errs, notes...)
}
