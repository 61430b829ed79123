// Package schedule decides which walk runs when, and runs a case again alone
// where sharing a cluster may have decided its verdict.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/gatematrix/gatematrix/harness/internal/findings"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// maxBootFailures in a row end a job: its other cases would only wait for the same error.
const maxBootFailures = 3

// Options says how to run a plan. The functions are optional.
type Options struct {
	Shared *walk.Shared
	// FailFast ends the run at the first confirmed failure.
	FailFast bool
	// Unconfirmed takes each case as it comes, without running it again alone.
	Unconfirmed bool
	// Keep holds back the last clusters, at most as many as run at once, until Close.
	Keep bool
	// Records is the folder for the cases' records. Default: they are not saved.
	Records string
	// Folders counts each scenario's log folders so far. Runs that share an output folder share it.
	Folders map[string]int

	// Progress is called for one event at a time, and holds up no cluster.
	Progress func(Event)
	// Again returns the command that runs a case alone.
	Again func(j *plan.Job, caseID string) string
	// Finished gets each case that has its verdict, before Progress and FailFast do, and may change its Result.
	// It runs under the run's lock. If it returns true, the rest of that job is dropped.
	Finished func(*judge.Case) (enough bool)
}

// Event is a step forward in a run.
type Event struct {
	Scenario, Release string
	// File is the scenario's.
	File string
	// Cluster numbers the run's clusters from 1.
	Cluster int
	// Activity says what the cluster does now. It is empty when the cluster is done, or one of the fields below is set.
	Activity string
	// Case is a case that has got its verdict.
	Case *report.Case
	// Unconfirmed is a case as it stood when its first failure was seen. Its verdict is yet to come.
	Unconfirmed *report.Case
	Done, Total int
}

// Run is one execution of a plan.
type Run struct {
	Options
	plan   *plan.Plan
	events callQueue
	// ctx is the parent of each job's, and halt ends it. interrupted says that the caller's context has ended.
	ctx         context.Context //nolint:containedctx // jobs are added while the run goes on
	halt        context.CancelFunc
	interrupted func() bool

	mu      sync.Mutex
	wake    *sync.Cond
	jobs    []*job
	queue   []task
	working int

	stats       report.Stats
	done, total int
	halted      bool
	kept        []walk.Outcome
	// errs are what went wrong beside the verdicts, such as a cluster that could not be removed.
	errs []error
}

// job is a plan's job with what has become of it. The run's lock guards it.
type job struct {
	*plan.Job
	ctx    context.Context //nolint:containedctx // it ends this job's walks, wherever they are queued
	stop   context.CancelFunc
	shared *walk.Shared
	// added is nil for a job of the plan.
	added *Added

	finished map[string]attempt
	// failedOnlyShared are cases that failed when shared and not alone. The other cases may yet explain that.
	failedOnlyShared [][2]attempt
	announced        map[string]bool
	leftovers        findings.Leftovers
	defaults         map[string]map[string]bool
	notes            []string
	bootFailures     int
}

// attempt is a concluded case, with its objects that may have leftovers.
type attempt struct {
	*judge.Case
	suspects [][]findings.Candidate
}

// task is a walk that waits for a cluster.
type task struct {
	job  *job
	walk matrix.Walk
	// sharedAttempt is the attempt on a shared cluster that this walk repeats alone.
	sharedAttempt *attempt
}

// Execute runs a plan until it is done or ctx ends. The caller must Close the run.
func Execute(ctx context.Context, p *plan.Plan, options Options) *Run {
	r := New(ctx, p, options)
	r.Wait()
	return r
}

// New queues a plan's walks, the longest first. Nothing runs before Wait.
func New(ctx context.Context, p *plan.Plan, options Options) *Run {
	r := &Run{Options: options, plan: p}
	if r.Folders == nil {
		r.Folders = map[string]int{}
	}
	r.wake = sync.NewCond(&r.mu)
	r.interrupted = func() bool { return ctx.Err() != nil }
	r.ctx, r.halt = context.WithCancel(ctx)
	for _, planned := range p.Jobs {
		j := r.newJob(planned)
		r.jobs = append(r.jobs, j)
		for _, w := range planned.Walks {
			r.queue = append(r.queue, task{job: j, walk: w})
			r.total += len(w.Visits)
		}
	}
	slices.SortStableFunc(r.queue, func(a, b task) int { return len(b.walk.Phases) - len(a.walk.Phases) })
	return r
}

func (r *Run) newJob(planned *plan.Job) *job {
	j := &job{Job: planned, shared: r.Shared, finished: map[string]attempt{}, announced: map[string]bool{}}
	j.ctx, j.stop = context.WithCancel(r.ctx)
	j.leftovers.Gates = planned.Scenario.Gates
	return j
}

// Wait runs what is queued, until all is done or the run's context ends.
func (r *Run) Wait() {
	defer r.halt()
	r.saveUnfinished()
	var workers sync.WaitGroup
	for range min(r.plan.Options.Parallel, r.total) {
		workers.Go(r.work)
	}
	workers.Wait()
	r.locked(r.decideSharedOnlyFailures)
	r.events.flush()
}

func (r *Run) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// work takes tasks until none is left and none can come: a walk may queue more.
func (r *Run) work() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.queue) > 0 || r.working > 0 {
		if len(r.queue) == 0 {
			r.wake.Wait()
			continue
		}
		next := r.queue[0]
		if r.queue = r.queue[1:]; next.job.ctx.Err() != nil {
			r.dropped(next)
			continue
		}
		r.working++
		r.stats.Clusters++
		number, logs := r.stats.Clusters, r.logFolder(next.job, r.stats.Clusters)
		r.mu.Unlock()
		r.runWalk(next, number, logs)
		r.mu.Lock()
		r.working--
		r.wake.Broadcast()
	}
}

func (r *Run) logFolder(j *job, cluster int) string {
	if j.added != nil {
		return j.added.Logs(cluster)
	}
	name := j.Scenario.Name
	r.Folders[name]++
	return LogFolder(r.plan.Shard, name, fmt.Sprint(r.Folders[name]))
}

// LogFolder returns the folder for one cluster's logs, relative to the report. shard may be nil.
func LogFolder(shard *report.Shard, scenario, cluster string) string {
	if shard != nil {
		cluster = fmt.Sprintf("shard%d-%s", shard.Index, cluster)
	}
	return path.Join("logs", scenario, cluster)
}

// runWalk runs one walk, and deals with what it leaves.
func (r *Run) runWalk(t task, number int, logs string) {
	j, handled, prefix := t.job, map[string]bool{}, ""
	if j.added != nil {
		if err := r.plan.Preflight(j.ctx, j.Job); err != nil {
			r.locked(func() { r.finishWithError(t, number, j.added.Case, err) })
			return
		}
	}
	if t.sharedAttempt != nil {
		prefix = "confirming a failure alone, "
		if t.sharedAttempt.Crowded {
			prefix = "running a crowded case alone, "
		}
	}
	outcome := j.shared.Run(j.ctx, walk.Task{
		Job: j.Job, Walk: t.walk, Logs: logs, Leftovers: &j.leftovers, FailFast: r.FailFast && j.added == nil, First: t.sharedAttempt != nil,
		Announce: func(activity string) {
			r.locked(func() { r.Send(j.event(Event{Cluster: number, Activity: prefix + activity})) })
		},
		Failing: func(c report.Case) { r.locked(func() { r.announceFailure(j, number, c) }) },
		Finish: func(c *judge.Case, suspects [][]findings.Candidate) {
			handled[c.ID] = true
			r.locked(func() { r.finish(t, number, attempt{c, suspects}) })
		},
	})
	started := time.Now()
	r.removeOrKeep(outcome, r.interrupted())
	outcome.Profile.Cleanup += time.Since(started).Round(time.Millisecond).Seconds()
	r.locked(func() {
		r.takeOutcome(t, number, outcome, handled)
		r.Send(j.event(Event{Cluster: number}))
	})
}

// takeOutcome takes in a walk's outcome, and finds a place for each case that it did not finish.
func (r *Run) takeOutcome(t task, number int, outcome walk.Outcome, handled map[string]bool) {
	j := t.job
	r.stats.Transitions += outcome.Transitions
	r.stats.Profile.Add(outcome.Profile)
	j.notes = append(j.notes, outcome.Notes...)
	if len(j.defaults) == 0 {
		j.defaults = outcome.Defaults
	}
	if outcome.Phases > 0 {
		j.bootFailures = 0
	} else if outcome.Fault != nil {
		j.bootFailures++
	}
	if j.added != nil && errors.Is(outcome.Fault, walk.ErrCrashed) { // If it was the mode that crashed, no case tells of it.
		r.errs = append(r.errs, outcome.Fault)
	}
	if j.ctx.Err() != nil {
		return
	}
	if j.bootFailures < maxBootFailures || outcome.Fault == nil {
		for _, c := range outcome.Rest {
			handled[c.ID] = true
		}
		for _, w := range r.plan.Walks(j.Job, outcome.Rest, 1) {
			r.queue = append(r.queue, task{job: j, walk: w})
		}
	}
	for _, visit := range t.walk.Visits {
		if !handled[visit.Case.ID] {
			r.finishWithError(t, number, visit.Case, outcome.Fault)
		}
	}
}

// finishWithError finishes a case that could not begin.
func (r *Run) finishWithError(t task, number int, planned matrix.Case, err error) {
	c := judge.NewCase(t.job.Job, planned)
	c.CutShort(0, err.Error())
	c.Conclude()
	r.finish(t, number, attempt{Case: c})
}

// event names the job in an event.
func (j *job) event(e Event) Event {
	e.Scenario, e.File, e.Release = j.Scenario.Name, j.Scenario.Pos.File, j.Release
	return e
}

// Send gives an event to Progress, with the run's counts. Call it before Wait, or from a Finished function.
func (r *Run) Send(event Event) {
	if r.Progress != nil {
		event.Done, event.Total = r.done, r.total
		r.events.send(func() { r.Progress(event) })
	}
}

// removeOrKeep removes a cluster now, or holds it back: after an interruption the reports come first.
func (r *Run) removeOrKeep(outcome walk.Outcome, interrupted bool) {
	if outcome.Cluster != nil && (interrupted || r.Keep) {
		r.locked(func() {
			r.kept, outcome = append(r.kept, outcome), walk.Outcome{}
			if !interrupted && len(r.kept) > r.plan.Options.Parallel {
				outcome, r.kept = r.kept[0], r.kept[1:]
			}
		})
	}
	if outcome.Cluster != nil {
		r.remove(outcome)
	}
}

func (r *Run) remove(outcome walk.Outcome) {
	if err := outcome.Cluster.Close(); err != nil {
		r.locked(func() { r.errs = append(r.errs, fmt.Errorf("removing a cluster: %w; try `gatematrix clean`", err)) })
	}
}

// Kept returns the walks whose clusters still run.
func (r *Run) Kept() []walk.Outcome { return r.kept }

// Close removes the last clusters, and returns what went wrong beside the verdicts.
func (r *Run) Close() error {
	var closing sync.WaitGroup
	for _, outcome := range r.kept {
		closing.Go(func() { r.remove(outcome) })
	}
	closing.Wait()
	return errors.Join(r.errs...)
}
