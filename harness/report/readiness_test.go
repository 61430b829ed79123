package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// only returns a passing API server × kubelet scenario with just these cases.
func only(ids ...string) *Scenario {
	all := passing("s", "apiserver", "kubelet")
	s := all
	s.Cases = nil
	for _, id := range ids {
		s.Cases = append(s.Cases, *find(&all, id))
	}
	return &s
}

func answerTo(t *testing.T, s *Scenario, question string) string {
	t.Helper()
	for _, a := range s.answers() {
		if strings.Contains(a.Question, question) {
			return strings.Join(a.Lines, "\n")
		}
	}
	require.FailNow(t, "no such question", question)
	return ""
}

func TestWithoutAFlipNothingIsClaimedAboutFlips(t *testing.T) {
	s := only("apiserver=on,kubelet=on")
	for _, question := range []string{"in a running cluster", "be disabled", "enabled again", "mid-rollout", "upgrade"} {
		assert.Equal(t, notTested, answerTo(t, s, question), question)
	}
	assert.Equal(t, 4, strings.Count(answerTo(t, s, "running workloads"), "not tested"))
	assert.Contains(t, answerTo(t, s, "signals"), "no baseline")
}

func TestAnswersFollowTheFlipsThatRan(t *testing.T) {
	s := only("apiserver=on,kubelet=re-enable")
	assert.Equal(t, notTested, answerTo(t, s, "in a running cluster"))
	assert.Equal(t, "The gate was turned back on in 1 case.\nHeld: "+hookCheck+".\nNot tested on: apiserver.", answerTo(t, s, "enabled again"))
	assert.Contains(t, answerTo(t, s, "running workloads"), "Running workloads: not tested")

	phases := s.Cases[0].Phases
	phases[1].Results[0].Verdict = Fail
	assert.Contains(t, answerTo(t, s, "be disabled"), "FAILED in 1 case")
	assert.NotContains(t, answerTo(t, s, "be disabled"), "Held")

	phases[2].Results = []Result{{Verdict: Skip}}
	assert.Equal(t, notTested, answerTo(t, s, "enabled again"))
	phases[2].Results = []Result{{Invariant: "components-start", Verdict: Pass}}
	assert.Equal(t, notTested, answerTo(t, s, "enabled again"), "no check ran")
	phases[2].Results = []Result{{Verdict: Error, Message: "no metric"}}
	assert.Regexp(t, "^Not tested.\nThe harness could not tell .*no metric.$", answerTo(t, s, "enabled again"))
}

func TestUpgradesAreNamed(t *testing.T) {
	s := only(failingID)
	s.Cases[0].Phases[0].Releases = map[string]string{"kubelet": "1.32.3"}
	s.Cases[0].Phases[1].Releases = map[string]string{"kubelet": "1.33.4"}
	assert.Contains(t, answerTo(t, s, "upgrade"), "kubelet from 1.32.3 to 1.33.4")
	assert.Equal(t, "apiserver on, kubelet on@1.32.3", s.states(&s.Cases[0].Phases[0]))
}

func TestNotInThisReleaseNeverReadsAsAPass(t *testing.T) {
	r := reportOf(mixed().Scenarios[2])
	for _, out := range []string{text(t, r, false), content(t, written(t, r, "report.md"))} {
		assert.Contains(t, out, notInRelease)
		assert.NotRegexp(t, "(?i)pass|Held:", out)
	}
	assert.Contains(t, content(t, written(t, r, "junit_gatematrix.xml")), `tests="5" failures="0" errors="0" skipped="5"`)
}

func TestAKnownFailureDoesNotHideThatTheGateIsMissing(t *testing.T) {
	s := mixed().Scenarios[2]
	s.Cases[0].Verdict = Known
	assert.Equal(t, notInRelease, s.status())
	s.Cases[0].Verdict = Fail
	assert.Equal(t, string(Fail), s.status())
}
