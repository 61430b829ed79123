// Package walk takes one cluster along one walk: it boots and flips it, runs each
// phase's checks on it, and keeps its logs.
package walk

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/findings"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// Interrupted is the message of a case that the run did not let finish.
const Interrupted = "the run was interrupted before this case finished"

// ErrCrashed is in the error that a panic of our own becomes.
var ErrCrashed = errors.New("gatematrix crashed, please report this")

// Shared is what all walks of a run share.
type Shared struct {
	Secrets redact.Secrets
	// StepsOnly flips as soon as the steps have ended, and judges no invariant. Its clusters may have been used before.
	StepsOnly bool
	// Alone goes into each cluster's clusters.Spec.
	Alone    bool
	provider clusters.Provider
	out      string
	// Funcs are what a call step can name.
	Funcs map[string]steps.Func
	// flips and starts limit what is in flight, so that load does not turn into time-outs.
	flips  *turns
	starts chan struct{}
	// spare holds a token for each cluster that has been made for a fresh copy.
	spare chan struct{}
}

// NewShared returns the shared state of walks that keep their logs below out.
func NewShared(provider clusters.Provider, out string) *Shared {
	return &Shared{provider: provider, out: out, flips: &turns{free: plan.Flips(provider)}, starts: make(chan struct{}, 3*plan.Cores()), spare: make(chan struct{}, plan.SpareClusters())}
}

// Apart returns the state for a walk that has only the limit on boots and flips in common with those of s.
func (s *Shared) Apart() *Shared {
	own := NewShared(s.provider, s.out)
	own.flips = s.flips
	return own
}

// Task is a walk to take. Its functions are called one at a time.
type Task struct {
	Job  *plan.Job
	Walk matrix.Walk
	// Logs is its folder, relative to the report.
	Logs      string
	Leftovers *findings.Leftovers
	// FailFast ends a case with the first phase in which it fails.
	FailFast bool
	// First puts its boot and flips before those of other walks.
	First bool

	// Announce says what the cluster does now.
	Announce func(activity string)
	// Failing gets a case as soon as it has a failure, if that is not the end of it.
	Failing func(report.Case)
	// Finish gets each case that has been concluded, and for each phase the objects that may have leftovers.
	Finish func(*judge.Case, [][]findings.Candidate)
}

// Outcome is what a walk leaves, apart from its cases.
type Outcome struct {
	// Cluster is still running, unless it is nil. State and Namespaces say what is in it.
	Cluster    clusters.Cluster
	State      string
	Namespaces []Namespace

	// Rest are the cases that it did not begin. Fault says why, unless a component's refusal to run does.
	Rest  []matrix.Case
	Fault error
	// Phases counts those that were whole.
	Phases, Transitions int
	Profile             report.Timing
	// Defaults holds the gates' states in the components that are off the axes.
	Defaults map[string]map[string]bool
	Notes    []string
}

// Namespace says whose objects are in a namespace.
type Namespace struct{ Name, Case, Check string }

// walker is the state of one walk.
type walker struct {
	Task
	shared *Shared
	out    Outcome

	cluster  clusters.Cluster
	env      *steps.Env
	recorder *record.Recorder
	// own is the scope of the cluster itself, and canary that of its plain Deployments.
	own, canary *record.Scope
	logs        logMarks
	namespaces  int
	writes      []loggedWrite
	copies      atomic.Int32

	position int
	// states holds the settings at each position so far.
	states  []clusters.State
	waiting []matrix.Visit
	active  []*visit
	timing  report.Timing
	// triedLeftovers says that dry runs to clear leftovers have followed the phase.
	triedLeftovers bool
}

// Run takes a walk. Each of its cases is finished or in the outcome's Rest, unless gatematrix itself has crashed.
func (s *Shared) Run(ctx context.Context, task Task) Outcome {
	w := &walker{Task: task, shared: s, logs: newLogMarks()}
	w.waiting = slices.SortedStableFunc(slices.Values(task.Walk.Visits), func(a, b matrix.Visit) int { return a.Start - b.Start })
	for w.position = range task.Walk.Phases {
		w.timing = report.Timing{}
		err := recovered(func() error { return w.advance(ctx) })
		if w.out.Profile.Add(w.timing); err != nil {
			if crash := recovered(func() error { w.endEarly(ctx, err); return nil }); crash != nil {
				w.out.Fault = crash
			}
			break
		} else if len(w.active)+len(w.waiting) == 0 {
			break
		}
	}
	for _, c := range w.active { // Only a crash leaves any.
		w.endPrograms(c)
	}
	if w.recorder != nil {
		w.recorder.Close()
	}
	if w.out.Cluster = w.cluster; w.cluster != nil && !s.StepsOnly {
		started := time.Now()
		w.Announce("cleaning up")
		w.noteIncompleteLogs(recovered(func() error { return w.saveLogs(context.WithoutCancel(ctx)) }))
		w.out.Profile.Cleanup += seconds(time.Since(started))
	}
	return w.out
}

// recovered turns a panic into an error, so that a bug of ours costs some cases and not the report.
func recovered(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrCrashed, cause, debug.Stack())
		}
	}()
	return f()
}

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

// advance enters the next position, runs it, and finishes the cases that end there.
func (w *walker) advance(ctx context.Context) error {
	for len(w.waiting) > 0 && w.waiting[0].Start == w.position {
		c := judge.NewCase(w.Job, w.waiting[0].Case)
		c.Late, c.Result.Logs, c.Result.Shared = w.position > 0, w.Logs, len(w.Walk.Visits) > 1
		c.Secrets = &w.shared.Secrets
		w.active, w.waiting = append(w.active, &visit{Case: c, start: w.position}), w.waiting[1:]
	}
	activity := fmt.Sprintf("phase %d of %d: %s", w.position+1, len(w.Walk.Phases), w.Job.DescribePhase(w.Walk.Phases[w.position]))
	w.Announce(activity)
	if err := w.enter(ctx); err != nil {
		return err
	}
	w.Announce(activity + ": running checks")
	phase := w.phase
	if w.shared.StepsOnly {
		phase = w.stepsOnly
	}
	if err := phase(ctx); err != nil {
		return err
	}
	w.out.Phases++

	started := time.Now()
	defer func() { w.timing.Cleanup = seconds(time.Since(started)) }()
	var errs []error
	for _, c := range slices.Clone(w.active) {
		phase := w.phaseOf(c)
		c.Result.Phases[phase].Timing = w.timing
		if failing := w.noteFailing(c); phase == len(c.Phases)-1 || failing && w.FailFast {
			c.EndAfter(phase)
			errs = append(errs, w.finishAndClear(ctx, c))
		}
	}
	return errors.Join(errs...)
}

// noteFailing reports whether a case has a failure, and says so the first time if the case goes on.
func (w *walker) noteFailing(c *visit) bool {
	if phase := w.phaseOf(c); !c.failing && len(c.FailuresAndErrors(phase)) > 0 {
		soFar := c.SoFar()
		if c.failing = len(judge.With(soFar, report.Fail)) > 0; c.failing && phase < len(c.Phases)-1 && !w.FailFast {
			w.Failing(soFar)
		}
	}
	return c.failing
}

// finishAndClear finishes a case. What the last phase leaves goes with the cluster, or stays for --keep.
func (w *walker) finishAndClear(ctx context.Context, c *visit) error {
	w.finish(c)
	var errs []error
	for _, k := range c.checks {
		if k.scope.Close(); w.shared.StepsOnly || w.position < len(w.Walk.Phases)-1 && len(w.active)+len(w.waiting) > 0 {
			errs = append(errs, k.scope.Clear(ctx))
		} else {
			w.out.Namespaces = append(w.out.Namespaces, Namespace{k.scope.Namespace, c.ID, k.check.Name})
		}
	}
	return errors.Join(errs...)
}

func (w *walker) finish(c *visit) {
	w.active = slices.DeleteFunc(w.active, func(other *visit) bool { return other == c })
	w.endPrograms(c)
	c.Conclude()
	w.Finish(c.Case, c.candidates)
}

func (w *walker) endPrograms(c *visit) {
	for _, k := range c.checks {
		w.noteIncompleteLogs(k.runner.Close())
	}
}

func (w *walker) noteIncompleteLogs(err error) {
	if err != nil {
		w.out.Notes = append(w.out.Notes, fmt.Sprintf("The logs in %s are incomplete: %s.", w.Logs, firstLine(err.Error())))
	}
}

// skipAll finishes the cases of a walk that the provider cannot take.
func (w *walker) skipAll(reason string) {
	for _, visit := range w.Walk.Visits {
		c := judge.NewCase(w.Job, visit.Case)
		c.Result = judge.NotRun(w.Job, visit.Case, report.Skip, reason)
		w.Finish(c, nil)
	}
	w.out.Rest = nil
}

// endEarly ends the walk early. The cases that have not begun are left for a fresh cluster.
func (w *walker) endEarly(ctx context.Context, cause error) {
	for _, waiting := range w.waiting {
		w.out.Rest = append(w.out.Rest, waiting.Case)
	}
	if w.position == 0 && errors.Is(cause, clusters.ErrNoComponent) {
		w.skipAll(cause.Error())
		return
	}
	refusal, refused := errors.AsType[*clusters.StartError](cause)
	var seen *record.Cluster
	if refused = refused && ctx.Err() == nil; refused {
		seen = &record.Cluster{Refusal: refusal, Exits: w.logs.exits}
		// The refusal stands even if the logs cannot be read.
		_ = w.scanLogs(ctx, seen)
	} else {
		w.out.Fault = cause
	}
	for _, c := range slices.Clone(w.active) {
		phase := w.phaseOf(c)
		switch c.Stopped = ctx.Err() != nil; {
		case c.Stopped:
			c.CutShort(phase, Interrupted)
		case refused:
			c.Refuse(phase, c.checksInFlip(), seen)
		default:
			c.Fault = cause
			c.CutShort(phase, cause.Error())
		}
		if w.cluster != nil && !c.Stopped {
			w.attachLog(ctx, c)
		}
		w.finish(c)
	}
}
