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

// answer sets the scenario's Probe, and adds the results for blockers and for --fail-on.
func (r *Recorder) answer(scenario *report.Scenario, cases []matrix.Case) {
	a := &answerer{Recorder: r, sightings: slices.Clone(r.seen[scenario.Kubernetes]), scenario: scenario}
	// Cases finish in any order, and the answer must not depend on it.
	slices.SortStableFunc(a.sightings, func(x, y *sighting) int {
		return cmp.Or(len(x.history)-len(y.history), cmp.Compare(x.caseID, y.caseID))
	})
	a.answer.StandIns, a.answer.LeftOut = r.app.standIns(), r.app.leftOut
	for _, m := range r.app.manifests {
		for _, s := range markChance(m, a.sightings) {
			b := blocker{m, s, "did not run here, but did in another case with the same history", a.quote(whyNot(m, s))}
			b.addTo(a.caseOf(s), report.Error)
		}
	}
	for i := range scenario.Cases {
		c := &scenario.Cases[i]
		if at := slices.IndexFunc(cases, func(planned matrix.Case) bool { return planned.ID == c.ID }); at >= 0 {
			a.judgeCase(c, r.question.caseInWords(cases[at]))
		}
	}
	for _, m := range r.app.manifests {
		a.creation(m)
		a.running(m)
		a.fields(m)
	}
	if slices.ContainsFunc(r.app.manifests, (*manifest).runs) {
		a.skip("", "the application's own programs, and what a kubelet does with the fields that the stand-ins replace")
	}
	a.answer.Summary = a.summary()
	scenario.Probe = &a.answer
}

func (a *answerer) skip(object, format string, args ...any) {
	a.answer.NotJudged = append(a.answer.NotJudged, report.ProbeNote{Object: object, Text: fmt.Sprintf(format, args...)})
}

func (a *answerer) caseOf(s *sighting) *report.Case {
	return &a.scenario.Cases[slices.IndexFunc(a.scenario.Cases, func(c report.Case) bool { return c.ID == s.caseID })]
}

// judgeCase adds a case's blockers to its results and to the answer, so that the two agree.
func (a *answerer) judgeCase(c *report.Case, name string) {
	own := slices.DeleteFunc(slices.Clone(a.sightings), func(s *sighting) bool { return s.caseID != c.ID })
	state := report.ProbeState{State: name, Deploys: true, Runs: true}
	problem := func(text string) { state.Problems = append(state.Problems, text) }
	for _, b := range a.blockers(own) {
		verdict := report.Fail
		if b.fault == isRefused {
			state.Deploys, state.Runs = false, state.Runs && !cmp.Or(b.original, b.manifest).runs() && !b.in.cutShort
			problem(b.message())
			if a.alwaysRefused(b.manifest) {
				verdict = report.Error
			}
		} else {
			state.Runs = false
			problem(fmt.Sprintf("%s %s in phase %d: %s", b.label, b.fault, len(b.in.history), b.reason))
		}
		b.addTo(c, verdict)
	}
	unknown := c.Reason
	for i, phase := range c.Phases {
		for _, result := range phase.Results {
			if result.Verdict == report.Error {
				unknown = cmp.Or(unknown, result.Message)
			} else if result.Verdict == report.Fail && result.Check != blockerCheck {
				state.Runs = state.Runs && !slices.Contains(stopsWorkloads, result.Invariant)
				problem(fmt.Sprintf("phase %d breaks %s: %s", i+1, cmp.Or(result.Invariant, result.Check), oneLine(result.Message)))
			}
		}
	}
	if complete := len(own) == len(c.Phases) && c.Verdict != report.Error && c.Verdict != report.Skip; complete || len(state.Problems) > 0 {
		a.answer.States = append(a.answer.States, state)
	} else {
		a.skip("", "%s: %s", name, cmp.Or(oneLine(unknown), "it did not run to its end"))
	}
}

// stopsWorkloads are the invariants whose breach means that the application does not keep running.
var stopsWorkloads = []string{
	scenarios.ComponentsStart, scenarios.WorkloadsUndisturbed, scenarios.WorkloadsRestart, scenarios.ClusterWorks,
}

func (a *answerer) creation(m *manifest) {
	switch c := created(m, a.sightings); {
	case len(c.failed)+len(c.worked) == 0 && len(a.sightings) > 0 && m.place != "" && !m.fixture:
		a.skip(m.label, "no case created it")
	case len(c.failed) == 0 || repeatsOriginal(m, a.sightings):
	case c.depends():
		a.outcome(m, c, isRefused, "accepted", true)
	default:
		a.skip(m.label, "it is refused in every state that ran: %s", a.quote(c.reasons[0]))
	}
}

func (a *answerer) running(m *manifest) {
	switch run := ran(m, a.sightings); {
	case m.podSpec() != nil && m.pods() == 0:
		a.skip(m.label, "it asks for no pod")
	case run.depends():
		a.outcome(m, run, doesNotRun, "runs", false)
	case len(run.failed) > 0:
		a.skip(m.label, "it runs in no state: %s", a.quote(run.reasons[0]))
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
			in := d.variants[0].in[0]
			b := blocker{m, in, "differs between states", fmt.Sprintf("%s is %s: %s", cmp.Or(d.path, "its "+d.kind), shown.Values[0].Value, shown.Values[0].When)}
			addResult(a.caseOf(in), len(in.history)-1, b.result("--fail-on "+string(FailOnDifference), report.Fail))
		}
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
	text += fmt.Sprintf(" Found %s between states.", count(len(a.answer.Differences), "difference"))
	if len(a.answer.Differences) > 0 && a.question.FailOn == FailOnDifference {
		text += " With --fail-on difference, that is a failure."
	}
	return text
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
