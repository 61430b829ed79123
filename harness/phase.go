package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// phase runs every active case's checks at once. Nothing that they saw counts
// unless the cluster was whole from the start to the end.
func (w *walker) phase(ctx context.Context) error {
	started := time.Now()
	guarded, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	objects, err := w.observe(guarded, abort)
	var swamped *runaway
	if errors.As(context.Cause(guarded), &swamped) {
		err = swamped
	}
	w.timing.Settle = seconds(time.Since(started)) - w.timing.Steps
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A fault explains any other error, so it comes first. A runaway, though, may be what made the cluster slow.
	if fault := w.health(ctx); fault != nil && swamped == nil {
		return fault
	} else if err != nil {
		return err
	}
	for _, c := range w.active {
		w.judge(ctx, c, objects)
	}
	w.shared.locked(func() { w.job.bootFailures = 0 })
	return nil
}

// observe runs the steps, lets the phase settle, and returns each check's objects.
func (w *walker) observe(ctx context.Context, abort context.CancelCauseFunc) (map[*checkRun]track.Snapshot, error) {
	started := time.Now()
	for _, c := range w.active {
		if w.phaseOf(c) == 0 {
			if err := w.open(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	guardCtx, stopGuard := context.WithCancel(ctx)
	var guard sync.WaitGroup
	guard.Go(func() {
		if err := recovered(func() error { return w.guard(guardCtx) }); guardCtx.Err() == nil {
			abort(err)
		}
	})
	defer guard.Wait()
	defer stopGuard()

	var mu sync.Mutex
	w.eachCheck(func(c *caseRun, k *checkRun) error {
		k.results = nil
		k.scope.Resume()
		if err := k.monitor.AfterFlip(ctx); err != nil {
			return err
		}
		vars := c.vars(w.phaseOf(c))
		vars.Node = w.cluster.Node(clusters.Kubelet)
		if w.job.hasAxis(matrix.Kubelet2) {
			vars.Node2 = w.cluster.Node(clusters.Kubelet2)
		}
		k.results = k.runner.Phase(ctx, vars, vars.Phase == len(c.Phases)-1)
		mu.Lock()
		w.timing.Steps = seconds(time.Since(started))
		mu.Unlock()
		return k.monitor.Settle(ctx)
	})
	running, err := w.cluster.Containers(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing containers: %w", err)
	}
	objects := map[*checkRun]track.Snapshot{}
	w.eachCheck(func(_ *caseRun, k *checkRun) error {
		k.runner.Settled(ctx, k.results)
		snapshot, err := k.monitor.Finish(ctx, running)
		mu.Lock()
		defer mu.Unlock()
		objects[k] = snapshot
		return err
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	_, err = w.ledger.Sync(ctx, 0)
	return objects, err
}

// eachCheck calls f for all checks at once, and keeps each one's first error.
func (w *walker) eachCheck(f func(*caseRun, *checkRun) error) {
	var all sync.WaitGroup
	for _, c := range w.active {
		for _, k := range c.checks {
			all.Go(func() {
				if err := recovered(func() error { return f(c, k) }); k.err == nil {
					k.err = err
				}
			})
		}
	}
	all.Wait()
}

// guard returns as soon as there is a reason to end the phase.
func (w *walker) guard(ctx context.Context) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.cluster.Broken():
			return errors.New("the cluster broke")
		case <-ticker.C:
		}
		if _, err := w.ledger.Sync(ctx, time.Second/2); err != nil {
			continue // Settle and the health check report what lasts
		}
		for _, c := range w.active {
			for _, k := range c.checks {
				if result, _ := k.monitor.Runaway(ctx); result != nil {
					result.Check, result.Line = k.check.Name, k.check.Pos.Line
					return &runaway{c, *result}
				}
			}
		}
	}
}

// health records the components' exits, and fails if the cluster is not whole.
func (w *walker) health(ctx context.Context) error {
	exits, err := w.cluster.Health(ctx)
	for _, c := range w.active {
		out := &c.result.Phases[w.phaseOf(c)]
		for _, exit := range exits {
			out.Exits = append(out.Exits, report.Exit{Component: string(exit.Component), Code: exit.Code})
		}
	}
	if err != nil {
		return fmt.Errorf("the cluster broke, so nothing that it showed in this phase counts: %w", err)
	}
	return nil
}

// judge gathers a case's results for a phase in which the cluster was whole.
func (w *walker) judge(ctx context.Context, c *caseRun, objects map[*checkRun]track.Snapshot) {
	phase := w.phaseOf(c)
	c.ran, c.suspects, c.observed = append(c.ran, nil), append(c.suspects, nil), append(c.observed, nil)
	held := []string{scenarios.ComponentsStart}
	var broken []report.Result
	for _, k := range c.checks {
		c.ran[phase] = append(c.ran[phase], k.check.Name)
		c.add(phase, k.results...)
		for _, result := range k.monitor.Results() {
			if result.Verdict != report.Pass {
				result.Check, result.Line = k.check.Name, k.check.Pos.Line
				broken = append(broken, result)
			} else if !slices.Contains(held, result.Invariant) {
				held = append(held, result.Invariant)
			}
		}
		if k.err != nil {
			c.add(phase, report.Result{Check: k.check.Name, Verdict: report.Error, Line: k.check.Pos.Line, Message: "judging the invariants: " + k.err.Error()})
			k.err = nil
			continue
		}
		w.record(ctx, c, k, objects[k])
	}
	slices.Sort(held)
	for _, invariant := range held {
		if !slices.ContainsFunc(broken, func(r report.Result) bool { return r.Invariant == invariant }) {
			c.add(phase, report.Result{Invariant: invariant, Verdict: report.Pass})
		}
	}
	c.add(phase, broken...)
	w.attachLog(ctx, c, phase)
}
