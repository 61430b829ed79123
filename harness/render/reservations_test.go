package render

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/prr"
	"github.com/gatematrix/gatematrix/harness/report"
)

func TestNoPlainYesWhereTheRunShowsLess(t *testing.T) {
	off := func(s *report.Scenario) *report.Phase { return &find(s, "kubelet=disable").Phases[1] }
	for want, change := range map[string]func(*report.Scenario){
		"Checks that --check left out: fails.":  func(s *report.Scenario) { s.Selection.ChecksLeftOut = []string{"fails"} },
		"only 4 of the scenario's 5 cases":      func(s *report.Scenario) { s.Cases = s.Cases[1:] },
		"--check or --case left out: other.":    func(s *report.Scenario) { s.Selection.ScenariosLeftOut = []string{"other"} },
		"does not record whether --check":       func(s *report.Scenario) { s.Selection = nil },
		"such as: Pod has no field spec.hook.":  func(s *report.Scenario) { s.Warnings = []string{"Pod has no field spec.hook"} },
		"proxy, which had no change of the gat": func(s *report.Scenario) { off(s).Releases = map[string]string{"proxy": s.Kubernetes} },
		"The control plane emulated 1.32": func(s *report.Scenario) {
			s.Notes = []string{"The control plane runs 1.33.4 with --emulated-version=1.32."}
			*s = readBack(t, reportOf(*s)).Scenarios[0]
		},
		"apiserver and scheduler, which never had the gate on": func(s *report.Scenario) {
			s.Defaults = map[string]map[string]bool{"apiserver": {"SomeGate": false}, "scheduler": {"SomeGate": false}}
		},
		"apiserver, which never had the gate off": func(s *report.Scenario) {
			s.Defaults = map[string]map[string]bool{"apiserver": {"SomeGate": true}}
		},
		"Not run to the end: 1 case, such as kubelet=re-enable: --fail-fast stopped": func(s *report.Scenario) {
			c := find(s, "kubelet=re-enable")
			c.Verdict, c.Reason = report.Skip, "--fail-fast stopped"
			for i := range c.Phases {
				c.Phases[i] = report.Phase{Gates: c.Phases[i].Gates}
			}
		},
		"whether the restless objects of these checks keep running and come to rest: loops": func(s *report.Scenario) {
			first := &find(s, "kubelet=disable").Phases[0]
			first.Results = append(first.Results, report.Result{Check: "loops", Verdict: report.Pass, Steps: []report.Step{{Text: "create: pod", Restless: true, Verb: "create", Verdict: report.Pass}}})
		},
		`a pod of "runs" was deleted`: func(s *report.Scenario) {
			off(s).Changes = []report.Change{{Check: "runs", Object: "Pod/a", Before: "exists"}}
		},
	} {
		s := passing("s", "kubelet")
		assert.Regexp(t, "^Yes. Nothing broke", answerTo(t, &s, "be disabled"))
		assert.Regexp(t, "^No failure was seen. ", answerTo(t, &s, "running workloads"))
		change(&s)
		changed := &reportOf(s).Scenarios[0]
		for _, question := range []string{"be disabled", "running workloads"} {
			assert.Regexp(t, "^[^\n]*with the reservations below", answerTo(t, changed, question), want)
			assert.Contains(t, answerTo(t, changed, question), want)
		}
	}
}

func TestAPodThatWasNotJudgedIsNotCalledUndisturbed(t *testing.T) {
	s := passing("s", "kubelet")
	c := find(&s, "kubelet=disable")
	c.Phases[1].Results = append(c.Phases[1].Results, report.Result{Invariant: "workloads-undisturbed", Verdict: report.Pass})
	c.Phases[1].Results[0].Steps[0].Verb = "delete"
	c.Phases[1].Changes = []report.Change{{Check: hookCheck, Object: "Pod/a", Before: "exists"}}
	assert.Contains(t, answerTo(t, &s, "running workloads"), "Of the running containers that were judged, no change", "a step deleted it")

	c.Phases[0].Results[0].Steps[0].Restless = true
	breach(&s, c.ID, 1, "status-holds", "Pod/a", "loses status.podIP")
	for want, change := range map[string]report.Change{
		"was deleted": {Before: "exists"},
		"failed":      {Path: "status.phase", Before: `"Running"`, After: `"Failed"`},
		"stopped":     {Path: "status.containerStatuses[name=c].state.running", Before: "{}"},
		"restarted":   {Path: "status.containerStatuses[name=c].restartCount", Before: "0", After: "1"},
	} {
		change.Check, change.Object = hookCheck, "Pod/a"
		c.Phases[1].Changes = []report.Change{change}
		assert.Regexp(t, `(?s)Running workloads may be affected.*" `+want, answerTo(t, &s, "running workloads"))
	}
}

func TestDisablingEachComponentAloneIsNotDisablingTheFeature(t *testing.T) {
	s := only("apiserver=disable,kubelet=off", "apiserver=off,kubelet=disable")
	assert.Contains(t, answerTo(t, s, "be disabled"), "No case took the gate from on in all of apiserver and kubelet to off in all of them.")
	assert.Regexp(t, "^Only in part. .* on in 0 cases, off in 2", answerTo(t, s, "any tests"))
	assert.Contains(t, answerTo(t, s, "running workloads"), "Not tested: turning the gate on")

	s = only("apiserver=disable,kubelet=disable")
	assert.Regexp(t, "^Yes. ", answerTo(t, s, "be disabled"))
	s.Cases[0].Phases[0].Releases, s.Cases[0].Phases[1].Releases = map[string]string{"kubelet": "1.33.4"}, map[string]string{"kubelet": "1.32.3"}
	assert.Contains(t, answerTo(t, s, "be disabled"), "only together with a change of release")
}

func TestAFailureInEveryStateIsNotBlamedOnAChange(t *testing.T) {
	s := passing("s", "kubelet")
	eachPhase(&s, func(c *report.Case, i int, _ *report.Phase) {
		breach(&s, c.ID, i, "writes-settle", "Pod/a", "is written for ever")
	})
	breach(&s, "kubelet=off", 0, "writes-settle", "Job/a", "is written for ever")
	assert.Regexp(t, "^Not shown to be safe: .* also without that change", answerTo(t, &s, "be disabled"))
	assert.Regexp(t, "^Something failed, as below, but the run does not show", answerTo(t, &s, "running workloads"))
	assert.Contains(t, answerTo(t, &s, "metrics"), "writes-settle broke in 5 cases")
}

func TestAFailureAPhaseAfterTheFlipCountsAgainstIt(t *testing.T) {
	s := passing("s", "kubelet")
	c := find(&s, "kubelet=disable")
	c.Phases = append(c.Phases, report.Phase{Gates: c.Phases[1].Gates, Restarted: []string{"kubelet"}})
	breach(&s, c.ID, 2, "components-start", "kubelet", "exits")
	assert.Regexp(t, "^No, not safely", answerTo(t, &s, "be disabled"))
}

func TestAScenarioWithoutAResultIsNotHiddenByAnother(t *testing.T) {
	erred := only("apiserver=disable,kubelet=disable")
	erred.Name, erred.Cases[0].Phases[1].Results = "erred", []report.Result{{Verdict: report.Error, Message: "no metric"}}
	answers := prr.Answers(reportOf(passing("good", "kubelet"), *erred))
	inOrder(t, "the answer", answers[2].Markdown, "Not tested", "no metric", "scenario erred", "Yes. Nothing broke")
}
