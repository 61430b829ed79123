package sweep

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
)

// confirm runs the trials that follow a pool's trouble. A gate that comes through them
// gets its result only once all have ended, since another gate may explain that trouble.
func (f flipper) confirm(ctx context.Context, pooled report.Case, pool []*script.Part, trials []trial) {
	var mu sync.Mutex
	var found []report.Result
	held := map[*script.Part]report.Case{}
	later := f
	later.settle = func(p *script.Part, c report.Case) {
		wrong := c.Verdict == report.Fail || c.Verdict == report.Error
		mu.Lock()
		if found = append(found, troubles(c)...); !wrong {
			held[p] = c
		}
		mu.Unlock()
		if wrong {
			f.settle(p, c)
		}
	}
	later.run(ctx, trials)
	for _, p := range pool {
		if c, ok := held[p]; ok && ctx.Err() == nil {
			f.settle(p, doubt(c, pooled, func(r report.Result) bool { return !foreign(r, p, pool) && !cameAgain(r, found) }))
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

// doubt adds a pool's unexplained troubles to a gate's case, as errors: they prove nothing against Kubernetes, and rule out a pass.
func doubt(c, pooled report.Case, unexplained func(report.Result) bool) report.Case {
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
				doubted.Reason = fmt.Sprintf("it had trouble in a pool of gates, but was a %s with fewer (%s), so it is flaky or the gates disturb each other: %s",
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
