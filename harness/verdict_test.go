package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
)

// concluded is a case with the gate on and then off, whose second phase has these results.
func concluded(t *testing.T, known string, results ...report.Result) *caseRun {
	t.Helper()
	s := scenario(t, "matrix: {apiserver: [disable]}\nknown: ["+known+"]")
	c := newCaseRun(&job{scenario: s, release: "1.33.4"}, s.Cases[0])
	c.ran = [][]string{{"c"}, {"c"}}
	c.add(1, results...)
	c.conclude()
	return c
}

var (
	ran     = []report.Step{{Text: "create: o"}}
	passed  = report.Result{Check: "c", Verdict: report.Pass, Steps: ran}
	failed  = report.Result{Check: "c", Verdict: report.Fail, Steps: ran, Message: "boom"}
	looping = report.Result{Check: "c", Invariant: "writes-settle", Verdict: report.Fail, Message: "boom"}
	held    = report.Result{Invariant: "components-start", Verdict: report.Pass}
	erred   = report.Result{Verdict: report.Error, Message: "etcd is gone"}
)

func TestVerdicts(t *testing.T) {
	const forCheck, forLoop = `{check: c, message: boom, reason: r`, `{invariant: writes-settle, message: boom, reason: r`
	for name, c := range map[string]struct {
		known   string
		results []report.Result
		want    report.Verdict
	}{
		"a pass":                        {"", []report.Result{passed, held}, report.Pass},
		"invariants alone are no pass":  {"", []report.Result{held}, report.Skip},
		"but they can fail":             {"", []report.Result{looping}, report.Fail},
		"an error outranks a failure":   {"", []report.Result{failed, erred}, report.Error},
		"a zero result is no pass":      {"", []report.Result{passed, {}}, report.Error},
		"known":                         {forCheck + "}", []report.Result{failed}, report.Known},
		"known twice":                   {forCheck + "}, " + forCheck + "}", []report.Result{failed}, report.Known},
		"another message":               {`{check: c, message: bang, reason: r, sometimes: true}`, []report.Result{failed}, report.Fail},
		"another phase":                 {forCheck + ", if: apiserver, sometimes: true}", []report.Result{failed}, report.Fail},
		"another release":               {forCheck + `, kubernetes: "<1.30"}`, []report.Result{failed}, report.Fail},
		"an invariant is not its check": {forCheck + ", sometimes: true}", []report.Result{passed, looping}, report.Fail},
		"one known hides no other":      {forLoop + "}", []report.Result{failed, looping}, report.Fail},
		"a stale entry fails":           {forLoop + "}", []report.Result{passed}, report.Fail},
		"and cannot be excused":         {forLoop + `}, {invariant: writes-settle, message: ".", reason: r, sometimes: true}`, []report.Result{passed}, report.Fail},
		"unless it says sometimes":      {forLoop + ", sometimes: true}", []report.Result{passed}, report.Pass},
	} {
		assert.Equal(t, c.want, concluded(t, c.known, c.results...).result.Verdict, name)
	}
}

func TestSharingMustNotDecideAVerdict(t *testing.T) {
	agreed := confirm(concluded(t, "", failed), concluded(t, "", failed)).result
	assert.Equal(t, report.Fail, agreed.Verdict)
	assert.True(t, agreed.Rerun)

	differed := confirm(concluded(t, "", failed), concluded(t, "", passed))
	assert.Equal(t, report.Error, differed.result.Verdict)
	assert.Contains(t, differed.result.Reason, "was a pass alone")
	assert.False(t, differed.has(report.Fail), "nothing is blamed on Kubernetes")
}
