package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

const (
	// tick is how often a record is looked at while it settles.
	tick = 500 * time.Millisecond
	// inspectEvery bounds how long a phase trusts the watches alone.
	inspectEvery = 20 * time.Second

	emptied = "not run: the check's objects ran away, and were removed"
)

// phase runs every active case's checks at once. Nothing that they saw counts
// unless the cluster was whole from the start to the end.
func (w *walker) phase(ctx context.Context) error {
	started := time.Now()
	own, err := w.observeUntilBroken(ctx)
	w.timing.Settle = seconds(time.Since(started)) - w.timing.Steps
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// A fault explains any other error, so it comes first.
	if err = cmp.Or(w.health(ctx), err); err != nil {
		return err
	}
	own.Cluster.Exits, w.logs.exits = w.logs.exits, nil
	if err := w.scanLogs(ctx, own.Cluster); err != nil {
		return err
	}
	w.noteWrites("", w.position, own)
	found := invariants.Judge(own)
	w.triedLeftovers = false
	for _, c := range w.active {
		w.conclude(ctx, c, own, found)
	}
	if w.triedLeftovers {
		w.own.ExcuseDetections(ctx)
	}
	return nil
}

// observeUntilBroken observes a phase, but stops as soon as the cluster breaks.
func (w *walker) observeUntilBroken(ctx context.Context) (*record.Phase, error) {
	var guard sync.WaitGroup
	defer guard.Wait()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	guard.Go(func() {
		abort(recovered(func() error {
			return wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
				select {
				case <-w.cluster.Broken():
					return false, errors.New("the cluster broke")
				default:
				}
				// This is how a scope learns of new kinds while steps run. Settling reports an error that lasts.
				_, _ = w.recorder.Sync(ctx, time.Second)
				return false, nil
			})
		}))
	})
	own, err := w.observe(ctx)
	return own, cmp.Or(context.Cause(ctx), err)
}

// observe runs the checks and the canary, and returns the record of the cluster itself.
func (w *walker) observe(ctx context.Context) (*record.Phase, error) {
	started := time.Now()
	for _, c := range w.active {
		if w.phaseOf(c) == 0 {
			if err := w.open(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	seen := &record.Cluster{}
	var all, first errgroup.Group
	// Steps may change a Node or a fixture, so they wait until those have been tried.
	first.Go(func() error { return recovered(func() error { return w.own.AfterFlip(ctx) }) })
	canary := func() error { return recovered(func() (err error) { seen.Canary, err = w.runCanary(ctx); return err }) }
	if w.Job.Scenario.Exclusive { // its steps may look at the whole cluster, or close it to other pods
		first.Go(canary)
	} else {
		all.Go(canary)
	}
	all.Go(first.Wait)
	var mu sync.Mutex
	stepsEnded := func() {
		mu.Lock()
		defer mu.Unlock()
		w.timing.Steps = seconds(time.Since(started))
	}
	for _, c := range w.active {
		for _, k := range c.checks {
			if k.done = (judge.Check{Name: k.check.Name, Line: k.check.Pos.Line}); !k.emptied {
				all.Go(func() error {
					if err := recovered(func() error { return w.runCheck(ctx, c, k, first.Wait, stepsEnded) }); err != nil {
						k.done.Error = err.Error()
					}
					return nil
				})
			}
		}
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	w.own.StepsEnded(false)
	own, err := settle(ctx, w.own, nil)
	if err != nil {
		return nil, err
	}
	w.own.End(own)
	own.Cluster = seen
	return own, nil
}

func (w *walker) runCanary(ctx context.Context) (*record.Canary, error) {
	last, err := w.own.Current(ctx, time.Minute)
	if err != nil {
		return nil, err
	}
	tainted := last.EverActed(func(a record.Action) bool { return a.Ref.Resource == kube.Nodes })
	return w.canary.Canary(ctx, fmt.Sprint("canary-", w.position+1), tainted)
}

// runCheck runs a check's steps once beforeSteps has returned, and watches its objects until the invariants have seen enough.
func (w *walker) runCheck(ctx context.Context, c *visit, k *checkRun, beforeSteps func() error, stepsEnded func()) (err error) {
	k.done.Steps, k.inFlip = k.inFlip, nil
	if err := cmp.Or(k.flipError, k.scope.AfterFlip(ctx), beforeSteps()); err != nil {
		return err
	}
	vars := w.vars(c)
	k.done.Steps = steps.Join(k.done.Steps, runSteps(ctx, k, func(ctx context.Context) []steps.Result { return k.runner.Phase(ctx, vars) }))
	k.scope.StepsEnded(vars.Last)
	stepsEnded()
	copies := &copier{walker: w, check: k, vars: vars}
	defer func() { err = cmp.Or(err, copies.close(ctx)) }()
	p, err := settle(ctx, k.scope, copies.attach)
	if err != nil {
		return err
	}
	k.scope.End(p)
	if k.done.Record = p; p.Overflow > 0 {
		return k.scope.Clear(ctx)
	}
	if err := copies.close(ctx); err != nil { // The last expect must not see a copy.
		return err
	}
	k.runner.Settled(ctx, k.done.Steps)
	if k.done.Steps = steps.Join(k.done.Steps, append(k.runner.Ends(p), k.runner.Background()...)); !vars.Last {
		return nil
	}
	origin := func(pod record.Object) string {
		return fields.JSON(w.states[c.start+k.birth(pod, w.phaseOf(c))][matrix.Kubelet])
	}
	if p.Restarts, err = w.restart(ctx, k.scope, p.Survivors(), origin); err != nil {
		return err
	}
	return copies.attachRestarted(ctx, p)
}

// runSteps cuts the steps short if the check's objects run away, since they would swamp the cluster that other checks need.
func runSteps(ctx context.Context, k *checkRun, run func(context.Context) []steps.Result) []steps.Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-k.scope.Overflow():
			cancel()
		case <-ctx.Done():
		}
	}()
	results := run(ctx)
	if n := len(results); n > 0 && results[n-1].Verdict == report.Error && ctx.Err() != nil {
		last := &results[n-1]
		last.Verdict, last.Message, last.Detail = report.Skip, emptied, ""
		last.Steps[len(last.Steps)-1].Verdict = report.Skip
	}
	return results
}

// settle returns a scope's record once no invariant awaits anything. complete, if set, adds to each record before they see it.
func settle(ctx context.Context, scope *record.Scope, complete func(context.Context, *record.Phase) error) (p *record.Phase, err error) {
	decided := func(record *record.Phase, err error) (bool, error) {
		if p = record; err == nil && complete != nil {
			err = complete(ctx, p)
		}
		return err == nil && invariants.Decided(p), err
	}
	inspected := time.Now()
	err = wait.PollUntilContextCancel(ctx, tick, true, func(ctx context.Context) (bool, error) {
		if done, err := decided(scope.Current(ctx, tick)); err != nil || p.Overflow > 0 {
			return true, err
		} else if !done && time.Since(inspected) < inspectEvery {
			return false, nil
		}
		inspected = time.Now()
		return decided(scope.Inspect(ctx))
	})
	return p, err
}

// restart tries whether pods can start again. origin names the settings under which a pod first started.
func (w *walker) restart(ctx context.Context, scope *record.Scope, pods []record.Object, origin func(record.Object) string) ([]record.Restart, error) {
	restarts := make([]record.Restart, len(pods))
	var all errgroup.Group
	all.SetLimit(cap(w.shared.starts))
	for i, pod := range pods {
		settings := origin(pod)
		all.Go(func() error {
			return recovered(func() (err error) { restarts[i], err = scope.Restart(ctx, pod, settings); return err })
		})
	}
	return restarts, all.Wait()
}
