package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// answerer writes the answer for one release into its scenario's report.
type answerer struct {
	*Recorder
	sightings []*sighting
	scenario  *report.Scenario
	answer    report.Probe
	// headline is the first refusal, or workload that does not run.
	headline string
}

// answer sets the scenario's Probe, and adds the results for --fail-on and for workloads that never ran.
func (r *Recorder) answer(scenario *report.Scenario, cases []matrix.Case) {
	a := &answerer{Recorder: r, sightings: slices.Clone(r.seen[scenario.Kubernetes]), scenario: scenario}
	// Cases finish in any order, and the answer must not depend on it.
	slices.SortStableFunc(a.sightings, func(x, y *sighting) int {
		return cmp.Or(len(x.history)-len(y.history), cmp.Compare(x.caseID, y.caseID))
	})
	a.answer.StandIns, a.answer.LeftOut = r.app.standIns(), r.app.leftOut
	for _, m := range r.app.manifests {
		for _, s := range markChance(m, a.sightings) {
			a.skip(m.label, "it did not run in phase %d of %s, but did in another case with the same history: %s", len(s.history), s.caseID, a.quote(whyNot(m, s)))
		}
	}
	for _, c := range scenario.Cases {
		if i := slices.IndexFunc(cases, func(planned matrix.Case) bool { return planned.ID == c.ID }); i >= 0 {
			a.state(c, r.question.caseInWords(cases[i]))
		}
	}
	for _, m := range r.app.manifests {
		a.creation(m)
		a.running(m)
		a.fields(m)
	}
	a.notJudged()
	a.answer.Summary = a.summary()
	scenario.Probe = &a.answer
}

func (a *answerer) skip(object, format string, args ...any) {
	a.answer.NotJudged = append(a.answer.NotJudged, report.ProbeNote{Object: object, Text: fmt.Sprintf(format, args...)})
}

func (a *answerer) quote(reasons ...string) string {
	return a.secrets.Text(oneLine(strings.Join(reasons, "; ")))
}

// state says how the application did in one case.
func (a *answerer) state(c report.Case, name string) {
	own := slices.DeleteFunc(slices.Clone(a.sightings), func(s *sighting) bool { return s.caseID != c.ID })
	state := report.ProbeState{State: name, Deploys: true, Runs: true}
	problem := func(text string) { state.Problems = append(state.Problems, text) }
	for _, m := range a.app.manifests {
		if refusal := created(m, own); len(refusal.failed) > 0 && !a.repeatsOriginal(m, own) {
			state.Deploys, state.Runs = false, state.Runs && !m.runs()
			problem(m.label + " is refused: " + a.quote(refusal.reasons...))
		} else if run := ran(m, own); len(run.failed) > 0 {
			state.Runs = false
			problem(fmt.Sprintf("%s does not run in phase %d: %s", m.label, len(run.failed[0].history), a.quote(run.reasons[0])))
		}
	}
	broken := false
	for i, phase := range c.Phases {
		for _, result := range phase.Results {
			if result.Verdict == report.Fail {
				broken, state.Runs = true, state.Runs && !slices.Contains(stopsWorkloads, result.Invariant)
				problem(fmt.Sprintf("phase %d breaks %s: %s", i+1, result.Invariant, oneLine(result.Message)))
			}
		}
	}
	if complete := len(own) == len(c.Phases) && c.Verdict != report.Error && c.Verdict != report.Skip; complete || broken {
		a.answer.States = append(a.answer.States, state)
	} else {
		a.skip("", "%s: %s", name, cmp.Or(oneLine(c.Reason), "it did not run to its end"))
	}
}

// stopsWorkloads are the invariants whose breach means that the application does not keep running.
var stopsWorkloads = []string{
	scenarios.ComponentsStart, scenarios.WorkloadsUndisturbed, scenarios.WorkloadsRestart, scenarios.ClusterWorks,
}

// repeatsOriginal reports whether a template as written is refused just where its workload is.
func (a *answerer) repeatsOriginal(m *manifest, sightings []*sighting) bool {
	return m.original != nil && slices.Equal(created(m, sightings).failed, created(m.original, sightings).failed)
}

func (a *answerer) creation(m *manifest) {
	c := created(m, a.sightings)
	switch {
	case len(c.failed) == 0 || a.repeatsOriginal(m, a.sightings):
		return
	case c.depends():
		a.outcome(m, c, "is refused", "accepted", true)
	default:
		a.skip(m.label, "it is refused in every state that ran: %s", a.quote(c.reasons[0]))
	}
	switch {
	case c.always(): // the fault of the input, which Err reports
	case c.depends() && a.question.FailOn != "":
		a.fail(m, c.failed, "is refused: "+a.quote(c.reasons[0]))
	case !c.depends() && (m.runs() || a.question.FailOn != ""):
		a.result(c.failed[0], m, report.Error, "is refused in the only state in which it was tried: "+a.quote(c.reasons[0]))
	}
}

func (a *answerer) running(m *manifest) {
	run := ran(m, a.sightings)
	switch {
	case m.podSpec() != nil && m.pods() == 0:
		a.skip(m.label, "it asks for no pod")
	case len(run.failed) == 0:
	case run.depends():
		a.outcome(m, run, "does not run", "runs", false)
		if a.question.FailOn != "" {
			a.fail(m, run.failed, "does not run: "+a.quote(run.reasons[0]))
		}
	case slices.ContainsFunc(run.failed, func(s *sighting) bool { return s.tally(m.key).running > 0 }):
		a.skip(m.label, "%s", a.quote(run.reasons[0]))
	default:
		a.skip(m.label, "it runs in no state: %s", a.quote(run.reasons[0]))
		a.result(run.failed[0], m, report.Error, "runs in no state: "+a.quote(run.reasons[0]))
	}
}

// outcome adds the difference for something that works in some states and not in others.
func (a *answerer) outcome(m *manifest, s split, bad, good string, atCreation bool) {
	whenFailed, whenWorked := s.conditions(a.question.terms(atCreation))
	failed, worked := whenFailed.String(), whenWorked.String()
	if slices.ContainsFunc(s.failed, func(in *sighting) bool { return sharesState(in, s.worked) }) {
		failed, worked = "in some cases", "in others, also with the same history"
	}
	a.answer.Differences = append(a.answer.Differences, report.ProbeDifference{Object: m.label, Refusal: atCreation, Values: []report.ProbeValue{
		{When: failed, Value: strings.TrimPrefix(bad, "is ") + ": " + a.quote(s.reasons...)},
		{When: worked, Value: good},
	}})
	a.headline = cmp.Or(a.headline, fmt.Sprintf("%s %s: %s", m.label, bad, failed))
}

func (a *answerer) fields(m *manifest) {
	for i, d := range a.differences(m, a.sightings) {
		shown := report.ProbeDifference{Object: m.label, Path: d.path}
		if d.kind != "" {
			shown.Object += ", its " + d.kind
		}
		for index, v := range d.variants {
			shown.Values = append(shown.Values, report.ProbeValue{When: a.when(d, index).String(), Value: a.spell(v)})
		}
		a.answer.Differences = append(a.answer.Differences, shown)
		// One failure for each object is enough: the answer lists all its fields.
		if a.question.FailOn == FailOnDifference && i == 0 {
			a.fail(m, d.variants[0].in[:1], fmt.Sprintf("differs between states: %s is %s: %s", cmp.Or(d.path, "its "+d.kind), shown.Values[0].Value, shown.Values[0].When))
		}
	}
}

// fail adds a failure to the first of the sightings in each case.
func (a *answerer) fail(m *manifest, in []*sighting, what string) {
	done := map[string]bool{}
	for _, s := range in {
		if !done[s.caseID] {
			done[s.caseID] = true
			a.result(s, m, report.Fail, what)
		}
	}
}

func (a *answerer) result(s *sighting, m *manifest, verdict report.Verdict, what string) {
	name := "the manifests deploy and run"
	if verdict == report.Fail {
		name = "--fail-on " + string(a.question.FailOn)
	}
	c := &a.scenario.Cases[slices.IndexFunc(a.scenario.Cases, func(c report.Case) bool { return c.ID == s.caseID })]
	phase := &c.Phases[len(s.history)-1]
	message := m.label + " " + what
	phase.Results = append(phase.Results, report.Result{Check: name, Verdict: verdict, Object: m.label, Message: message, Detail: message, Cause: what})
	c.Verdict = report.Worst(c.Verdict, verdict)
}

func (a *answerer) notJudged() {
	kinds, workloads := map[string]int{}, false
	for _, m := range a.app.manifests {
		if m.fixture && !m.standIn {
			kinds[m.kind]++
		}
		workloads = workloads || m.runs()
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		a.skip(kind, "%d made once for each cluster, and not compared between states", kinds[kind])
	}
	if workloads {
		a.skip("", "the application's own programs, and what a kubelet does with the fields that the stand-ins replace")
	}
}

func (a *answerer) summary() string {
	states := a.answer.States
	troubled := slices.DeleteFunc(slices.Clone(states), func(s report.ProbeState) bool { return len(s.Problems) == 0 })
	var text string
	switch {
	case len(states) == 0:
		return "No case ran to its end, so there is no answer."
	case len(troubled) > 0:
		text = fmt.Sprintf("The manifests have a problem in %d of %s. %s.", len(troubled), count(len(states), "case"),
			strings.TrimSuffix(cmp.Or(a.headline, troubled[0].State+": "+troubled[0].Problems[0]), "."))
	case slices.ContainsFunc(a.app.manifests, (*manifest).runs):
		text = fmt.Sprintf("The manifests deploy and keep running in %s.", count(len(states), "case"))
	default:
		text = fmt.Sprintf("The manifests deploy in %s. They start no pod.", count(len(states), "case"))
	}
	if missing := len(a.scenario.Cases) - len(states); missing > 0 {
		text += fmt.Sprintf(" For %s there is no answer.", count(missing, "more case"))
	}
	if !slices.ContainsFunc(a.sightings, func(s *sighting) bool { return s.state != a.sightings[0].state }) {
		return text + " Only one state was seen, so nothing was compared."
	}
	return text + fmt.Sprintf(" Found %s between states.", count(len(a.answer.Differences), "difference"))
}

func count(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// standIns lists every change to the user's objects, and all that was added for them.
func (a *app) standIns() []report.ProbeNote {
	var notes []report.ProbeNote
	for _, key := range slices.Sorted(maps.Keys(a.nodeLabels)) {
		notes = append(notes, report.ProbeNote{Object: "the node", Text: fmt.Sprintf("has the label %s=%s", key, a.nodeLabels[key])})
	}
	for _, m := range a.manifests {
		for _, change := range slices.Compact(slices.Sorted(slices.Values(m.changes))) {
			notes = append(notes, report.ProbeNote{Object: m.label, Text: change})
		}
	}
	return notes
}
