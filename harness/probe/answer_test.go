package probe

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	running       = "{phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	unschedulable = "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: no room}]}"
)

// answered shows the recorder the pod with a status in each phase of each case. An empty status means a refusal.
func answered(t *testing.T, o Options, status func(history) string) (*Recorder, *report.Report) {
	t.Helper()
	o.Files = options(plainPod).Files
	p, err := Load(o)
	require.NoError(t, err)
	r, ran := p.newRecorder(), report.Scenario{Kubernetes: "1.33.4"}
	for _, c := range p.scenario.Cases {
		ran.Cases = append(ran.Cases, report.Case{ID: c.ID, Verdict: report.Pass, Phases: make([]report.Phase, len(c.Phases))})
		for i := range c.Phases {
			text, step := status(c.Phases[:i+1]), report.Step{Object: "pod-p"}
			if text == "" && i == 0 {
				step.Refusal = "not in check-0007"
			}
			s := r.begin(ran.Kubernetes, c.Phases[:i+1], []report.Result{{Steps: []report.Step{step}}})
			if s.caseID = c.ID; text != "" {
				var content map[string]any
				require.NoError(t, yaml.Unmarshal([]byte("apiVersion: v1\nkind: Pod\nstatus: "+text), &content))
				r.see(s, "pod-p", false, content)
			}
		}
	}
	r.answer(&ran, p.scenario.Cases)
	run := &report.Report{Scenarios: []report.Scenario{ran}}
	run.Summarize()
	return r, run
}

func flip(failOn FailOn) Options {
	return Options{Gates: []string{"SomeGate"}, Components: []matrix.Component{matrix.APIServer}, FailOn: failOn}
}

func TestExitCodes(t *testing.T) {
	by := func(on, off string, phase func(history) int) func(history) string {
		return func(h history) string { return map[bool]string{true: on, false: off}[h[phase(h)][matrix.APIServer].On] }
	}
	first, now := func(history) int { return 0 }, func(h history) int { return len(h) - 1 }
	for _, test := range []struct {
		status func(history) string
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
	_, run := answered(t, flip(FailOnDifference), func(history) string {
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
	_, run := answered(t, flip(""), func(history) string {
		return "{phase: Running, containerStatuses: [{name: main, restartCount: 3, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}]}"
	})
	assert.Equal(t, 1, run.ExitCode(false))
	assert.Contains(t, run.Scenarios[0].Probe.NotJudged, report.ProbeNote{Object: "Pod/p", Text: "it runs in no state: container main exits with code 1"})
}

func TestAnUpgradeKeepsToTheSkewPolicy(t *testing.T) {
	o := options(plainPod)
	o.Gates, o.Upgrade, o.AndBack = nil, []string{"1.32.3", "1.33.4", "1.34.3"}, true
	s, err := Scenario(o)
	require.NoError(t, err)
	require.Len(t, s.Cases, 2)
	var steps []string
	for _, phase := range s.Cases[0].Phases {
		steps = append(steps, phase[matrix.APIServer].Release[2:4]+"/"+phase[matrix.Kubelet].Release[2:4])
	}
	assert.Equal(t, "[32/32 33/32 33/33 34/33 34/34 34/33 33/33 33/32 32/32]", fmt.Sprint(steps))
	assert.Equal(t, "apiserver=fresh,kubelet=fresh", s.Cases[1].ID)
}

func TestAnUpgradesDifferencesAreDescribedAndPinned(t *testing.T) {
	status := func(h history) string {
		return fmt.Sprintf("{phase: Running, new: %t}", h[len(h)-1][matrix.Kubelet].Release == "1.33.5")
	}
	recorder, run := answered(t, Options{Upgrade: []string{"1.33.4", "1.33.5"}, AndBack: true}, status)
	answer := run.Scenarios[0].Probe
	assert.Equal(t, "upgrade from 1.33.4 to 1.33.5 and back", answer.States[0].State)
	assert.Equal(t, "fresh install on 1.33.5", answer.States[1].State)
	assert.Equal(t, []report.ProbeDifference{{Object: "Pod/p", Path: "status.new", Values: []report.ProbeValue{
		{When: "kubelet is 1.33.5", Value: "true"}, {When: "kubelet is 1.33.4", Value: "false"},
	}}}, answer.Differences)

	text, err := recorder.Pin(run)
	require.NoError(t, err)
	pinned, err := scenarios.Parse("pinned.yaml", text)
	require.NoError(t, err)
	expect := pinned[0].Checks[0].Each[4]
	says, err := expect.Says.Render(scenarios.Vars{})
	require.NoError(t, err)
	assert.Equal(t, "Pod/p: status.new is true only when kubelet is 1.33.5", says)
	for _, c := range pinned[0].Cases {
		for i, phase := range c.Phases {
			self := map[string]any{"status": map[string]any{"new": true}}
			holds, err := expect.Expr.Eval(scenarios.Vars{Self: self, Phase: i, Last: i == len(c.Phases)-1})
			require.NoError(t, err)
			assert.Equal(t, phase[matrix.Kubelet].Release == "1.33.5", holds, "%s, phase %d", c.ID, i)
		}
	}
}
