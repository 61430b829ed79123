package walk

import (
	"context"
	"slices"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/scenarios"
)

// spec describes the walk's cluster, whose first state is given.
func (w *walker) spec(first clusters.State) clusters.Spec {
	spec := w.Job.Spec(first)
	spec.Alone = w.shared.Alone
	if slices.ContainsFunc(w.Job.Scenario.Checks, func(c scenarios.Check) bool { return len(c.During) > 0 }) {
		spec.During = w.during
	}
	return spec
}

// during runs every check's steps for the middle of a flip, all at once. A case that
// begins after this flip has no checks yet, just as it would have no flip alone.
func (w *walker) during(ctx context.Context) {
	var all sync.WaitGroup
	for _, c := range w.active {
		for _, k := range c.checks {
			if k.emptied || len(k.check.During) == 0 {
				continue
			}
			all.Go(func() {
				k.flipError = recovered(func() error {
					k.inFlip = runSteps(ctx, k, func(ctx context.Context) []steps.Result { return k.runner.During(ctx, w.vars(c)) })
					return k.scope.AfterDuring(ctx)
				})
			})
		}
	}
	all.Wait()
}

// checksInFlip returns what a case's checks did in the middle of the last flip.
func (c *visit) checksInFlip() (done []judge.Check) {
	for _, k := range c.checks {
		if len(k.inFlip) > 0 {
			done = append(done, judge.Check{Name: k.check.Name, Line: k.check.Pos.Line, Steps: k.inFlip})
		}
	}
	return done
}
