package steps

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

func TestAStepThatAsksForAMisspeltNameIsAnError(t *testing.T) {
	const pod, metrics = "{create: pod}, ", "{metrics: {component: kubelet}}, "
	type verdicts = []report.Verdict
	const pass, fail, erred = report.Pass, report.Fail, report.Error
	for _, test := range []struct {
		lists           string
		changesReleases bool
		first, last     verdicts
	}{
		{lists: `each: [` + pod + `{expect: 'condition(self, "Ready") == "True"'}]`, first: verdicts{pass}, last: verdicts{pass}},
		{lists: `each: [` + pod + `{expect: 'condition(self, "Ready") == ""'}]`, first: verdicts{fail}, last: verdicts{fail}},
		{lists: `each: [` + pod + `{expect: 'condition(self, "Redy") == ""'}]`, first: verdicts{pass}, last: verdicts{pass, erred}},
		{lists: `each: [` + pod + `{expect: 'condition(self, "Redy") == "True"'}]`, first: verdicts{erred}, last: verdicts{erred}},
		{lists: `each: [` + pod + `{expect: 'condition(self, "Redy") == "True"'}]`, changesReleases: true, first: verdicts{fail}, last: verdicts{erred}},
		{lists: `each: [` + pod + `{expect: 'condition(self, "Redy") == ""', if: phase > 1}]`, first: verdicts{pass}, last: verdicts{pass}},
		{lists: `setup: [` + metrics + `{expect: 'metric("took") == 0'}]`, first: verdicts{pass}, last: verdicts{erred}},
		// The component shows "broken" only after the step, while the phase settles.
		{lists: `setup: [` + metrics + `{expect: 'metric("broken") == 0', once: true}]`, first: verdicts{pass}},
		{lists: `setup: [` + metrics + `{expect: 'metric("borken") == 0', once: true}]`, first: verdicts{pass}, last: verdicts{erred}},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newTestRunner(t, "checks: [{name: c, "+test.lists+"}]")
			for phase, want := range []verdicts{test.first, test.last} {
				results := b.Phase(t.Context(), scenarios.Vars{Phase: phase, Last: phase == 1, Node: "node"})
				time.Sleep(12 * time.Second)
				var got verdicts
				for _, result := range b.JudgeNames(t.Context(), results, test.changesReleases) {
					if got = append(got, result.Verdict); result.Verdict == erred {
						assert.Contains(t, result.Message, "did you mean")
					}
				}
				assert.Equal(t, want, got, "phase %d of %s", phase, test.lists)
			}
		})
	}
}
