package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// reservations says why an answer from these phases may not hold for the feature as a whole.
func (r *review) reservations(moments []moment) []string {
	lines := slices.Concat(r.doubts(moments), r.leftOut(), r.restless(moments), r.endedPods(moments))
	if r.EmulatedVersion != "" {
		lines = append(lines, fmt.Sprintf("The control plane emulated %s, so this may not hold for %s without emulation.", r.EmulatedVersion, r.Kubernetes))
	}
	if len(r.Warnings) > 0 {
		lines = append(lines, "The scenario has "+count(len(r.Warnings), "warning")+", such as: "+sentence(shorten(r.Warnings[0], 400)))
	}
	return lines
}

// doubts says what could not be told or judged in the phases, and which of them were never reached.
func (r *review) doubts(moments []moment) []string {
	var errs, unjudged []problem
	var unreached []moment
	for _, m := range moments {
		for k := range m.phase().Results {
			switch p := (problem{&m.phase().Results[k], r.Scenario, m.Case, m.at}); {
			case p.Verdict == Error:
				errs = append(errs, p)
			case p.notJudged():
				unjudged = append(unjudged, p)
			}
		}
		if len(m.phase().Confirmed) == 0 && !m.concluded(m.at) && !m.erred(m.at) {
			unreached = append(unreached, m)
		}
	}
	var lines []string
	for _, g := range groupBy(errs, byCause) {
		lines = append(lines, fmt.Sprintf("The harness could not tell in %s: %s", g.extent(), sentence(shorten(g.brief(), 400))))
	}
	lines = append(lines, r.unfinished(casesOf(unreached))...)
	for _, line := range unjudgedLines(unjudged) {
		lines = append(lines, "Not judged: "+line+".")
	}
	return atMost(lines, 6)
}

// unfinished tells of cases that were skipped or ended early.
func (r *review) unfinished(cases []*Case) []string {
	if len(cases) == 0 {
		return nil
	}
	line := fmt.Sprintf("Not run to the end: %s, such as %s", count(len(cases), "case"), cases[0].ID)
	if why := r.why(cases[0]); why != "" {
		line += ": " + shorten(why, 400)
	}
	return []string{sentence(line)}
}

// leftOut says which checks, cases and scenarios the report lacks.
func (s *Scenario) leftOut() []string {
	if s.Selection == nil {
		return []string{"The report does not record whether --check or --case left something out."}
	}
	var lines []string
	if checks := s.Selection.ChecksLeftOut; len(checks) > 0 {
		lines = append(lines, "Checks that --check left out: "+sentence(some(checks, 6)))
	}
	if all := s.Selection.ScenarioCases; len(s.Cases) < all {
		lines = append(lines, fmt.Sprintf("The report has only %d of the scenario's %d cases: the others were left out by --case, or are in another shard.", len(s.Cases), all))
	}
	if others := s.Selection.ScenariosLeftOut; len(others) > 0 {
		lines = append(lines, "Scenarios of this feature that --check or --case left out: "+sentence(some(others, 6)))
	}
	return lines
}

// marksRestless relies on a run adding the word to the text of such a step.
func (s Step) marksRestless() bool {
	return s.Verb == "create" && strings.Contains(s.Text, "restless") || strings.HasSuffix(s.Text, " (restless)")
}

// restlessChecks says which checks had marked an object restless by the end of a phase.
func (m moment) restlessChecks() map[string]bool {
	restless := map[string]bool{}
	for _, p := range m.Phases[:m.at+1] {
		for _, result := range p.Results {
			if slices.ContainsFunc(result.Steps, Step.marksRestless) {
				restless[result.Check] = true
			}
		}
	}
	return restless
}

func (*review) restless(moments []moment) []string {
	checks := map[string]bool{}
	for _, m := range moments {
		maps.Copy(checks, m.restlessChecks())
	}
	if len(checks) == 0 {
		return nil
	}
	return []string{"Not judged: whether the restless objects of these checks keep running and come to rest: " + sentence(some(slices.Sorted(maps.Keys(checks)), 6))}
}

// endedPods names the pods that went away, ended or restarted after a change, and that
// workloads-undisturbed says nothing of. It leaves out a check whose steps may have done that, unless the check has a restless object.
func (*review) endedPods(moments []moment) []string {
	var pods []string
	for _, m := range moments {
		restless, busy, told := m.restlessChecks(), m.phase().busyChecks(), map[[2]string]bool{}
		for _, result := range m.phase().Results {
			if result.Invariant == workloadsUndisturbed {
				told[[2]string{result.Check, result.Object}] = true
			}
		}
		for _, change := range m.phase().Changes {
			if m.at == 0 || kindOf(change.Object) != "Pod" || told[[2]string{change.Check, change.Object}] || busy[change.Check] && !restless[change.Check] {
				continue
			}
			switch {
			case change.Path == "" && change.After == "", change.Path == "metadata.deletionTimestamp":
				pods = append(pods, fmt.Sprintf(`a pod of "%s" was deleted`, change.Check))
			case change.Path == "status.phase" && change.After == `"Failed"`:
				pods = append(pods, fmt.Sprintf(`a pod of "%s" failed`, change.Check))
			// An evicted pod whose containers exit with 0 ends as Succeeded.
			case restless[change.Check] && strings.HasSuffix(change.Path, ".state.running") && change.After == "":
				pods = append(pods, fmt.Sprintf(`a container of "%s" stopped`, change.Check))
			// workloads-restart itself restarts pods that are not restless.
			case restless[change.Check] && strings.HasSuffix(change.Path, ".restartCount") && change.Before != "":
				pods = append(pods, fmt.Sprintf(`a container of "%s" restarted`, change.Check))
			}
		}
	}
	if len(pods) == 0 {
		return nil
	}
	return []string{"Seen after a change, and not judged by " + workloadsUndisturbed + ": " + some(distinct(pods), 6) + "."}
}

// partlyFlipped says in which components a kind of flip was not tested.
func (r *review) partlyFlipped(kind move) []string {
	made, whole, alone := map[string]bool{}, false, false
	for _, m := range r.concluded(r.where(func(m moment) bool { return m.moves()&kind != 0 })) {
		for component := range m.phase().Gates {
			made[component] = made[component] || m.flip(component) == kind
		}
		on := kind != disabled
		whole = whole || m.phase().allAre(on) && slices.ContainsFunc(m.Phases[:m.at], func(p Phase) bool { return p.allAre(!on) })
		alone = alone || m.moves()&released == 0
	}
	var lines []string
	if missing := slices.DeleteFunc(components(r.Scenario, made), func(component string) bool { return made[component] }); len(missing) > 0 {
		lines = append(lines, "Not tested on: "+listed(missing)+".")
	} else if !whole {
		lines = append(lines, fmt.Sprintf("No case took the gate from %s in all of %s to %s in all of them.",
			onOff(kind == disabled), listed(components(r.Scenario, made)), onOff(kind != disabled)))
	}
	if !alone {
		lines = append(lines, "The gate made this change only together with a change of release.")
	}
	return append(lines, r.offTheAxes()...)
}

// offTheAxes names the components in which the run never changed the gate. A run cannot tell which components read it.
func (r *review) offTheAxes() []string {
	if len(r.Gates) == 0 {
		return nil
	}
	others, mixed := map[string]bool{}, false
	for component := range r.Defaults {
		others[component] = true
	}
	r.eachPhase(func(_ *Case, _ int, p *Phase) {
		for component, release := range p.Releases {
			if _, axis := p.Gates[component]; !axis {
				// Defaults are those of the scenario's own release.
				others[component], mixed = true, mixed || bareRelease(release) != bareRelease(r.Kubernetes)
			}
		}
	})
	byState := map[string][]string{}
	for _, component := range components(r.Scenario, others) {
		state := ""
		if states := distinct(slices.Collect(maps.Values(r.Defaults[component]))); len(states) == 1 && !mixed {
			state = onOff(states[0])
		}
		byState[state] = append(byState[state], component)
	}
	var lines []string
	for _, state := range slices.Sorted(maps.Keys(byState)) {
		how := cmp.Or(map[string]string{"off": "never had the gate on", "on": "never had the gate off"}[state], "had no change of the gate from the scenario")
		lines = append(lines, fmt.Sprintf("Not tested on %s, which %s. That matters if the feature has a part there.", listed(byState[state]), how))
	}
	return lines
}
