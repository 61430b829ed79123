package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestDiff(t *testing.T) {
	// on is a scenario with one case, in which the checks fail.
	on := func(release string, verdict report.Verdict, checks ...string) report.Scenario {
		c := report.Case{ID: "kubelet=on", Verdict: verdict, Phases: make([]report.Phase, 1)}
		for _, check := range checks {
			c.Phases[0].Results = append(c.Phases[0].Results, report.Result{Check: check, Verdict: report.Fail, Message: "on " + release})
		}
		return report.Scenario{Name: "s", Kubernetes: release, Cases: []report.Case{c}}
	}
	unreleased := on("1.33.4", report.Pass)
	unreleased.NotInRelease = true
	type run = []report.Scenario
	for name, test := range map[string]struct {
		older, newer run
		want         []string
	}{
		"old news":                {run{on("1.33.4", report.Fail, "a")}, run{on("1.33.4", report.Fail, "a")}, nil},
		"old news, new release":   {run{on("1.33.4", report.Fail, "a")}, run{on("1.34.0", report.Fail, "a")}, nil},
		"regression":              {run{on("1.33.4", report.Pass)}, run{on("1.33.5", report.Fail, "a")}, []string{"s  1.33.4 -> 1.33.5  kubelet=on  pass -> fail  NEW FAILURE: a"}},
		"behind an old failure":   {run{on("1.33.4", report.Fail, "a")}, run{on("1.33.4", report.Fail, "a", "b")}, []string{"s  1.33.4  kubelet=on  fail -> fail  NEW FAILURE: b"}},
		"no longer known":         {run{on("1.33.4", report.Known)}, run{on("1.33.4", report.Fail)}, []string{"s  1.33.4  kubelet=on  known -> fail  NEW FAILURE"}},
		"mended":                  {run{on("1.33.4", report.Fail, "a")}, run{on("1.33.4", report.Pass)}, []string{"s  1.33.4  kubelet=on  fail -> pass"}},
		"an error is not a fail":  {run{on("1.33.4", report.Pass)}, run{on("1.33.4", report.Error)}, []string{"s  1.33.4  kubelet=on  pass -> error  NEW ERROR"}},
		"an error after a skip":   {run{on("1.33.4", report.Skip)}, run{on("1.33.4", report.Error)}, []string{"s  1.33.4  kubelet=on  skip -> error"}},
		"came failing":            {nil, run{on("1.33.4", report.Fail)}, []string{"s  1.33.4  kubelet=on  not run -> fail  NEW FAILURE"}},
		"went":                    {run{on("1.33.4", report.Fail)}, nil, []string{"s  1.33.4  kubelet=on  fail -> not run"}},
		"the gate left":           {run{on("1.33.4", report.Pass)}, run{unreleased}, []string{"s  1.33.4  kubelet=on  pass -> skip"}},
		"paired by minor release": {run{on("1.33.4", report.Fail), on("1.34.0", report.Pass)}, run{on("1.34.3", report.Pass), on("1.33.5", report.Fail)}, nil},
		"a release was added":     {run{on("1.33.4", report.Fail)}, run{on("1.34.0", report.Fail), on("1.33.4", report.Fail)}, []string{"s  1.34.0  kubelet=on  not run -> fail  NEW FAILURE"}},
	} {
		var got []string
		for _, d := range report.Diff(reportOf(test.older...), reportOf(test.newer...)) {
			got = append(got, d.String())
			assert.Equal(t, strings.Contains(d.String(), "NEW FAILURE"), d.NewFailure, name)
			assert.Equal(t, strings.Contains(d.String(), "NEW ERROR"), d.NewError, name)
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestAnOldFailureHidesNoOther(t *testing.T) {
	failing := func(cause report.Cause) *report.Report {
		s := passing("s", "apiserver")
		breach(&s, "apiserver=disable", 1, cause.Invariant, cause.Kind+"/a", cause.Fault).TypedCause = cause
		return reportOf(s)
	}
	service := report.Cause{Invariant: "objects-stay-valid", Kind: "Service", Fault: "refuses an update of one label", Component: "apiserver", Words: "bad name"}
	assert.Empty(t, report.Diff(failing(service), failing(service)))
	for want, change := range map[string]func(*report.Cause){
		"Ingress":    func(c *report.Cause) { c.Kind = "Ingress" },
		"bad port":   func(c *report.Cause) { c.Words = "bad port" },
		"apiserver2": func(c *report.Cause) { c.Component = "apiserver2" },
	} {
		other := service
		change(&other)
		if differences := report.Diff(failing(service), failing(other)); assert.Len(t, differences, 1, want) {
			assert.Regexp(t, "NEW FAILURE: objects-stay-valid.*"+want, differences[0].String())
		}
	}
}

func TestNoLongerTested(t *testing.T) {
	// An empty verdict stands for a case that is not there.
	run := func(verdicts [2]report.Verdict) *report.Report {
		s := report.Scenario{Name: "s"}
		for i, id := range []string{"kubelet=on", "kubelet=off"} {
			if verdicts[i] != "" {
				s.Cases = append(s.Cases, report.Case{ID: id, Verdict: verdicts[i]})
			}
		}
		return reportOf(s)
	}
	for _, test := range []struct {
		older, newer [2]report.Verdict
		want         bool
	}{
		{[2]report.Verdict{report.Pass, report.Fail}, [2]report.Verdict{report.Skip, ""}, true},
		{[2]report.Verdict{report.Known, ""}, [2]report.Verdict{"", report.Pass}, true},
		{[2]report.Verdict{report.Error, report.Skip}, [2]report.Verdict{report.Skip, report.Skip}, true},
		{[2]report.Verdict{report.Pass, report.Pass}, [2]report.Verdict{report.Skip, report.Pass}, false},
		{[2]report.Verdict{report.Skip, report.Skip}, [2]report.Verdict{report.Skip, report.Skip}, false},
		{[2]report.Verdict{report.Error, report.Skip}, [2]report.Verdict{report.Pass, report.Skip}, false},
	} {
		assert.Equal(t, test.want, report.NoLongerTested(run(test.older), run(test.newer)), test)
	}
}
