package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// answerBuilder writes the answer for one release into its scenario's report.
type answerBuilder struct {
	*Recorder
	snapshots []*Snapshot
	scenario  *report.Scenario
	answer    report.Probe
	// headline tells of the first refusal, or the first workload that does not run.
	headline string
}

// AddAnswer sets the scenario's Probe, and adds the results for blockers and for --fail-on.
func (r *Recorder) AddAnswer(scenario *report.Scenario) {
	a := &answerBuilder{Recorder: r, snapshots: slices.Clone(r.ByRelease[scenario.Kubernetes]), scenario: scenario}
	// Cases finish in any order, and the answer must not depend on it.
	slices.SortStableFunc(a.snapshots, func(x, y *Snapshot) int {
		return cmp.Or(len(x.history)-len(y.history), cmp.Compare(x.caseID, y.caseID))
	})
	a.answer.StandIns, a.answer.LeftOut = r.App.Changes(), r.App.LeftOut
	for _, c := range scenario.Cases {
		removeBlockers(c)
	}
	for _, m := range r.App.Manifests {
		for _, s := range markChance(m, a.snapshots) {
			b := blocker{m, s, "did not run here, but did in another case with the same history", a.Redact(whyNotRunning(m, s))}
			b.addTo(a.caseOf(s), report.Error)
		}
	}
	for i := range scenario.Cases {
		c := &scenario.Cases[i]
		a.judgeCase(c, r.Change.DescribeCase(r.Planned(c.ID)))
	}
	for _, m := range r.App.Manifests {
		a.compareCreation(m)
		a.compareRunning(m)
		a.compareFields(m)
	}
	if slices.ContainsFunc(r.App.Manifests, (*manifests.Manifest).Runs) {
		a.notJudged("", "the application's own programs, and what a kubelet does with the fields that the stand-ins replace")
	}
	a.answer.Summary = a.summary()
	scenario.Probe = &a.answer
}

func (a *answerBuilder) notJudged(object, format string, args ...any) {
	a.answer.NotJudged = append(a.answer.NotJudged, report.ProbeNote{Object: object, Text: fmt.Sprintf(format, args...)})
}

func (a *answerBuilder) caseOf(s *Snapshot) *report.Case {
	return &a.scenario.Cases[slices.IndexFunc(a.scenario.Cases, func(c report.Case) bool { return c.ID == s.caseID })]
}

// judgeCase adds a case's blockers to its results and to the answer, so that the two agree.
func (a *answerBuilder) judgeCase(c *report.Case, name string) {
	own := slices.DeleteFunc(slices.Clone(a.snapshots), func(s *Snapshot) bool { return s.caseID != c.ID })
	state := report.ProbeState{State: name, Deploys: true, Runs: true}
	problem := func(text string) { state.Problems = append(state.Problems, text) }
	for _, b := range a.blockers(own) {
		verdict := report.Fail
		if b.fault == isRefused {
			state.Deploys, state.Runs = false, state.Runs && !cmp.Or(b.Original, b.Manifest).Runs() && !b.in.FixtureRefused
			problem(b.message())
			if a.alwaysRefused(b.Manifest) {
				verdict = report.Error
			}
		} else {
			state.Runs = false
			problem(fmt.Sprintf("%s %s in phase %d: %s", b.Label, b.fault, len(b.in.history), b.reason))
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
		a.notJudged("", "%s: %s", name, cmp.Or(oneLine(unknown), "it did not run to its end"))
	}
}

// stopsWorkloads are the invariants whose failure means that the application does not keep running.
var stopsWorkloads = []string{
	scenarios.ComponentsStart, scenarios.WorkloadsUndisturbed, scenarios.WorkloadsRestart, scenarios.ClusterWorks,
}

func (a *answerBuilder) compareCreation(m *manifests.Manifest) {
	switch c := CreateOutcomes(m, a.snapshots); {
	case len(c.Failed)+len(c.Worked) == 0 && len(a.snapshots) > 0 && m.Position != "" && !m.Fixture:
		a.notJudged(m.Label, "no case created it")
	case len(c.Failed) == 0 || repeatsOriginal(m, a.snapshots):
	case c.isMixed():
		a.addOutcomeDifference(m, c, isRefused, "accepted", true)
	default:
		a.notJudged(m.Label, "it is refused in every state that ran: %s", a.Redact(c.Reasons[0]))
	}
}

func (a *answerBuilder) compareRunning(m *manifests.Manifest) {
	switch run := runOutcomes(m, a.snapshots); {
	case m.PodSpec() != nil && m.Pods() == 0:
		a.notJudged(m.Label, "it asks for no pod")
	case run.isMixed():
		a.addOutcomeDifference(m, run, doesNotRun, "runs", false)
	case len(run.Failed) > 0:
		a.notJudged(m.Label, "it runs in no state: %s", a.Redact(run.Reasons[0]))
	}
}

// addOutcomeDifference adds the difference for something that works in some states and not in others.
func (a *answerBuilder) addOutcomeDifference(m *manifests.Manifest, s outcomes, bad, good string, atCreation bool) {
	terms := a.Change.Terms(atCreation)
	failed, worked := When(terms, s.Failed, s.Worked).String(), When(terms, s.Worked, s.Failed).String()
	if slices.ContainsFunc(s.Failed, func(in *Snapshot) bool { return SharesState(in, s.Worked) }) {
		failed, worked = "in some cases", "in others, also with the same history"
	}
	a.answer.Differences = append(a.answer.Differences, report.ProbeDifference{Object: m.Label, Refusal: atCreation, Values: []report.ProbeValue{
		{When: failed, Value: strings.TrimPrefix(bad, "is ") + ": " + a.Redact(s.Reasons...)},
		{When: worked, Value: good},
	}})
	a.headline = cmp.Or(a.headline, fmt.Sprintf("%s %s: %s", m.Label, bad, failed))
}

func (a *answerBuilder) compareFields(m *manifests.Manifest) {
	for i, d := range a.Differences(m, a.snapshots) {
		shown := report.ProbeDifference{Object: d.Subject(m), Path: d.Path}
		for _, v := range d.Groups {
			yes, no := d.Divide(func(values []string) bool { return slices.Equal(values, v.Values) })
			shown.Values = append(shown.Values, report.ProbeValue{When: When(a.Change.Terms(false), yes, no).String(), Value: a.FormatValue(v.Values...)})
		}
		a.answer.Differences = append(a.answer.Differences, shown)
		// One failure for each object is enough: the answer lists all its fields.
		if a.failOnDifference && i == 0 {
			in := d.Groups[0].In[0]
			b := blocker{m, in, "differs between states", fmt.Sprintf("%s is %s: %s", cmp.Or(d.Path, "its "+d.Kind), shown.Values[0].Value, shown.Values[0].When)}
			addResult(a.caseOf(in), len(in.history)-1, b.result("--fail-on difference", report.Fail))
		}
	}
}

func (a *answerBuilder) summary() string {
	states := a.answer.States
	withProblems := slices.DeleteFunc(slices.Clone(states), func(s report.ProbeState) bool { return len(s.Problems) == 0 })
	var text string
	switch {
	case len(states) == 0:
		return "No case ran to its end, so there is no answer."
	case len(withProblems) > 0:
		text = fmt.Sprintf("The manifests have a problem in %d of %s. %s.", len(withProblems), Count(len(states), "case"),
			strings.TrimSuffix(cmp.Or(a.headline, withProblems[0].State+": "+withProblems[0].Problems[0]), "."))
	case slices.ContainsFunc(a.App.Manifests, (*manifests.Manifest).Runs):
		text = fmt.Sprintf("The manifests deploy and keep running in %s.", Count(len(states), "case"))
	default:
		text = fmt.Sprintf("The manifests deploy in %s. They start no pod.", Count(len(states), "case"))
	}
	if missing := len(a.scenario.Cases) - len(states); missing > 0 {
		text += fmt.Sprintf(" For %s there is no answer.", Count(missing, "more case"))
	}
	if !slices.ContainsFunc(a.snapshots, func(s *Snapshot) bool { return s.State != a.snapshots[0].State }) {
		return text + " Only one state was seen, so nothing was compared."
	}
	text += fmt.Sprintf(" Found %s between states.", Count(len(a.answer.Differences), "difference"))
	if len(a.answer.Differences) > 0 && a.failOnDifference {
		text += " With --fail-on difference, that is a failure."
	}
	return text
}

func Count(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// FormatValue hides secrets before it cuts, so that no part of one is left.
func (r *Recorder) FormatValue(values ...string) string {
	return fmt.Sprintf("%.200s", cmp.Or(r.secrets.Text(strings.Join(values, ", ")), "absent"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
