package sweep

import (
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
)

// confirm returns the settleFunc for the gates that run again after a pool's trouble; waiting is their number.
// It holds back a good result until all of them have one, since another gate may explain the trouble.
func (f flip) confirm(pooled report.Case, waiting int) settleFunc {
	var found []report.Result
	held := map[*checks.Gate]report.Case{}
	return func(settled *checks.Gate, c report.Case) {
		found = append(found, troubles(c)...)
		if c.Verdict == report.Fail || c.Verdict == report.Error {
			f.settle(settled, c)
		} else {
			held[settled] = c
		}
		if waiting--; waiting > 0 {
			return
		}
		for _, p := range f.gates {
			if c, ok := held[p]; ok {
				f.settle(p, withPoolErrors(c, pooled, func(r report.Result) bool { return !inOtherGatesCheck(r, p, f.gates) && !cameAgain(r, found) }))
			}
		}
	}
}

// cameAgain reports whether a pool's trouble is among what fewer gates had. An
// error has no cause to compare, and may come of any other trouble on the cluster.
func cameAgain(trouble report.Result, found []report.Result) bool {
	return slices.ContainsFunc(found, func(other report.Result) bool {
		return trouble.Verdict == report.Error || other.TypedCause == trouble.TypedCause
	})
}

// withPoolErrors adds a pool's unexplained troubles to a gate's case, as errors: they prove nothing against Kubernetes, and rule out a pass.
func withPoolErrors(c, pooled report.Case, unexplained func(report.Result) bool) report.Case {
	const why = " (in a pool of gates, but not with fewer)"
	doubted := c
	doubted.Phases = slices.Clone(c.Phases)
	for i := range min(len(pooled.Phases), len(c.Phases)) {
		for _, result := range troubles(report.Case{Phases: pooled.Phases[i : i+1]}) {
			if !unexplained(result) {
				continue
			}
			if doubted.Verdict != report.Error {
				doubted.Verdict, doubted.Shared, doubted.Logs = report.Error, true, pooled.Logs
				doubted.Reason = fmt.Sprintf("it did not pass in a pool of gates, but was a %s with fewer gates (%s), so it is flaky or the gates disturb each other: %s",
					c.Verdict, c.Logs, result.Message)
			}
			result = withoutLines(result)
			if result.Verdict, result.Message = report.Error, result.Message+why; result.Detail != "" {
				result.Detail += why
			}
			doubted.Phases[i].Results = append(slices.Clone(doubted.Phases[i].Results), result)
		}
	}
	return doubted
}
