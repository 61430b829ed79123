package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDiff(t *testing.T) {
	// on is a scenario with one case, in which the checks fail.
	on := func(release string, verdict Verdict, checks ...string) Scenario {
		c := Case{ID: "kubelet=on", Verdict: verdict, Phases: make([]Phase, 1)}
		for _, check := range checks {
			c.Phases[0].Results = append(c.Phases[0].Results, Result{Check: check, Verdict: Fail, Message: "on " + release})
		}
		return Scenario{Name: "s", Kubernetes: release, Cases: []Case{c}}
	}
	unreleased := on("1.33.4", Pass)
	unreleased.NotInRelease = true
	type run = []Scenario
	for name, test := range map[string]struct {
		older, newer run
		want         []string
	}{
		"old news":                {run{on("1.33.4", Fail, "a")}, run{on("1.33.4", Fail, "a")}, nil},
		"old news, new release":   {run{on("1.33.4", Fail, "a")}, run{on("1.34.0", Fail, "a")}, nil},
		"regression":              {run{on("1.33.4", Pass)}, run{on("1.33.5", Fail, "a")}, []string{"s  1.33.4 -> 1.33.5  kubelet=on  pass -> fail  NEW FAILURE: a"}},
		"behind an old failure":   {run{on("1.33.4", Fail, "a")}, run{on("1.33.4", Fail, "a", "b")}, []string{"s  1.33.4  kubelet=on  fail -> fail  NEW FAILURE: b"}},
		"no longer known":         {run{on("1.33.4", Known)}, run{on("1.33.4", Fail)}, []string{"s  1.33.4  kubelet=on  known -> fail  NEW FAILURE"}},
		"mended":                  {run{on("1.33.4", Fail, "a")}, run{on("1.33.4", Pass)}, []string{"s  1.33.4  kubelet=on  fail -> pass"}},
		"an error is not a fail":  {run{on("1.33.4", Pass)}, run{on("1.33.4", Error)}, []string{"s  1.33.4  kubelet=on  pass -> error  NEW ERROR"}},
		"an error after a skip":   {run{on("1.33.4", Skip)}, run{on("1.33.4", Error)}, []string{"s  1.33.4  kubelet=on  skip -> error"}},
		"came failing":            {nil, run{on("1.33.4", Fail)}, []string{"s  1.33.4  kubelet=on  not run -> fail  NEW FAILURE"}},
		"went":                    {run{on("1.33.4", Fail)}, nil, []string{"s  1.33.4  kubelet=on  fail -> not run"}},
		"the gate left":           {run{on("1.33.4", Pass)}, run{unreleased}, []string{"s  1.33.4  kubelet=on  pass -> skip"}},
		"paired by minor release": {run{on("1.33.4", Fail), on("1.34.0", Pass)}, run{on("1.34.3", Pass), on("1.33.5", Fail)}, nil},
		"a release was added":     {run{on("1.33.4", Fail)}, run{on("1.34.0", Fail), on("1.33.4", Fail)}, []string{"s  1.34.0  kubelet=on  not run -> fail  NEW FAILURE"}},
	} {
		var got []string
		for _, d := range Diff(reportOf(test.older...), reportOf(test.newer...)) {
			got = append(got, d.String())
			assert.Equal(t, strings.Contains(d.String(), "NEW FAILURE"), d.NewFailure, name)
			assert.Equal(t, strings.Contains(d.String(), "NEW ERROR"), d.NewError, name)
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestAnOldFailureHidesNoOther(t *testing.T) {
	failing := func(cause Cause) *Report {
		s := passing("s", "apiserver")
		breach(&s, "apiserver=disable", 1, cause.Invariant, cause.Kind+"/a", cause.Fault).TypedCause = cause
		return reportOf(s)
	}
	service := Cause{Invariant: "objects-stay-valid", Kind: "Service", Fault: "refuses an update of one label", Component: "apiserver", Words: "bad name"}
	assert.Empty(t, Diff(failing(service), failing(service)))
	for want, change := range map[string]func(*Cause){
		"Ingress":    func(c *Cause) { c.Kind = "Ingress" },
		"bad port":   func(c *Cause) { c.Words = "bad port" },
		"apiserver2": func(c *Cause) { c.Component = "apiserver2" },
	} {
		other := service
		change(&other)
		if differences := Diff(failing(service), failing(other)); assert.Len(t, differences, 1, want) {
			assert.Regexp(t, "NEW FAILURE: objects-stay-valid.*"+want, differences[0].String())
		}
	}
}

func TestNoLongerTested(t *testing.T) {
	// An empty verdict stands for a case that is not there.
	run := func(verdicts [2]Verdict) *Report {
		s := Scenario{Name: "s"}
		for i, id := range []string{"kubelet=on", "kubelet=off"} {
			if verdicts[i] != "" {
				s.Cases = append(s.Cases, Case{ID: id, Verdict: verdicts[i]})
			}
		}
		return reportOf(s)
	}
	for _, test := range []struct {
		older, newer [2]Verdict
		want         bool
	}{
		{[2]Verdict{Pass, Fail}, [2]Verdict{Skip, ""}, true},
		{[2]Verdict{Known, ""}, [2]Verdict{"", Pass}, true},
		{[2]Verdict{Error, Skip}, [2]Verdict{Skip, Skip}, true},
		{[2]Verdict{Pass, Pass}, [2]Verdict{Skip, Pass}, false},
		{[2]Verdict{Skip, Skip}, [2]Verdict{Skip, Skip}, false},
		{[2]Verdict{Error, Skip}, [2]Verdict{Pass, Skip}, false},
	} {
		assert.Equal(t, test.want, NoLongerTested(run(test.older), run(test.newer)), test)
	}
}
