package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

func refusedIn(r *Recorder, release string, apiserver, kubelet bool) *sighting {
	h := history{{matrix.APIServer: {On: apiserver}, matrix.Kubelet: {On: kubelet}}}
	return r.begin(release, h, []report.Result{{Steps: []report.Step{{Object: "pod-p", Refusal: "no"}}}})
}

func TestTheInputIsBlamedOnlyIfEveryAPIServerRefusesIt(t *testing.T) {
	r := load(t, plainPod).newRecorder()
	refusedIn(r, "1.34.3", false, false)
	refusedIn(r, "1.34.3", false, true)
	require.NoError(t, r.Err(), "the API server's gate was never on")
	refusedIn(r, "1.34.3", true, true)
	require.Error(t, r.Err())
	r.see(r.begin("1.33.4", history{{}}, nil), "pod-p", false, tree{})
	assert.NoError(t, r.Err(), "another release accepts it")
}

func TestTheProgressShowsNoPassForACaseWithABlocker(t *testing.T) {
	r := load(t, plainPod).newRecorder()
	var shown []report.Verdict
	progress := blockerProgress{show: func(e harness.Event) { shown = append(shown, e.Case.Verdict) }}
	c := report.Case{Verdict: report.Pass, Phases: make([]report.Phase, 1)}
	progress.add("", c.ID, r.blockers([]*sighting{refusedIn(r, "1.33.4", false, false)}))
	progress.update(harness.Event{Case: &c})
	assert.Equal(t, []report.Verdict{report.Fail}, shown)
	assert.Empty(t, c.Phases[0].Results, "the engine's own copy is left alone")
}

func TestARefusedDefinitionFailsItsCase(t *testing.T) {
	for reason, want := range map[string]report.Verdict{`CustomResourceDefinition "dbs.a.test" is invalid: spec`: report.Fail, "connection refused": report.Error} {
		p := load(t, crd, plainPod)
		r, planned := p.newRecorder(), p.scenario.Cases[0]
		reason = "fixture " + p.scenario.Fixtures[0] + ": " + reason
		ran := report.Scenario{Cases: []report.Case{{
			ID: planned.ID, Verdict: report.Error, Reason: reason, Logs: "logs",
			Phases: []report.Phase{{Results: []report.Result{{Verdict: report.Error, Message: reason}}}},
		}}}
		r.refusedFixture("", planned.Phases[:1], ran.Cases[0])
		r.answer(&ran, p.scenario.Cases)
		assert.Equal(t, want, ran.Cases[0].Verdict, reason)
	}
}

func TestASavedScenarioExpectsThePodsThatStarted(t *testing.T) {
	recorder, run := answered(t, flip(""), func(h history) string {
		return map[bool]string{true: running, false: unschedulable}[h[len(h)-1][matrix.APIServer].On]
	})
	text, err := recorder.Pin(run)
	require.NoError(t, err)
	pinned, err := scenarios.Parse("pinned.yaml", text)
	require.NoError(t, err)
	for i, want := range []struct{ when, phase string }{{"!apiserver", "Pending"}, {"apiserver", "Running"}} {
		step := pinned[0].Checks[0].Each[1+i]
		assert.Equal(t, want.when, step.If.String())
		for _, phase := range []string{"Pending", "Running"} {
			holds, err := step.Expr.Eval(scenarios.Vars{Self: map[string]any{"items": []any{map[string]any{"status": map[string]any{"phase": phase}}}}})
			require.NoError(t, err)
			assert.Equal(t, phase == want.phase, holds, step.Text)
		}
	}
}

func TestASavedKnownEntryHasTheTypedCause(t *testing.T) {
	recorder, run := answered(t, flip(""), func(history) string { return running })
	causes := []report.Cause{
		{Invariant: "objects-stay-valid", Kind: "Pod", Fault: "refuses an update of one label", Component: "apiserver", Words: "spec.a: Forbidden"},
		{Invariant: "objects-stay-valid", Kind: "Service", Fault: "refuses an update of one label", Component: "apiserver", Words: "spec.b: Forbidden"},
	}
	phase := &run.Scenarios[0].Cases[0].Phases[0]
	for _, c := range causes {
		phase.Results = append(phase.Results, report.Result{Invariant: c.Invariant, Verdict: report.Fail, Cause: c.Fault, TypedCause: c})
	}
	text, err := recorder.Pin(run)
	require.NoError(t, err)
	pinned, err := scenarios.Parse("pinned.yaml", text)
	require.NoError(t, err)
	require.Len(t, pinned[0].Known, 2)
	for i, entry := range pinned[0].Known {
		assert.Equal(t, &causes[i], entry.Cause)
	}
}
