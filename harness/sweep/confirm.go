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
				unexplained := func(r report.Result) bool { return !inOtherGatesCheck(r, p, f.gates) && !cameAgain(r, found) }
				reason := fmt.Sprintf("it did not pass in a pool of gates, but was a %s with fewer gates (%s), so it is flaky or the gates disturb each other", c.Verdict, c.Logs)
				f.settle(p, withErrors(c, pooled, unexplained, " (in a pool of gates, but not with fewer)", reason))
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

// withErrors adds some troubles of another run to a gate's case, as errors: they prove nothing against the gate, and rule out a pass.
// remark ends the message of each, and reason starts that of the case.
func withErrors(c, other report.Case, wanted func(report.Result) bool, remark, reason string) report.Case {
	doubted := c
	doubted.Phases = slices.Clone(c.Phases)
	for i := range min(len(other.Phases), len(c.Phases)) {
		for _, result := range troubles(report.Case{Phases: other.Phases[i : i+1]}) {
			told := slices.ContainsFunc(c.Phases[i].Results, func(r report.Result) bool { return r.Verdict == report.Error && r.Message == result.Message+remark })
			if !wanted(result) || told {
				continue
			}
			if doubted.Verdict != report.Error {
				doubted.Verdict, doubted.Reason = report.Error, reason+": "+result.Message
				if c.Verdict != report.Fail { // A failure keeps the logs of the run in which its gate was alone.
					doubted.Shared, doubted.Logs = true, other.Logs
				}
			}
			result = withoutLines(result)
			if result.Verdict, result.Message = report.Error, result.Message+remark; result.Detail != "" {
				result.Detail += remark
			}
			doubted.Phases[i].Results = append(slices.Clone(doubted.Phases[i].Results), result)
		}
	}
	return doubted
}
