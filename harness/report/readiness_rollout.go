package report

import (
	"fmt"
	"slices"
	"strings"
)

// The invariants that a question asks about by name. Any other bears on the question of how a rollout fails.
const (
	workloadsUndisturbed = "workloads-undisturbed"
	workloadsRestart     = "workloads-restart"
	writesSettle         = "writes-settle"
	writesAccepted       = "writes-accepted"
)

func (r *review) rollout() answer {
	flips := r.after(enabled | disabled | reenabled | released)
	moments := slices.Concat(flips, r.where(func(m moment) bool { return m.at == 0 && m.phase().skewed() }))
	concluded := r.concluded(moments)
	if len(concluded) == 0 && len(r.findings) == 0 {
		return r.untold("no case got a result after a flip, or with components that disagree.", moments)
	}
	a := answer{Lead: "No failure was seen. ", grade: gradeGood}
	doubts := slices.Concat(r.reservations(moments), r.offTheAxes())
	if len(r.concluded(r.after(enabled|reenabled))) == 0 {
		doubts = append(doubts, "Not tested: turning the gate on in a running cluster.")
	}
	if len(r.concluded(r.after(disabled))) == 0 {
		doubts = append(doubts, "Not tested: turning the gate off in a running cluster.")
	}
	switch {
	case slices.ContainsFunc(r.seenIn(moments), func(f *finding) bool { return !f.withGateOff }):
		a = answer{Lead: "Yes, it can fail, as below. ", grade: gradeBad}
	case len(r.findings) > 0:
		a = answer{Lead: "Something failed, as below, but the run does not show that a rollout or a rollback causes it. ", grade: gradeBad}
	case len(doubts) > 0:
		a = answer{Lead: "No failure was seen, with the reservations below. ", grade: gradeMixed}
	}
	held := r.held(flips)
	a.Lead += r.workloads(held, flips)

	var own []*finding
	var elsewhere []string
	for _, f := range r.findings {
		if f.moves&(disabled|reenabled|released) != 0 {
			elsewhere = append(elsewhere, fmt.Sprintf("Broken after %s, as told under that question: %s", f.moves, sentence(f.title())))
		} else {
			own = append(own, f)
		}
	}
	midway := r.where(func(m moment) bool { return len(m.Phases) == 1 && m.phase().skewed() })
	a.Lines = slices.Concat(findingLines(own), atMost(distinct(elsewhere), 10), r.told("Mid-rollout, with", midway), doubts)
	if len(held) > 0 {
		a.Lines = append(a.Lines, "Held wherever judged after a change: "+strings.Join(held, ", ")+".")
	}
	var methods []string
	if len(r.concluded(r.after(enabled|disabled|reenabled))) > 0 {
		methods = append(methods, "flipping the gate")
	}
	if slices.ContainsFunc(concluded, func(m moment) bool { return m.phase().skewed() }) {
		methods = append(methods, "setting the gate differently in the components")
	}
	if len(r.concluded(r.after(released))) > 0 {
		methods = append(methods, "changing the release of components")
	}
	return r.tested(a, concluded, listed(methods)).showing(own)
}

// held names the invariants that held in some of the phases, and broke nowhere.
func (r *review) held(moments []moment) []string {
	var names []string
	for _, m := range moments {
		for _, result := range m.phase().Results {
			if result.Invariant != "" && result.Verdict == Pass {
				names = append(names, result.Invariant)
			}
		}
	}
	return slices.DeleteFunc(distinct(names), func(name string) bool { return r.broke(name) != nil })
}

// broke returns the first finding of any of the invariants.
func (r *review) broke(invariants ...string) *finding {
	if i := slices.IndexFunc(r.findings, func(f *finding) bool { return slices.Contains(invariants, f.Invariant) }); i >= 0 {
		return r.findings[i]
	}
	return nil
}

func (r *review) workloads(held []string, flips []moment) string {
	switch {
	case r.broke(workloadsUndisturbed, workloadsRestart) != nil:
		return "Running workloads were affected."
	case len(r.endedPods(flips)) > 0:
		return "Running workloads may be affected: pods ended or restarted after a change, as below."
	case slices.Contains(held, workloadsUndisturbed):
		return "Of the running containers that were judged, no change restarted or replaced one."
	}
	return "Its effect on running workloads was not tested."
}

func (r *review) metrics() answer {
	var signals, lines []string
	var moments []moment
	for _, signal := range [][2]string{
		{writesSettle, "writes that never stop (apiserver_request_total, by resource and subresource)"},
		{writesAccepted, "writes that the API server refuses (apiserver_request_total, by code)"},
	} {
		broken := r.where(func(m moment) bool {
			return slices.ContainsFunc(r.byPhase[m], func(f *finding) bool { return f.Invariant == signal[0] })
		})
		if len(broken) > 0 {
			signals, moments = append(signals, signal[1]), append(moments, broken...)
			lines = append(lines, fmt.Sprintf("The invariant %s broke in %s.", signal[0], count(len(casesOf(broken)), "case")))
		}
	}
	var exits, reading []string
	r.eachPhase(func(c *Case, i int, p *Phase) {
		for _, exit := range p.Exits {
			exits, moments = append(exits, fmt.Sprintf("%s with code %d", exit.Component, exit.Code)), append(moments, moment{c, i})
		}
		for _, result := range p.Results {
			if result.Verdict == Pass && slices.ContainsFunc(result.Steps, func(s Step) bool { return s.Verb == "metrics" }) {
				reading, moments = append(reading, "Held, by a component's metrics: "+sentence(result.Check)), append(moments, moment{c, i})
			}
		}
	})
	if len(exits) > 0 {
		signals = append(signals, "restarts of components (process_start_time_seconds)")
		lines = append(lines, "Exited by themselves: "+some(distinct(exits), 6)+".")
	}
	a := untested("no check that reads a metric held in this run, no component exited, and no loop or refusal of writes was found.")
	if len(signals) > 0 {
		a = answer{Lead: "Watch for " + listed(signals) + ".", grade: gradeBad}
	} else if len(reading) > 0 {
		a = answer{Lead: "The checks below read metrics, and held. The run cannot tell whether those metrics should inform a rollback.", grade: gradeGood}
	}
	a.Lines = slices.Concat(lines, r.idleWrites(), atMost(distinct(reading), 10), r.leftOut())
	return r.tested(a, moments, "watching the components' requests, exits and metrics")
}

// idleWrites compares the busiest phase with the baseline, both at rest. It gives the
// counts as they were seen: a few seconds of watching show no rate for a minute.
func (r *review) idleWrites() []string {
	var busiest moment
	var others, baseline []Phase
	most := 0.0
	for _, m := range r.where(func(m moment) bool { return idleRate(*m.phase()) != nil }) {
		if m.allOff() {
			baseline = append(baseline, *m.phase())
		} else if others = append(others, *m.phase()); *idleRate(*m.phase()) > most {
			busiest, most = m, *idleRate(*m.phase())
		}
	}
	if len(others) == 0 {
		return nil
	}
	line := "Status writes to objects at rest: " + idleCount(others...)
	if most > 0 {
		line = fmt.Sprintf("Status writes to objects at rest, in the busiest phase (phase %d of %s): %s", busiest.at+1, busiest.ID, idleCount(*busiest.phase()))
	}
	line += " of watching, summed over the objects. "
	if len(baseline) == 0 {
		return []string{line + "There is no baseline from a case in which every axis is off."}
	}
	return []string{line + "The baseline, in which every axis is off, had " + idleCount(baseline...) + "."}
}

// idleCount reads "1 in 6 s".
func idleCount(phases ...Phase) string {
	writes, objectSeconds := idleTotals(phases)
	return fmt.Sprintf("%d in %.0f s", writes, objectSeconds)
}
