package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/prr"
	"github.com/gatematrix/gatematrix/harness/report"
)

// only returns a passing API server × kubelet scenario with just these cases.
func only(ids ...string) *report.Scenario {
	all := passing("s", "apiserver", "kubelet")
	s := all
	s.Cases = nil
	for _, id := range ids {
		s.Cases = append(s.Cases, *find(&all, id))
	}
	s.Selection = &report.Selection{ScenarioCases: len(ids)}
	return &s
}

func answerTo(t *testing.T, s *report.Scenario, question string) string {
	t.Helper()
	for _, a := range prr.ForScenario(s) {
		if strings.Contains(a.Question, question) {
			return strings.Join(slices.Concat([]string{a.Lead}, a.Lines, []string{a.Method, a.Command}), "\n")
		}
	}
	require.FailNow(t, "no such question", question)
	return ""
}

func TestWithoutAFlipNothingIsClaimedAboutFlips(t *testing.T) {
	s := only("apiserver=on,kubelet=on")
	require.Len(t, prr.ForScenario(s), 9)
	for _, a := range prr.ForScenario(s)[1:] {
		assert.Regexp(t, "^Not tested: ", a.Lead, a.Question)
		assert.Empty(t, a.Method, a.Question)
	}
	assert.Contains(t, answerTo(t, s, "live cluster"), "Changing it in a live cluster: not tested.")
	assert.Contains(t, answerTo(t, s, "metrics"), "no baseline")
}

func TestAnswersFollowTheFlipsThatRan(t *testing.T) {
	s := only("apiserver=on,kubelet=re-enable")
	speak(s)
	assert.Regexp(t, `^Yes, as far as it was tested, with the reservations below.
Then, with apiserver on, kubelet off: A stored hook is ignored.
Not tested on: apiserver.
Tested by turning the gate off .* in 1 case .*
gatematrix run .* --case apiserver=on,kubelet=re-enable$`, answerTo(t, s, "be disabled"))
	assert.Contains(t, answerTo(t, s, "reenable"), "kubelet on: A stored hook delays termination (20.3 s).")
	assert.Contains(t, answerTo(t, s, "running workloads"), "Its effect on running workloads was not tested.")

	phases := s.Cases[0].Phases
	phases[1].Results[0].Verdict, phases[1].Results[0].Steps[0].Verdict = report.Fail, report.Fail
	assert.Regexp(t, "^No, .*\nFAILED in 1 case", answerTo(t, s, "be disabled"))
	assert.NotContains(t, answerTo(t, s, "be disabled"), "is ignored")
	assert.NotContains(t, answerTo(t, s, "reenable"), "FAILED")

	phases[2].Objects = 0
	for _, results := range [][]report.Result{{{Verdict: report.Skip}}, {{Invariant: "components-start", Verdict: report.Pass}}, {{Check: hookCheck, Verdict: report.Fail, Stale: true}}} {
		phases[2].Results = results
		assert.Regexp(t, "^Not tested: ", answerTo(t, s, "reenable"), results)
	}
	phases[2].Objects, phases[2].Results = 1, []report.Result{{Invariant: "components-start", Verdict: report.Pass}, {Verdict: report.Error, Message: "no metric"}}
	assert.Regexp(t, "^Not tested: .*\nThe harness could not tell .*no metric.", answerTo(t, s, "reenable"))
}

func TestAFailureIsToldUnderTheChangeThatBringsItOn(t *testing.T) {
	s := passing("s", "apiserver", "kubelet")
	eachPhase(&s, func(c *report.Case, i int, p *report.Phase) {
		if i > 0 && c.Phases[i-1].Gates["apiserver"] && !p.Gates["apiserver"] {
			breach(&s, c.ID, i, "objects-stay-valid", "Pod/a", "refuses updates")
		}
		if !p.Gates["apiserver"] && p.Gates["kubelet"] {
			loop := breach(&s, c.ID, i, "writes-settle", "Pod/a", "is written for ever")
			loop.Verdict, p.IdleWrites = report.Known, 1
		}
	})
	var told []string
	for _, a := range prr.ForScenario(&s) {
		for _, cause := range []string{"refuses updates", "written for ever"} {
			if strings.Contains(strings.Join(a.Lines, " "), cause) {
				told = append(told, a.Question[:18]+": "+cause)
			}
		}
	}
	assert.Equal(t, []string{"Can the feature be: refuses updates", "How can a rollout : written for ever"}, told)
	assert.Regexp(t, "^No, ", answerTo(t, &s, "be disabled"))
	assert.Regexp(t, "^Turning the gate back on was not seen to break anything, with the reservations", answerTo(t, &s, "reenable"))
	assert.Regexp(t, "(?s)^Yes, it can fail.*Broken after disabling", answerTo(t, &s, "running workloads"))
	assert.Regexp(t, "(?s)^Watch for writes that never stop.*busiest phase .*: 1 in 10 s of watching.*had 0 in 10 s", answerTo(t, &s, "metrics"))
}

func TestAnAnswersCommandShowsItsFailureAfterItsChange(t *testing.T) {
	s := passing("s", "apiserver", "kubelet")
	breach(&s, "apiserver=off,kubelet=disable", 1, "writes-settle", "Pod/a", "is written for ever")
	breach(&s, "apiserver=re-enable,kubelet=on", 2, "writes-settle", "Pod/a", "is written for ever")
	assert.Regexp(t, "(?s)FAILED in 1 case, .*--case apiserver=re-enable,kubelet=on$", answerTo(t, &s, "reenable"))
}

func TestWhatWasNotJudgedIsAReservation(t *testing.T) {
	s := passing("s", "kubelet")
	assert.Regexp(t, "^Yes. Nothing broke", answerTo(t, &s, "be disabled"))
	p := &find(&s, "kubelet=disable").Phases[1]
	p.Results = append(p.Results, neverRan("Pod/a"))
	for _, question := range []string{"be disabled", "running workloads"} {
		assert.Regexp(t, "(?s)with the reservations below.*Not judged: workloads-undisturbed: Pod/a never ran", answerTo(t, &s, question))
	}
}

func TestDefaultBehaviourChangesOnlyWithoutAStepsHelp(t *testing.T) {
	s := passing("s", "kubelet")
	eachPhase(&s, func(_ *report.Case, _ int, p *report.Phase) { p.Results[0].Steps[0].Verb = "expect" })
	on, off := &find(&s, "kubelet=enable").Phases[1], &find(&s, "kubelet=disable").Phases[1]
	on.Changes = []report.Change{{Check: hookCheck, Object: "Pod/a", Path: "status.new", After: "1"}, {Check: hookCheck, Object: "Pod/a", Path: "status.podIP", After: "1"}}
	assert.Regexp(t, "^Not tested: ", answerTo(t, &s, "default behavior"), "both fields may just be late")
	off.Changes = []report.Change{on.Changes[1], {Object: "Pod/b", Path: "status.new", Before: "1"}, {Object: "Pod/b", Path: "status.podIP", Before: "1"}}
	assert.Regexp(t, `^Yes. .*: Pod status.new.\n`, answerTo(t, &s, "default behavior"))
	on.Results[0].Steps[0].Verb = "patch"
	assert.Regexp(t, "^Not tested: ", answerTo(t, &s, "default behavior"))
}

func TestUpgradesAreNamed(t *testing.T) {
	s := only("apiserver=on,kubelet=re-enable")
	c := &s.Cases[0]
	c.Phases = append(c.Phases, c.Phases[2])
	for i, release := range []string{"1.9.3", "1.33.4", "1.33.4", "1.33.4"} {
		c.Phases[i].Releases = map[string]string{"kubelet": release}
	}
	assert.Regexp(t, `^Only in part. An upgrade was tested on kubelet. A rollback was not tested. .*: kubelet 1.9.3 -> 1.33.4\. The .* path was not tested`, answerTo(t, s, "upgrade"))
	c.Phases[2].Releases["kubelet"] = "1.9.3"
	assert.Regexp(t, "^Yes, .* path was tested on kubelet", answerTo(t, s, "upgrade"))
	c.Phases[0].Releases["apiserver"], c.Phases[1].Releases["apiserver"] = "1.32.3", "1.33.4"
	assert.Regexp(t, "^Only in part. An upgrade was tested on apiserver and kubelet. A rollback was tested on kubelet.", answerTo(t, s, "upgrade"))
	c.Phases[0].Releases["apiserver"] = "1.33.4"
	assert.Equal(t, "apiserver on, kubelet on@1.9.3", summary.States(s, &c.Phases[0]))
}

func TestSeveralScenariosAnswerTogether(t *testing.T) {
	good, bad := passing("good", "kubelet"), passing("bad", "kubelet")
	breach(&bad, "kubelet=disable", 1, "objects-stay-valid", "Pod/a", "refuses updates")
	answers := prr.Answers(reportOf(*only("apiserver=on,kubelet=on"), good, bad))
	inOrder(t, "the answer", answers[2].Markdown, "No, not safely", "scenario bad", "Yes. Nothing broke", "scenario good")
	assert.NotContains(t, answers[2].Markdown, "Not tested")
	assert.Equal(t, 1, strings.Count(answers[8].Markdown, "Not tested"))
}

func TestNotInThisReleaseNeverReadsAsAPass(t *testing.T) {
	r := reportOf(mixed().Scenarios[2])
	for _, out := range []string{text(t, r, false), content(t, written(t, r, "report.md"))} {
		assert.Contains(t, out, summary.NotInRelease)
		assert.NotRegexp(t, "(?i)pass|Held:", out)
	}
	assert.Contains(t, content(t, written(t, r, "junit_gatematrix.xml")), `tests="5" failures="0" errors="0" skipped="5"`)
}

func TestAKnownFailureDoesNotHideThatTheGateIsMissing(t *testing.T) {
	s := mixed().Scenarios[2]
	s.Cases[0].Verdict = report.Known
	assert.Equal(t, summary.NotInRelease, scenarioStatus(&s))
	s.Cases[0].Verdict = report.Fail
	assert.Equal(t, string(report.Fail), scenarioStatus(&s))
}

func eachPhase(s *report.Scenario, visit func(c *report.Case, i int, p *report.Phase)) {
	for _, p := range summary.Phases(s) {
		visit(p.Case, p.Index, p.Phase())
	}
}
