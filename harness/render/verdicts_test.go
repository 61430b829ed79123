package render

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestEveryReportShowsWhatWasNotJudgedAndEveryWarning(t *testing.T) {
	for name, out := range outputs(t, mixed()) {
		assert.Regexp(t, `(?i)not judged:(</b>)? workloads-undisturbed: Pod/a never ran: no node fits \(2 objects, 1 case\)`, out, name)
		assert.Regexp(t, `(?i)warning:(</b>)? +sleep.yaml:31: Pod has no field spec.hook`, out, name)
	}
	assert.Contains(t, annotations(t, mixed()), "::warning file=sleep.yaml,")
}

func TestAWarningFailsOnlyAStrictRun(t *testing.T) {
	s := passing("s", "kubelet")
	s.Warnings = []string{"no such field"}
	assert.Equal(t, []int{0, 1}, []int{reportOf(s).ExitCode(false), reportOf(s).ExitCode(true)})
}

func TestAFailureBesideAnErrorIsNotLost(t *testing.T) {
	r := sample(t, "mistakes")
	r.Scenarios[0].Cases = r.Scenarios[0].Cases[1:]
	require.Equal(t, report.Error, r.Scenarios[0].Cases[0].Verdict)
	assert.Equal(t, 1, r.ExitCode(false))

	all := outputs(t, r)
	assert.Contains(t, all["terminal"], "FAIL  1 case: 1 error")
	assert.Contains(t, all["report.html"], "1 of 1 case failed")
	var junit junitSuites
	require.NoError(t, xml.Unmarshal([]byte(all["junit_gatematrix.xml"]), &junit))
	require.Equal(t, junitCounts{Tests: 1, Failures: 1}, junit.junitCounts)
	assert.Contains(t, junit.Suites[0].Cases[0].Failure.Message, "the answer is 41")
	assert.Contains(t, junit.Suites[0].Cases[0].Failure.Text, "division by zero")

	onlyError := sample(t, "mistakes")
	onlyError.Scenarios[0].Cases = onlyError.Scenarios[0].Cases[1:]
	onlyError.Scenarios[0].Cases[0].Phases[0].Results[0].Verdict = report.Pass
	assert.Equal(t, 3, onlyError.ExitCode(false))
	differences := report.Diff(onlyError, r)
	require.Len(t, differences, 1)
	assert.Contains(t, differences[0].String(), "error -> error  NEW FAILURE: the answer is 41")
	assert.Empty(t, report.Diff(r, r))
}

func TestOnlyAWholeRunOfSkipsIsBadUsage(t *testing.T) {
	skipped := func(id string, shard *report.Shard) *report.Report {
		r := reportOf(report.Scenario{Name: "s", Cases: []report.Case{{ID: id, Verdict: report.Skip}}})
		r.Shard = shard
		return r
	}
	first, second := skipped("kubelet=on", &report.Shard{Index: 0, Count: 2}), skipped("kubelet=off", &report.Shard{Index: 1, Count: 2})
	assert.Equal(t, 0, first.ExitCode(true))
	assert.Equal(t, 2, skipped("kubelet=on", &report.Shard{Count: 1}).ExitCode(false))
	merged, err := report.Merge([]string{written(t, first, "report.json"), written(t, second, "report.json")})
	require.NoError(t, err)
	assert.Equal(t, 2, merged.ExitCode(false))

	assert.Equal(t, 2, reportOf(swept(3).Scenarios[2]).ExitCode(true), "a sweep whose only gate has no evidence")
	assert.Equal(t, 0, reportOf(mixed().Scenarios[2]).ExitCode(true), "a case ran, without the gate")
}

func TestObjectsAreGroupedByCause(t *testing.T) {
	s := passing("s", "kubelet")
	for _, id := range []string{"kubelet=disable", "kubelet=re-enable"} {
		breach(&s, id, 1, "objects-stay-valid", "Pod/a", "refuses updates")
		breach(&s, id, 1, "objects-stay-valid", "Pod/b", "refuses updates")
		breach(&s, id, 1, "objects-stay-valid", "Pod/c", "cannot be listed")
	}
	all := outputs(t, reportOf(s))
	assert.Equal(t, 4, strings.Count(all["terminal"], "FAIL  s  "), "each cause once in each case")
	assert.Equal(t, 2, strings.Count(all["report.md"], "FAIL  s  "), "each cause once")
	for name, out := range all {
		inOrder(t, name, out, "Pod/a refuses updates", "likewise: Pod/b", "Pod/c cannot be listed")
	}
}

func TestEveryFailureThatAKnownEntryExplainsIsShown(t *testing.T) {
	s := passing("s", "kubelet")
	known := func(invariant, object, fault, follows string) {
		result := breach(&s, "kubelet=disable", 1, invariant, object, fault)
		result.Verdict, result.Reason, result.Follows = report.Known, "One reason for all.", follows
		result.TypedCause = report.Cause{Invariant: invariant, Kind: report.KindOf(object), Fault: fault}
	}
	known("objects-stay-valid", "Service/a", "refuses updates", "")
	known("objects-stay-valid", "Ingress/b", "refuses updates", "")
	known("writes-accepted", "Ingress/b", "gets no status", "Ingress/b refuses updates")
	find(&s, "kubelet=disable").Verdict = report.Known
	for name, out := range outputs(t, reportOf(s)) {
		inOrder(t, name, out, "Service/a refuses updates", "Ingress/b refuses updates", "Ingress/b gets no status", "follows from: Ingress/b refuses updates")
		assert.Contains(t, out, "One reason for all.", name)
	}
}

func TestKubernetesWordsTellCausesApart(t *testing.T) {
	s := passing("s", "kubelet")
	for i, words := range []string{`"pod-x7k2p" is invalid: no hook`, `"pod-bcdfg" is invalid: no hook`, `"pod-x7k2p" is forbidden: over quota`} {
		c := &s.Cases[i]
		c.Verdict, c.Phases[0].Results = report.Fail, []report.Result{
			{Check: hookCheck, Verdict: report.Fail, Cause: "refused", Steps: []report.Step{{Verdict: report.Fail, Refusal: words}}},
			{Invariant: "workloads-undisturbed", Verdict: report.Skip, Cause: "never started", Message: "never started: " + words},
		}
	}
	assert.Len(t, groupedCauses(&s), 2)
	assert.Len(t, allUnjudged(&s), 2)
}

func TestASentenceStandsOnlyWhereItsStepHeld(t *testing.T) {
	s := passing("s", "apiserver", "kubelet")
	speak(&s)
	broken := &find(&s, failingID).Phases[1].Results[0]
	broken.Verdict, broken.Steps[0].Verdict, broken.Steps[0].Says = report.Fail, report.Fail, "Nobody may read this."
	find(&s, "apiserver=disable,kubelet=off").Phases[1].Results[0].Steps[0].Says = "It depends on history."

	states, _ := stateViews(&s)
	said := map[string][]string{}
	for _, state := range states {
		said[state.State] = state.Sentences
	}
	assert.Equal(t, map[string][]string{
		"apiserver off, kubelet off": {"In apiserver=off,kubelet=off: A stored hook is ignored.", "In apiserver=disable,kubelet=off: It depends on history."},
		"apiserver off, kubelet on":  {"A stored hook delays termination (20.1 s to 20.3 s)."},
		"apiserver on, kubelet off":  {"A stored hook is ignored."},
		"apiserver on, kubelet on":   {"A stored hook delays termination (20.1 s to 20.3 s)."},
	}, said)
	assert.Len(t, sequenceViews(&s), 21)
	for name, out := range outputs(t, reportOf(s)) {
		assert.NotContains(t, out, "Nobody may read this", name)
	}
}

func TestALargeMatrixTellsOnlyItsPlainSequences(t *testing.T) {
	s := passing("s", "apiserver", "scheduler", "kubelet")
	speak(&s)
	assert.Len(t, sequenceViews(&s), 3*7, "three sequences, on each set of axes that can move while the rest stay on")
}
