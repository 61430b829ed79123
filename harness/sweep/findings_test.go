package sweep

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/reproduce"
	"github.com/gatematrix/gatematrix/scenarios"
)

// rollback returns a gate's scenario whose one case has some results in each phase from the second on.
func rollback(gate string, results ...[]report.Result) *report.Scenario {
	c := report.Case{ID: "apiserver=rollback"}
	for i, on := range [][2]bool{{true, true}, {false, true}, {false, false}, {true, false}} {
		phase := report.Phase{Gates: map[string]bool{"apiserver": on[0], "kubelet": on[1]}}
		if i > 0 && i <= len(results) {
			phase.Results = results[i-1]
		}
		c.Phases = append(c.Phases, phase)
	}
	return &report.Scenario{Name: gate, Kubernetes: "1.34.3", Cases: []report.Case{c}}
}

func breach(invariant, kind, name, fault, component, words string) report.Result {
	return report.Result{
		Check: storing("Naps"), Invariant: invariant, Verdict: report.Fail, Object: kind + "/" + name, Message: words,
		TypedCause: report.Cause{Invariant: invariant, Kind: kind, Fault: fault, Component: component, Words: words},
	}
}

func refusing(kind, name, words string) report.Result {
	return with(report.Facts{Verb: "patch"}, breach(scenarios.ObjectsStayValid, kind, name, "refuses an update of one label", "apiserver", kind+` "*" is invalid: `+words))
}

func with(facts report.Facts, result report.Result) report.Result {
	result.Facts = facts
	return result
}

func titles(found []finding) []string {
	return lo.Map(found, func(f finding, _ int) string { return f.Title })
}

func TestAFailedStepIsToldInWords(t *testing.T) {
	failure := report.Result{
		Check: storing("Naps"), Verdict: report.Fail, Message: "delete: self: not gone", TypedCause: report.Cause{Kind: "Bed"},
		Steps: []report.Step{
			{Text: "hold: true", Verb: "hold", Verdict: report.Pass},
			{Text: "delete: self", Verb: "delete", Verdict: report.Fail},
		},
	}
	found := findings(rollback("Naps", nil, []report.Result{failure}), witnessed("Naps"), nil)
	require.Equal(t, []string{"A stored Bed cannot be deleted after Naps is turned off in kubelet"}, titles(found))
}

func TestEachCauseIsOneFindingWithItsConsequences(t *testing.T) {
	follower := refusing("Pod", "f", "spec.c: Forbidden")
	follower.Follows = "another"
	second := []report.Result{
		refusing("Pod", "a", "spec.nap: Invalid value: too long"),
		refusing("Job", "b", "spec.template.spec.nap: Invalid value: too long"),
		breach(scenarios.WritesAccepted, "Job", "c", "controllerManager's create of pods", "controllerManager", `Pod "*" is invalid: spec.nap: Invalid value: too long`),
		breach(scenarios.WritesSettle, "Job", "c", "controllerManager keeps writing jobs/status", "controllerManager", ""),
		refusing("Service", "d", "spec.nap: Unsupported value"),
		follower,
	}
	// The pod goes on refusing updates. That its container stops later is another fault.
	third := []report.Result{second[0], with(report.Facts{Container: "stopped"}, breach(scenarios.WorkloadsUndisturbed, "Pod", "a", "was stopped: its pod failed", "kubelet", ""))}
	fourth := []report.Result{breach(scenarios.WorkloadsRestart, "Pod", "e", "does not start again", "kubelet", "no naps")}
	found := findings(rollback("Naps", second, third, fourth), witnessed("Naps"), nil)
	require.Equal(t, []string{
		"Pod refuses every update after Naps is turned off in kube-apiserver",
		"Service refuses every update after Naps is turned off in kube-apiserver",
		"A running container is stopped after Naps is turned off in kubelet",
		"Pod does not start again after Naps is turned off in kubelet",
	}, titles(found))
	assert.Equal(t, []string{"Pod", "Job"}, found[0].Kinds)
	assert.Equal(t, []string{"kube-controller-manager's create of pods for a Job stays refused", "kube-controller-manager keeps writing jobs/status"}, found[0].Consequences)
}

func TestAKnownBugIsLabelledOnlyWhereItApplies(t *testing.T) {
	bundled, err := scenarios.Bundled()
	require.NoError(t, err)
	const gate, issues = "RelaxedServiceNameValidation", "https://github.com/kubernetes/kubernetes/issues/"
	ingress := refusing("Ingress", "a", "spec.defaultBackend.service.name: Invalid value")
	panics := func(words string) report.Result {
		const function = "k8s.io/kubernetes/pkg/apis/resource/validation.validateRequestPolicyRangeStep"
		return with(report.Facts{Function: function}, breach(scenarios.NoPanics, "", "", "in "+function, "apiserver", words))
	}
	for _, c := range []struct {
		gate, release string
		result        report.Result
		want          string
	}{
		{gate, "1.34.3", ingress, issues + "135425"}, {gate, "1.37.2", ingress, ""}, {"Naps", "1.34.3", ingress, ""},
		{"Naps", "1.34.3", panics("integer divide by zero"), issues + "139653"}, {"Naps", "1.34.3", panics("nil pointer"), ""},
	} {
		s := rollback(c.gate, []report.Result{c.result})
		s.Kubernetes = c.release
		found := findings(s, witnessed("Naps"), bundled)
		require.Len(t, found, 1)
		assert.Equal(t, c.want, found[0].URL, found[0].Title)
	}
}

func TestADetectorsCountIsNotCalledAPanic(t *testing.T) {
	counted := breach(scenarios.NoPanics, "", "", "counts a fault of its own in naps_total", "apiserver", "")
	assert.Equal(t, "kube-apiserver counts a fault of its own in naps_total", fault(counted, witnessed("Naps")))
}

func TestAGateSharesTheFindingOfOneThatGoesOffWithIt(t *testing.T) {
	loops := func(gate, known string, dependents map[string]bool) *example {
		return &example{&report.Finding{Fault: "Bed loops", Known: known}, reproduce.Case{Gate: gate, Dependents: dependents}}
	}
	parent, child, other := loops("Naps", "", map[string]bool{"Snores": true}), loops("Snores", "It tosses.", nil), loops("Dreams", "", nil)
	shareWhatIsKnown([]*example{parent, child, other})
	assert.Equal(t, child.finding.Folder(), parent.finding.Folder())
	assert.NotEqual(t, child.finding.Folder(), other.finding.Folder())
}

func TestAFieldThatTwoKindsLoseInDifferentPhasesIsOneCause(t *testing.T) {
	loses := func(kind, member string, phase int) failure {
		return failure{result: breach(scenarios.StoredFieldsSurvive, kind, "a", "loses a field", "apiserver", ""), phase: phase, subject: checks.Subject{Member: member}}
	}
	assert.True(t, loses("Pod", "PodSpec.nap", 1).sameCause(loses("Job", "PodSpec.nap", 2)))
	assert.False(t, loses("Pod", "PodSpec.nap", 1).sameCause(loses("Job", "JobSpec.nap", 2)))
}
