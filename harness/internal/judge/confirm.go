package judge

import (
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Doubtful reports whether sharing a cluster may have decided a concluded case's results.
func (c *Case) Doubtful() bool {
	return c.Result.Shared && !c.Stopped && (c.Crowded || len(With(c.Result, report.Fail)) > 0)
}

// Agrees reports whether a case that was doubtful on a shared cluster needs nothing but its run alone.
func Agrees(shared, alone *Case) bool {
	return shared.Crowded || alone.Result.Verdict == report.Error || len(With(alone.Result, report.Fail)) > 0
}

// Confirm holds a doubtful case against the same case run alone. found are the failures,
// known or not, that the job's other cases have been confirmed to have.
func Confirm(shared, alone *Case, found []report.Result) *Case {
	alone.Result.Rerun = true
	failures := With(shared.Result, report.Fail)
	i := slices.IndexFunc(failures, func(failure report.Result) bool { return !shared.causedByOtherCase(failure, found) })
	if Agrees(shared, alone) || i < 0 {
		return alone
	}
	// The shared run is the one to look at, but it proves nothing against Kubernetes.
	shared.Doubt(" (on a shared cluster, but not when run alone)")
	shared.Result.Reason = fmt.Sprintf("it failed on a shared cluster, but was a %s alone (%s), so it is flaky or its cases disturb each other: %s",
		alone.Result.Verdict, alone.Result.Logs, failures[i].Message)
	return shared
}

// causedByOtherCase reports whether a failure of the cluster itself was not this case's: another
// case has it too, or it came of states from before this one's. A panic is never written off so.
func (c *Case) causedByOtherCase(failure report.Result, found []report.Result) bool {
	return ofCluster(failure) && (c.Late && failure.Invariant != scenarios.NoPanics || slices.ContainsFunc(found, func(other report.Result) bool {
		return other.TypedCause == failure.TypedCause
	}))
}

// Doubt turns a concluded case's failures into errors, and says why.
func (c *Case) Doubt(why string) {
	c.Result.Verdict, c.doubt = report.Error, why
	for _, p := range c.Result.Phases {
		for i := range p.Results {
			if result := &p.Results[i]; result.Verdict == report.Fail {
				result.Verdict, result.Message = report.Error, result.Message+why
				if result.Detail != "" {
					result.Detail += why
				}
			}
		}
	}
}
