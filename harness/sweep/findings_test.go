package sweep

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestAFailedStepIsToldInWordsAndValues(t *testing.T) {
	failure := report.Result{
		Check: storing("Naps"), Verdict: report.Fail, Message: "expect: self.turns == 0: false", Cause: "false",
		Steps: []report.Step{
			{Text: "hold: true", Verb: "hold", Verdict: report.Pass},
			{Text: "expect: self.turns == 0", Verdict: report.Fail, Values: []report.Value{{Expr: "self.turns", Value: "52"}}},
		},
	}
	s := &report.Scenario{Cases: []report.Case{{Phases: []report.Phase{{Results: []report.Result{failure}}}}}}
	found := findings(s, witnessed("Naps"))
	require.Len(t, found, 1)
	assert.Equal(t, "this check fails: stored objects outlive the flips", found[0].Cause)
	assert.Contains(t, found[0].BugReport, "self.turns = 52")
	assert.NotContains(t, found[0].BugReport, "hold: true")
}

func TestEachCauseIsOneFinding(t *testing.T) {
	refusing := func(kind, name, follows string) report.Result {
		const fault = "refuses an update of one label"
		return report.Result{
			Invariant: "objects-stay-valid", Verdict: report.Known, Object: kind + "/" + name, Cause: fault, Follows: follows,
			TypedCause: report.Cause{Invariant: "objects-stay-valid", Kind: kind, Fault: fault},
		}
	}
	results := []report.Result{refusing("Service", "a", ""), refusing("Ingress", "a", ""), refusing("Service", "b", ""), refusing("Pod", "a", "another")}
	var causes []string
	for _, f := range findings(&report.Scenario{Cases: []report.Case{{Phases: []report.Phase{{Results: results}}}}}, witnessed("Naps")) {
		causes = append(causes, f.Cause)
	}
	assert.Equal(t, []string{"objects-stay-valid: Service refuses an update of one label", "objects-stay-valid: Ingress refuses an update of one label"}, causes)
}
