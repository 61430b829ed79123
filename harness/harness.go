// Package harness runs scenarios on clusters, and turns what it sees into verdicts.
// docs/architecture.md says what the packages below it do.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gatematrix/gatematrix/harness/internal/archive"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Plan is a run that has been checked against its releases and laid out over clusters.
type Plan struct {
	options Options
	planned *plan.Plan
	// folders counts each scenario's log folders so far.
	folders map[string]int
}

// UsageError says that what was asked for cannot run. No check has run.
type UsageError = plan.UsageError

// Mode is what a mode such as probe adds to a run. All of it is optional.
type Mode struct {
	// Finished gets each case that has its verdict, with its records, one at a time. It may change the case's
	// Result, which Progress and FailFast see afterwards. The run waits for it, so it must not block.
	Finished func(*judge.Case)
	// Amend may change the report before it is summed up and written.
	Amend func(*report.Report)
	// Alone says that one cluster runs alone for most of the time.
	Alone bool
}

// Prepare gets the releases, asks them about the gates and flags, and plans the
// walks. What the caller can fix is reported as a *UsageError.
func Prepare(ctx context.Context, all []*scenarios.Scenario, o Options) (*Plan, error) {
	layout := plan.Options{
		Provider: o.Provider, Releases: o.Releases, ReleaseFor: o.ReleaseFor, Cases: o.Cases,
		Parallel: o.Parallel, Isolate: o.Isolate, DryRun: o.DryRun, ShardIndex: o.ShardIndex, ShardCount: o.ShardCount,
	}
	if err := layout.Check(); err != nil {
		return nil, err
	}
	if !o.DryRun {
		if err := writable(o.Out); err != nil {
			return nil, plan.Usagef("cannot write reports to %s: %v; choose another --out", o.Out, err)
		}
	}
	if o.Records != "" && !o.DryRun {
		if err := archive.Create(o.Records); err != nil {
			return nil, plan.Usagef("cannot save the records: %v; choose another --records", err)
		}
	}
	given := all
	all, err := withChecks(scenarios.Changed(all, o.Since), o.Checks)
	if err != nil {
		return nil, err
	}
	planned, err := plan.New(ctx, all, layout)
	if err != nil {
		return nil, err
	}
	if err := findOwnCode(planned, o); err != nil {
		return nil, err
	}
	planned.NoteSelection(given)
	p := &Plan{options: o, planned: planned, folders: map[string]int{}}
	if !o.DryRun {
		if err := outdir.Dir(o.Out).Check(p.writes().Names...); err != nil {
			return nil, plan.Usagef("%v", err)
		}
	}
	return p, nil
}

// writes says what the plan puts into the output folder.
func (p *Plan) writes() outdir.Run {
	var names []string
	for _, j := range p.planned.Jobs {
		names = append(names, j.Scenario.Name)
	}
	return outdir.Run{Shard: p.planned.Shard, Names: outdir.Names(p.planned.Shard, names...)}
}

// writable writes for real, because a full disk allows an empty file.
func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".writable-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 64<<10))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// Describe prints the plan: each cluster's walk with the cases that start along it, and an estimate of the time.
func (p *Plan) Describe(w io.Writer) { p.planned.Describe(w) }

// Run runs the plan, writes the reports, and then removes the last clusters. When
// ctx is cancelled it does the same, with the unfinished cases as errors. The
// report is valid even if there is an error.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) { return p.RunMode(ctx, Mode{}) }

// RunMode is Run with a mode's additions.
func (p *Plan) RunMode(ctx context.Context, mode Mode) (*report.Report, error) {
	o := p.options
	if o.DryRun {
		return nil, errors.New("a plan prepared for a dry run cannot run")
	}
	if err := outdir.Dir(o.Out).Begin(p.writes()); err != nil {
		return nil, err
	}
	started := time.Now()
	options := p.scheduling()
	options.FailFast, options.Keep, options.Records = o.FailFast, o.Keep != nil, o.Records
	options.Shared.Alone = mode.Alone
	if mode.Finished != nil {
		options.Finished = func(c *judge.Case) bool { mode.Finished(c); return false }
	}
	run := schedule.Execute(ctx, p.planned, options)

	result := run.Report()
	result.Version, result.Started, result.Interrupted = o.Version, started.UTC().Truncate(time.Second), ctx.Err() != nil
	result.Stats.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	if result.Summarize(); mode.Amend != nil {
		mode.Amend(result)
		result.Summarize()
	}
	var errs []error
	if err := outdir.Dir(o.Out).WriteReports(result); err != nil {
		errs = append(errs, fmt.Errorf("writing the reports: %w", err))
	}
	if options.Keep && ctx.Err() == nil {
		errs = append(errs, p.keep(ctx, run.Kept()))
	}
	return result, errors.Join(append(errs, run.Close())...)
}

func (p *Plan) scheduling() schedule.Options {
	o := p.options
	options := schedule.Options{Shared: walk.NewShared(o.Provider, o.Out), Folders: p.folders, Progress: o.Progress}
	options.Shared.Funcs = o.Funcs
	if o.Again != nil {
		options.Again = func(j *plan.Job, caseID string) string { return o.Again(j.Scenario, j.Asked, caseID) }
	}
	if limit := p.planned.Limit; limit != "" && o.Progress != nil {
		o.Progress(Event{Activity: fmt.Sprintf("at most %d clusters at once, because of %s", p.planned.Options.Parallel, limit)})
		o.Progress(Event{})
	}
	return options
}

func (p *Plan) keep(ctx context.Context, outcomes []walk.Outcome) error {
	var kept []KeptCluster
	var errs []error
	for _, outcome := range outcomes {
		if file, err := outcome.Cluster.Kubeconfig(); err != nil {
			errs = append(errs, fmt.Errorf("keeping a cluster: %w", err))
		} else {
			kept = append(kept, KeptCluster{file, outcome.State, outcome.Namespaces})
		}
	}
	if len(kept) > 0 {
		p.options.Keep(ctx, kept)
	}
	return errors.Join(errs...)
}
