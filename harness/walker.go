package harness

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// maxBootFailures in a row end a job: its other cases would only wait for the same error.
const maxBootFailures = 3

// walker takes one cluster along one walk.
type walker struct {
	task
	shared *run
	number int
	// logs is its folder, relative to the report.
	logs string

	cluster    clusters.Cluster
	env        *steps.Env
	ledger     *track.Ledger
	namespaces int
	// logStart holds how long each component's log was when we last started it.
	logStart map[clusters.Component]int64

	position int
	waiting  []matrix.Visit
	active   []*caseRun
	timing   report.Timing
}

// recovered turns a panic into an error, so that a bug of ours costs some cases and not the report.
func recovered(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("gatematrix crashed, please report this: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

func (w *walker) run(ctx context.Context) {
	w.waiting = slices.SortedStableFunc(slices.Values(w.walk.Visits), func(a, b matrix.Visit) int { return a.Start - b.Start })
	for w.position = range w.walk.Phases {
		w.timing = report.Timing{}
		err := recovered(func() error { return w.advance(ctx) })
		w.shared.locked(func() { w.shared.stats.Profile.Add(w.timing) })
		if err != nil {
			w.abandon(ctx, err)
			break
		}
	}
	if w.cluster != nil {
		started := time.Now()
		w.announce("cleaning up")
		w.saveLogs(context.WithoutCancel(ctx))
		w.shared.retire(w.cluster, ctx.Err() != nil && w.job.enough == nil)
		w.shared.locked(func() { w.shared.stats.Profile.Cleanup += seconds(time.Since(started)) })
	}
	w.announce("")
}

func (w *walker) announce(activity string) {
	w.shared.locked(func() { w.shared.emit(w.job, Event{Cluster: w.number, Activity: activity}) })
}

// phaseOf is the phase that a case is in now.
func (w *walker) phaseOf(c *caseRun) int { return w.position - c.start }

// advance enters the next position, runs it, and finishes the cases that end there.
func (w *walker) advance(ctx context.Context) error {
	for len(w.waiting) > 0 && w.waiting[0].Start == w.position {
		c := newCaseRun(w.job, w.waiting[0].Case)
		c.start, c.result.Logs, c.result.Shared = w.position, w.logs, len(w.walk.Visits) > 1
		w.active, w.waiting = append(w.active, c), w.waiting[1:]
	}
	activity := fmt.Sprintf("phase %d of %d: %s", w.position+1, len(w.walk.Phases), w.walk.Phases[w.position])
	if w.suspect != nil {
		activity = "confirming a failure alone, " + activity
	}
	w.announce(activity)

	if err := w.enter(ctx); err != nil {
		return err
	}
	w.announce(activity + ": running checks")
	if err := w.phase(ctx); err != nil {
		return err
	}
	started := time.Now()
	var errs []error
	w.active = slices.DeleteFunc(w.active, func(c *caseRun) bool {
		c.result.Phases[w.phaseOf(c)].Timing = w.timing
		if w.phaseOf(c) < len(c.Phases)-1 {
			return false
		}
		for _, k := range c.checks {
			// What the last phase leaves goes with the cluster, or stays for --keep.
			if w.ledger.Remove(k.scope); w.position < len(w.walk.Phases)-1 {
				errs = append(errs, k.scope.Clear(ctx))
			}
		}
		w.finish(c)
		return true
	})
	w.timing.Cleanup = seconds(time.Since(started))
	return errors.Join(errs...)
}

func (w *walker) finish(c *caseRun) {
	c.conclude()
	w.shared.finish(w.task, w.number, c)
}

// runaway ends a walk because one check's objects are swamping the cluster.
type runaway struct {
	culprit *caseRun
	result  report.Result
}

func (r *runaway) Error() string { return r.result.Message }

// abandon ends the walk early. The cases that the cause says nothing about get a fresh cluster.
func (w *walker) abandon(ctx context.Context, cause error) {
	var rest []matrix.Case
	for _, visit := range w.waiting {
		rest = append(rest, visit.Case)
	}
	var exits *clusters.StartError
	var swamped *runaway
	outcome := report.Result{Verdict: report.Error, Message: cause.Error()}
	switch {
	case ctx.Err() != nil:
		outcome.Message, rest = interrupted, nil
	case errors.As(cause, &exits):
		outcome = report.Result{Invariant: scenarios.ComponentsStart, Verdict: report.Fail, Message: exits.Error(), Component: string(exits.Component)}
	case errors.As(cause, &swamped):
		outcome = swamped.result
	case w.position == 0 && w.bootFailed():
		for _, c := range rest {
			w.active = append(w.active, newCaseRun(w.job, c))
		}
		rest = nil
	}

	for _, c := range w.active {
		if swamped != nil && c != swamped.culprit && ctx.Err() == nil {
			rest = append(rest, c.Case)
			continue
		}
		w.cutShort(ctx, c, outcome)
		w.finish(c)
	}
	if len(rest) > 0 {
		w.shared.requeue(w.task, rest)
	}
}

// bootFailed counts a failure in a first phase, and reports whether to give up.
func (w *walker) bootFailed() (hopeless bool) {
	w.shared.locked(func() {
		w.job.bootFailures++
		hopeless = w.job.bootFailures >= maxBootFailures
	})
	return hopeless
}

// cutShort gives the current phase an outcome, and skips the later ones.
func (w *walker) cutShort(ctx context.Context, c *caseRun, outcome report.Result) {
	phase := w.phaseOf(c)
	if len(c.ran) > phase && phase+1 < len(c.Phases) { // this phase was whole, and the trouble came after it
		phase++
	}
	c.add(phase, outcome)
	if outcome.Verdict == report.Fail {
		// Known entries may match the failure, but none can be held to a phase that did not finish.
		c.ran = append(c.ran, nil)
	}
	if w.cluster != nil && ctx.Err() == nil {
		w.attachLog(ctx, c, phase)
	}
	for later := phase + 1; later < len(c.Phases); later++ {
		c.add(later, report.Result{Verdict: report.Skip, Message: fmt.Sprintf("the case ended in phase %d", phase+1)})
	}
}
