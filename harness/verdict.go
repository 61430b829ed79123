package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// conclude gives the case its verdict.
func (c *caseRun) conclude() {
	for i := range c.job.scenario.Known {
		c.applyKnown(&c.job.scenario.Known[i])
	}
	out := &c.result
	out.Verdict, out.Seconds = report.Skip, seconds(time.Since(c.started))
	checked := false
	rate := report.WriteRate{}
	for _, phase := range out.Phases {
		rate.StatusWrites += phase.StatusWrites
		rate.Objects += phase.Objects
		for _, result := range phase.Results {
			out.Verdict = report.Worst(out.Verdict, result.Verdict)
			checked = checked || len(result.Steps) > 0
			if result.Verdict == report.Error && result.Check == "" && out.Reason == "" {
				out.Reason = result.Message
			}
		}
	}
	if rate.Objects > 0 {
		rate.PerObject = float64(rate.StatusWrites) / float64(rate.Objects)
		out.WriteRate = &rate
	}
	if !checked && report.Worst(out.Verdict, report.Pass) == report.Pass {
		out.Verdict, out.Reason = report.Skip, "no check applies to this case"
	}
	c.checks = nil
}

// applyKnown turns the entry's failures into known ones, or fails the case if it should have had one.
func (c *caseRun) applyKnown(entry *scenarios.Known) {
	due, matched := -1, false
	for phase := range c.ran {
		applies, err := c.applies(entry, phase)
		if err != nil {
			c.add(phase, report.Result{Verdict: report.Error, Line: entry.Pos.Line, Message: "the `if` of a known entry: " + err.Error()})
			return
		} else if !applies {
			continue
		}
		if due < 0 && c.couldFail(entry, phase) {
			due = phase
		}
		for i := range c.result.Phases[phase].Results {
			if result := &c.result.Phases[phase].Results[i]; matches(entry, *result) {
				matched = true
				result.Verdict, result.Reason, result.URL = report.Known, entry.Reason, entry.URL
			}
		}
	}
	if due >= 0 && !matched && !entry.Sometimes && !c.has(report.Error) {
		c.add(due, report.Result{
			Check: entry.Check, Invariant: entry.Invariant, Verdict: report.Fail, Line: entry.Pos.Line,
			Message: fmt.Sprintf("%s %q, but nothing in this case failed so: if Kubernetes is mended, narrow or remove the entry", staleKnown, entry.Message),
		})
	}
}

const staleKnown = "a known entry expects a failure like"

func (c *caseRun) applies(entry *scenarios.Known, phase int) (bool, error) {
	if !entry.Kubernetes.Contains(c.release(phase)) {
		return false, nil
	} else if entry.If == nil {
		return true, nil
	}
	return entry.If.Eval(c.vars(phase))
}

// couldFail reports whether what the entry is about ran in a phase.
func (c *caseRun) couldFail(entry *scenarios.Known, phase int) bool {
	switch {
	case entry.Invariant == scenarios.ComponentsStart:
		return true
	case entry.Check == "":
		return len(c.ran[phase]) > 0
	case entry.Invariant != "":
		return slices.Contains(c.ran[phase], entry.Check)
	}
	return slices.ContainsFunc(c.result.Phases[phase].Results, func(r report.Result) bool { return r.Check == entry.Check && len(r.Steps) > 0 })
}

// matches is strict about the invariant: an entry for a check's steps does not excuse what its objects do.
func matches(entry *scenarios.Known, result report.Result) bool {
	failed := (result.Verdict == report.Fail || result.Verdict == report.Known) && !stale(result)
	sameCheck := entry.Check == "" || entry.Check == result.Check || entry.Invariant == scenarios.ComponentsStart
	return failed && sameCheck && entry.Invariant == result.Invariant && entry.Message.MatchString(result.Message)
}

func stale(result report.Result) bool {
	return strings.HasPrefix(result.Message, staleKnown)
}

func (c *caseRun) has(verdict report.Verdict) bool {
	_, ok := firstWith(c.result, verdict)
	return ok
}

func firstWith(c report.Case, verdict report.Verdict) (report.Result, bool) {
	for _, phase := range c.Phases {
		if i := slices.IndexFunc(phase.Results, func(r report.Result) bool { return r.Verdict == verdict }); i >= 0 {
			return phase.Results[i], true
		}
	}
	return report.Result{}, false
}

// confirm holds a failure on a shared cluster against the same case run alone.
func confirm(shared, alone *caseRun) *caseRun {
	alone.result.Rerun = true
	if alone.result.Verdict == report.Fail || alone.result.Verdict == report.Error {
		return alone
	}
	// The shared run is the one to look at, but it proves nothing against Kubernetes.
	failure, _ := firstWith(shared.result, report.Fail)
	shared.result.Verdict = report.Error
	shared.result.Reason = fmt.Sprintf("it failed on a shared cluster, but was a %s alone (%s), so it is flaky or its cases disturb each other: %s",
		alone.result.Verdict, alone.result.Logs, failure.Message)
	for _, phase := range shared.result.Phases {
		for i := range phase.Results {
			if result := &phase.Results[i]; result.Verdict == report.Fail {
				result.Verdict, result.Message = report.Error, result.Message+" (on a shared cluster, but not when run alone)"
			}
		}
	}
	return shared
}
