package progress

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/vbauerster/cupwriter"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
)

func sampleProgress(width, height int, color bool) (*Display, *strings.Builder) {
	out := &strings.Builder{}
	p := &Display{
		screen: cupwriter.New(out, true), color: color, Started: time.Now(), stopped: make(chan struct{}),
		shown: map[[3]string]bool{}, activities: map[clusterKey]string{}, size: func() (int, int) { return width, height },
	}
	for _, e := range []harness.Event{
		{Cluster: 1, Activity: "booting"},
		{Cluster: 2, Activity: "booting"},
		{Cluster: 2, Activity: "booting"},
		{Cluster: 1, Case: &report.Case{ID: "kubelet=on", Verdict: report.Error}, Done: 1},
		{Cluster: 1, Done: 1},
		{Cluster: 2, Activity: "phase 2 of 3:\nkubelet off, and more than fits", Done: 1},
	} {
		e.Scenario, e.Release, e.Total = "demo", "1.33.4", 5
		p.Update(e)
	}
	return p, out
}

// screen returns the lines that a terminal is left with, less their clocks.
func screen(output string) []string {
	erase, clock := regexp.MustCompile(`^\x1b\[(\d+)A\x1b\[J`), regexp.MustCompile(`^ *\d+:\d\d  `)
	var lines []string
	for line := range strings.Lines(output) {
		if match := erase.FindStringSubmatch(line); match != nil {
			up, _ := strconv.Atoi(match[1])
			lines, line = lines[:len(lines)-up], line[len(match[0]):]
		}
		if line = strings.TrimPrefix(line, "\r"); line != "" {
			lines = append(lines, clock.ReplaceAllString(strings.TrimSuffix(line, "\n"), ""))
		}
	}
	return lines
}

func TestProgressInALog(t *testing.T) {
	p, out := sampleProgress(0, 0, false)
	p.Stop()
	assert.NotContains(t, out.String(), "\x1b")
	assert.Equal(t, []string{
		"      demo 1.33.4 cluster 1: booting",
		"      demo 1.33.4 cluster 2: booting",
		"ERROR demo 1.33.4  kubelet=on  1/5",
		"      demo 1.33.4 cluster 2: phase 2 of 3: kubelet off, and more than fits",
	}, screen(out.String()))
}

func TestProgressOnATerminal(t *testing.T) {
	p, out := sampleProgress(51, 24, true)
	finished := "\x1b[1;35mERROR\x1b[0m demo 1.33.4  kubelet=on  1/5"
	assert.Equal(t, []string{
		finished,
		"1 of 5 cases done, on 1 cluster",
		"  demo 1.33.4 cluster 2: phase 2 of 3: kubelet off",
	}, screen(out.String()))

	p.Stop()
	p.Update(harness.Event{Activity: "late"})
	p.Stop()
	assert.Equal(t, []string{finished}, screen(out.String()))
}

func TestWideCharactersDoNotWrap(t *testing.T) {
	assert.Equal(t, "a日本", clip("a日本語", 6))
}

func TestAFailureIsPrintedInFullWhenFirstSeen(t *testing.T) {
	p, out := sampleProgress(0, 0, false)
	out.Reset()
	failing := func(id string) *report.Case {
		return &report.Case{ID: id, Verdict: report.Fail, Again: "gatematrix run demo.yaml", Phases: []report.Phase{{
			Gates:   map[string]bool{"kubelet": true},
			Results: []report.Result{{Check: "naps", Verdict: report.Fail, Line: 12, Message: "too short"}},
		}}}
	}
	for _, e := range []harness.Event{{Unconfirmed: failing("kubelet=on")}, {Unconfirmed: failing("kubelet=disable")}, {Case: failing("kubelet=on"), Done: 1}} {
		e.Scenario, e.Release, e.File, e.Total = "demo", "1.33.4", "demo.yaml", 5
		p.Update(e)
	}
	assert.Equal(t, []string{
		"FAIL (unconfirmed)  demo  kubelet=on  phase 1 of 1 (kubelet on)",
		"          naps",
		"          demo.yaml:12: too short",
		"          again:  gatematrix run demo.yaml",
		"FAIL (unconfirmed)  demo  kubelet=disable  as above",
		"FAIL  demo 1.33.4  kubelet=on  1/5",
	}, screen(out.String()))
}

func TestACauseIsShownOnceForEachRelease(t *testing.T) {
	p, _ := sampleProgress(0, 0, false)
	c := &report.Case{ID: "kubelet=on", Verdict: report.Fail, Again: "gatematrix run", Phases: []report.Phase{{Results: []report.Result{{
		Check: "naps", Verdict: report.Fail,
		Steps: []report.Step{{Line: 38, Text: "expect: late", Verdict: report.Fail, Values: []report.Value{{Expr: "elapsed", Value: "20.6s"}}}},
	}}}}}
	e := harness.Event{Scenario: "demo", Release: "1.33.4", File: "sleep.yaml", Unconfirmed: c}
	assert.Regexp(t, `(?s)^FAIL \(unconfirmed\)  demo  kubelet=on.*sleep.yaml:38: expect:.*elapsed = 20.6s.*again:`, strings.Join(p.failures(e, c), "\n"))
	c.ID, e.Unconfirmed = "kubelet=disable", nil
	assert.Empty(t, p.failures(e, c))
	e.Release = "1.32.3"
	assert.Regexp(t, "^FAIL  demo", p.failures(e, c)[0])

	c = &report.Case{ID: "kubelet=on", Verdict: report.Error, Reason: "the cluster did not boot"}
	assert.Contains(t, p.failures(e, c), "  the cluster did not boot")
	assert.Empty(t, p.failures(e, c))
}
