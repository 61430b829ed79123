package probe

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/probe/internal/change"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	running       = "{phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	unschedulable = "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: no room}]}"
)

// newPlan returns a plan that has no clusters. The test hands it the cases, as the engine does.
func newPlan(p *Probe) *Plan { return &Plan{recorder: p.newRecorder()} }

// finished returns a case in which an object had a status in each phase. An empty status means a refusal.
func finished(t *testing.T, release, kind string, planned matrix.Case, status func(change.History) string) *judge.Case {
	t.Helper()
	c := &judge.Case{Case: planned, Job: &plan.Job{Release: release}, Result: report.Case{ID: planned.ID, Verdict: report.Pass}}
	root := &record.Root{Name: strings.ToLower(kind) + "-p"}
	for i := range planned.Phases {
		seen, step := &record.Phase{}, report.Step{Object: root.Name}
		if text := status(planned.Phases[:i+1]); text != "" {
			var content unstructured.Unstructured
			require.NoError(t, yaml.Unmarshal([]byte("apiVersion: v1\nkind: "+kind+"\nstatus: "+text), &content.Object))
			object := record.NewObject(map[string]kube.Ref{"Pod": {Resource: kube.Pods}}[kind], &content, time.Time{})
			object.Root, object.Lineage = root, []types.UID{"uid"}
			seen.Objects = append(seen.Objects, object)
		} else if i == 0 {
			step.Refusal = "not in check-0007"
		}
		c.Records = append(c.Records, []*record.Phase{seen})
		c.Result.Phases = append(c.Result.Phases, report.Phase{Results: []report.Result{{Verdict: report.Pass, Steps: []report.Step{step}}}})
	}
	return c
}

// answered runs a probe of a pod that has a status in each phase of each case.
func answered(t *testing.T, o Options, status func(change.History) string) (*Plan, *report.Report) {
	t.Helper()
	return answeredFor(t, "Pod", o, status)
}

func answeredFor(t *testing.T, kind string, o Options, status func(change.History) string) (*Plan, *report.Report) {
	t.Helper()
	o.Files = options(strings.Replace(plainPod, "Pod", kind, 1)).Files
	p, err := Load(o)
	require.NoError(t, err)
	prepared, ran := newPlan(p), report.Scenario{Kubernetes: "1.33.4"}
	for _, planned := range p.scenario.Cases {
		c := finished(t, ran.Kubernetes, kind, planned, status)
		prepared.mode().Finished(c)
		ran.Cases = append(ran.Cases, c.Result)
	}
	run := &report.Report{Scenarios: []report.Scenario{ran}}
	prepared.mode().Amend(run)
	run.Summarize()
	return prepared, run
}

func flip(failOn FailOn) Options {
	return Options{Gates: []string{"SomeGate"}, Components: []matrix.Component{matrix.APIServer}, FailOn: failOn}
}

func TestExitCodes(t *testing.T) {
	by := func(on, off string, phase func(change.History) int) func(change.History) string {
		return func(h change.History) string {
			return map[bool]string{true: on, false: off}[h[phase(h)][matrix.APIServer].On]
		}
	}
	first, now := func(change.History) int { return 0 }, func(h change.History) int { return len(h) - 1 }
	for _, test := range []struct {
		status func(change.History) string
		// exits are those without --fail-on, with refusal, and with difference.
		exits   [3]int
		summary string
	}{
		{by(running, running, now), [3]int{0, 0, 0}, "The manifests deploy and keep running in 5 cases. Found no difference between states."},
		{by("{phase: Running, new: 1}", "{phase: Running}", now), [3]int{0, 0, 1}, "keep running in 5 cases. Found 1 difference"},
		{by("", running, first), [3]int{1, 1, 1}, "a problem in 3 of 5 cases. Pod/p is refused: created with apiserver on."},
		{by(unschedulable, running, now), [3]int{1, 1, 1}, "a problem in 4 of 5 cases. Pod/p does not run: apiserver is on."},
		{by(unschedulable, unschedulable, now), [3]int{1, 1, 1}, "Pod/p does not run in phase 1: no room"},
		{by("", "", first), [3]int{3, 3, 3}, "a problem in 5 of 5 cases. apiserver=off: Pod/p is refused: not in NAMESPACE"},
	} {
		for i, failOn := range []FailOn{"", FailOnRefusal, FailOnDifference} {
			_, run := answered(t, flip(failOn), test.status)
			assert.Equal(t, test.exits[i], run.ExitCode(false), "%s, --fail-on %s", test.summary, failOn)
			assert.Contains(t, run.Scenarios[0].Probe.Summary, test.summary)
			for j, state := range run.Scenarios[0].Probe.States {
				if passed := run.Scenarios[0].Cases[j].Verdict == report.Pass; failOn != FailOnDifference {
					assert.Equal(t, state.Deploys && state.Runs, passed, "%s: %s", test.summary, state.State)
				}
			}
		}
	}
}

func TestAPodThatIsLateInOneCaseIsAnErrorAndNoDifference(t *testing.T) {
	seen := 0
	_, run := answered(t, flip(FailOnDifference), func(change.History) string {
		if seen++; seen == 1 {
			return unschedulable
		}
		return running
	})
	answer := run.Scenarios[0].Probe
	assert.Equal(t, 3, run.ExitCode(false))
	assert.Empty(t, answer.Differences)
	assert.Equal(t, "apiserver=off: Pod/p did not run here, but did in another case with the same history: no room", answer.NotJudged[0].Text)
}

func TestAContainerThatKeepsCrashingDoesNotRun(t *testing.T) {
	_, run := answered(t, flip(""), func(change.History) string {
		return "{phase: Running, containerStatuses: [{name: main, restartCount: 3, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}]}"
	})
	assert.Equal(t, 1, run.ExitCode(false))
	assert.Contains(t, run.Scenarios[0].Probe.NotJudged, report.ProbeNote{Object: "Pod/p", Text: "it runs in no state: container main exits with code 1"})
}

func TestAnUpgradeKeepsToTheSkewPolicy(t *testing.T) {
	o := options(plainPod)
	o.Gates, o.Upgrade, o.AndBack = nil, []string{"1.32.3", "1.33.4", "1.34.3"}, true
	p, err := Load(o)
	require.NoError(t, err)
	s := p.Scenario()
	require.Len(t, s.Cases, 2)
	var steps []string
	for _, phase := range s.Cases[0].Phases {
		steps = append(steps, phase[matrix.APIServer].Release[2:4]+"/"+phase[matrix.Kubelet].Release[2:4])
	}
	assert.Equal(t, "[32/32 33/32 33/33 34/33 34/34 34/33 33/33 33/32 32/32]", fmt.Sprint(steps))
	assert.Equal(t, "apiserver=fresh,kubelet=fresh", s.Cases[1].ID)
}

func TestAnUpgradesDifferencesAreDescribedAndSaved(t *testing.T) {
	status := func(h change.History) string {
		return fmt.Sprintf("{phase: Running, new: %t}", h[len(h)-1][matrix.Kubelet].Release == "1.33.5")
	}
	prepared, run := answered(t, Options{Upgrade: []string{"1.33.4", "1.33.5"}, AndBack: true}, status)
	answer := run.Scenarios[0].Probe
	assert.Equal(t, "upgrade from 1.33.4 to 1.33.5 and back", answer.States[0].State)
	assert.Equal(t, "fresh install on 1.33.5", answer.States[1].State)
	assert.Equal(t, []report.ProbeDifference{{Object: "Pod/p", Path: "status.new", Values: []report.ProbeValue{
		{When: "kubelet is 1.33.5", Value: "true"}, {When: "kubelet is 1.33.4", Value: "false"},
	}}}, answer.Differences)

	text, err := prepared.Save(run)
	require.NoError(t, err)
	saved, err := scenarios.Parse("saved.yaml", text)
	require.NoError(t, err)
	expect := saved[0].Checks[0].Each[4]
	says, err := expect.Says.Render(scenarios.Vars{})
	require.NoError(t, err)
	assert.Equal(t, "Pod/p: status.new is true only when kubelet is 1.33.5", says)
	for _, c := range saved[0].Cases {
		for i, phase := range c.Phases {
			self := map[string]any{"status": map[string]any{"new": true}}
			holds, err := expect.Expr.Eval(scenarios.Vars{Self: self, Phase: i, Last: i == len(c.Phases)-1})
			require.NoError(t, err)
			assert.Equal(t, phase[matrix.Kubelet].Release == "1.33.5", holds, "%s, phase %d", c.ID, i)
		}
	}
}

func TestChanceAndRestartsAreNoDifference(t *testing.T) {
	n := 0
	prepared, run := answeredFor(t, "Service", options(), func(h change.History) string {
		n++
		return fmt.Sprintf(`{random: %d, age: %d, bounced: %t, podIP: "%d", message: "%s"}`, n, len(h), h[0][matrix.Kubelet] != h[len(h)-1][matrix.Kubelet], n, h.Key())
	})
	assert.Contains(t, run.Scenarios[0].Probe.Summary, "Found no difference")
	assert.NoError(t, prepared.Err())
}

func TestAManifestThatIsAlwaysRefusedIsAnError(t *testing.T) {
	prepared, _ := answeredFor(t, "Service", options(), refused)
	assert.ErrorContains(t, prepared.Err(), "Service/p is refused on 1.33.4 whatever the gate's state: not in NAMESPACE")
}

func TestDifferencesAreDescribedAndSaved(t *testing.T) {
	status := map[bool]string{true: `{conditions: [{type: New, status: "True"}], list: [1], empty: {}}`, false: `{conditions: [{type: Old}]}`}
	prepared, run := answeredFor(t, "Service", options(), func(h change.History) string {
		if !h[0][matrix.APIServer].On {
			return ""
		}
		return status[h[len(h)-1][matrix.Kubelet].On]
	})
	differences := run.Scenarios[0].Probe.Differences
	assert.Equal(t, report.ProbeValue{When: "created with apiserver off", Value: "refused: not in NAMESPACE"}, differences[0].Values[0])
	assert.Contains(t, differences, report.ProbeDifference{Object: "Service/p", Path: "status.conditions[type=New].status", Values: []report.ProbeValue{
		{When: "kubelet is on", Value: `"True"`}, {When: "kubelet is off", Value: "absent"},
	}})

	text, err := prepared.Save(run)
	require.NoError(t, err)
	saved, err := scenarios.Parse("saved.yaml", text)
	require.NoError(t, err)
	assert.Equal(t, "!first.apiserver", saved[0].Checks[1].If.String())
	judged := 0
	for on, text := range status {
		var self map[string]any
		require.NoError(t, yaml.Unmarshal([]byte("status: "+text), &self))
		for _, step := range saved[0].Checks[0].Each {
			if step.Expr == nil {
				continue
			}
			for _, told := range []bool{on, !on} {
				holds, err := step.Expr.Eval(scenarios.Vars{Self: self, Now: map[matrix.Component]bool{matrix.Kubelet: told}})
				require.NoError(t, err)
				assert.Equal(t, told == on, holds, step.Text)
				judged++
			}
		}
	}
	assert.Positive(t, judged)
}

func TestASavedUpgradeListsTheNamesThatAReleaseMayLack(t *testing.T) {
	prepared, run := answered(t, Options{Upgrade: []string{"1.33.4", "1.34.3"}}, func(h change.History) string {
		if h[len(h)-1][matrix.APIServer].Release == "1.33.4" {
			return "{phase: Running, changed: 1, removed: {inner: 1}, conditions: [{type: Ready, status: 'True'}]}"
		}
		return "{phase: Running, changed: 2, conditions: [{type: Ready, status: 'True', added: 1}, {type: Readied, status: 'True'}]}"
	})
	text, err := prepared.Save(run)
	require.NoError(t, err)
	saved, err := scenarios.Parse("saved.yaml", text)
	require.NoError(t, err)
	assert.Subset(t, saved[0].AbsentNames, []string{"Readied", "added", "inner", "removed"})
	assert.NotContains(t, saved[0].AbsentNames, "changed")
	assert.NotContains(t, saved[0].AbsentNames, "conditions")
}
