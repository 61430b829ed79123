package harness

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// run is one execution of a plan.
type run struct {
	*Plan
	secrets redact.Secrets
	events  feed
	// flips and starts limit what is in flight, so that load does not turn into time-outs.
	flips, starts chan struct{}

	mu      sync.Mutex
	wake    *sync.Cond
	queue   []task
	working int

	stats       report.Stats
	done, total int
	// kept are clusters that must outlive the writing of the reports.
	kept []clusters.Cluster
	// errs are what went wrong beside the verdicts, such as a cluster that could not be removed.
	errs []error
}

// task is a walk that waits for a cluster.
type task struct {
	// ctx ends when the job has seen enough, or the run is interrupted.
	ctx  context.Context //nolint:containedctx // it travels through the queue
	job  *job
	walk matrix.Walk
	// suspect is the failure on a shared cluster that this walk is to confirm.
	suspect *caseRun
}

// Run runs the plan, writes the reports, and then removes the last clusters. When
// ctx is cancelled it does the same, with the unfinished cases as errors. The
// report is valid even if there is an error.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) {
	if p.options.DryRun {
		return nil, errors.New("a plan prepared for a dry run cannot run")
	}
	started := time.Now()
	r := p.execute(ctx)
	result := r.report(started, ctx.Err() != nil)
	if err := report.Write(p.options.Out, result); err != nil {
		r.errs = append(r.errs, fmt.Errorf("writing the reports: %w", err))
	}
	if p.options.Keep != nil && ctx.Err() == nil {
		r.keep(ctx)
	}
	return result, r.close()
}

func (p *Plan) execute(ctx context.Context) *run {
	r := &run{
		Plan:  p,
		flips: make(chan struct{}, cores()+1), starts: make(chan struct{}, 3*cores()),
	}
	r.wake = sync.NewCond(&r.mu)
	for _, j := range p.jobs {
		jobCtx, stop := context.WithCancel(ctx)
		defer stop()
		j.stop, j.finished, j.leftovers.Gates = stop, map[string]*caseRun{}, j.scenario.Gates
		for _, walk := range j.walks {
			r.queue = append(r.queue, task{ctx: jobCtx, job: j, walk: walk})
			r.total += len(walk.Visits)
		}
	}
	slices.SortStableFunc(r.queue, func(a, b task) int { return len(b.walk.Phases) - len(a.walk.Phases) })
	var workers sync.WaitGroup
	for range min(p.options.Parallel, r.total) {
		workers.Go(r.work)
	}
	workers.Wait()
	r.events.flush()
	return r
}

// work takes tasks until none is left and none can come: a walk may queue more.
func (r *run) work() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.queue) > 0 || r.working > 0 {
		if len(r.queue) == 0 {
			r.wake.Wait()
			continue
		}
		next := r.queue[0]
		if r.queue = r.queue[1:]; next.ctx.Err() != nil {
			continue
		}
		r.working++
		w := r.newWalker(next)
		r.mu.Unlock()
		w.run(next.ctx)
		r.mu.Lock()
		r.working--
		r.wake.Broadcast()
	}
}

// newWalker needs the lock.
func (r *run) newWalker(t task) *walker {
	name := t.job.scenario.Name
	r.stats.Clusters++
	r.logFolders[name]++
	folder := fmt.Sprint(r.logFolders[name])
	if r.shard != nil {
		folder = fmt.Sprintf("shard%d-%s", r.shard.Index, folder)
	}
	return &walker{task: t, shared: r, number: r.stats.Clusters, logs: path.Join("logs", name, folder)}
}

func (r *run) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// requeue plans cases again that a cluster did not get to, for fresh ones.
func (r *run) requeue(t task, cases []matrix.Case) {
	walks := r.plan(t.job, cases, 1)
	r.locked(func() {
		for _, walk := range walks {
			r.queue = append(r.queue, task{ctx: t.ctx, job: t.job, walk: walk})
		}
		r.wake.Broadcast()
	})
}

// finish takes a case's verdict, unless it is a failure that sharing could have caused.
func (r *run) finish(t task, cluster int, c *caseRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j := t.job
	if t.suspect != nil {
		c = confirm(t.suspect, c)
	} else if c.has(report.Fail) && c.result.Shared && j.inverted == "" {
		r.queue = append(r.queue, task{ctx: t.ctx, job: j, walk: matrix.Isolate([]matrix.Case{c.Case})[0], suspect: c})
		r.wake.Broadcast()
		failure, _ := firstWith(c.result, report.Fail)
		r.emit(j, Event{Cluster: cluster, Activity: fmt.Sprintf("%s failed, and will be run again alone: %.200s", c.ID, r.secrets.Text(failure.Message))})
		return
	}
	r.secrets.Case(&c.result)
	j.finished[c.ID] = c
	r.done++
	if r.options.Observe != nil {
		for i, objects := range c.observed {
			r.options.Observe(Observation{Release: j.release, History: c.Phases[:i+1], Results: c.result.Phases[i].Results, Objects: objects})
		}
		c.observed = nil
	}
	if j.inverted == "" {
		r.emit(j, Event{Cluster: cluster, Case: &c.result})
	} else if _, failed := firstWith(c.result, report.Fail); failed {
		// A failure is what an inversion hopes for, and must not be shown as a verdict.
		r.emit(j, Event{Cluster: cluster, Activity: fmt.Sprintf("%s noticed that %s is inverted", c.ID, j.inverted)})
	}
	if j.enough != nil && j.enough(c.result) {
		j.stop()
	}
}

// emit needs the lock.
func (r *run) emit(j *job, event Event) {
	if r.options.Progress != nil {
		event.Scenario, event.Release, event.Done, event.Total = j.scenario.Name, j.release, r.done, r.total
		r.events.send(func() { r.options.Progress(event) })
	}
}

// retire removes a cluster now, or holds it back until the reports are written.
func (r *run) retire(cluster clusters.Cluster, interrupted bool) {
	r.locked(func() {
		if interrupted || r.options.Keep != nil {
			r.kept, cluster = append(r.kept, cluster), nil
			if !interrupted && len(r.kept) > r.options.Parallel {
				cluster, r.kept = r.kept[0], r.kept[1:]
			}
		}
	})
	if cluster != nil {
		r.remove(cluster)
	}
}

func (r *run) remove(cluster clusters.Cluster) {
	if err := cluster.Close(); err != nil {
		r.locked(func() { r.errs = append(r.errs, fmt.Errorf("removing a cluster: %w; try `gatematrix clean`", err)) })
	}
}

func (r *run) keep(ctx context.Context) {
	var files []string
	for _, cluster := range r.kept {
		if file, err := cluster.Kubeconfig(); err != nil {
			r.errs = append(r.errs, fmt.Errorf("keeping a cluster: %w", err))
		} else {
			files = append(files, file)
		}
	}
	if len(files) > 0 {
		r.options.Keep(ctx, files)
	}
}

func (r *run) close() error {
	var closing sync.WaitGroup
	for _, cluster := range r.kept {
		closing.Go(func() { r.remove(cluster) })
	}
	closing.Wait()
	return errors.Join(r.errs...)
}
