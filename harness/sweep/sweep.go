// Package sweep tests every feature gate of a release, with no scenario written for it.
// It finds objects that use each gate, writes scenarios that flip the gates under them,
// runs those in pools, and confirms each failure with its gate alone.
package sweep

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Options says which gates to sweep, and how to run them. ReleaseFor is not used.
type Options struct {
	harness.Options
	// Gates are the names of the gates. Default: all of the Stages.
	Gates []string
	// Stages holds "alpha" or "beta". Default: both.
	Stages []string
	// Known is an earlier sweep's report, whose failures count as known.
	Known *report.Report
	// KnownFile is where Known was read from. If that is in Out, it stays until the new report takes its place.
	KnownFile string
}

// usageError is a *harness.UsageError to errors.As, with a message of its own.
type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{&harness.UsageError{}, e.error} }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Outline returns a scenario that has the cases of every sweep, against which a case's selector can be parsed.
func Outline() (*scenarios.Scenario, error) {
	text, err := script.Outline()
	if err != nil {
		return nil, err
	}
	return parse("sweep", text)
}

func parse(file string, text []byte) (*scenarios.Scenario, error) {
	list, err := scenarios.Parse(file, text)
	if err != nil {
		return nil, fmt.Errorf("gatematrix wrote a scenario that it cannot read, please report this: %w", err)
	}
	return list[0], nil
}

// Plan is a sweep whose gates have been checked against its releases.
type Plan struct {
	options Options
	// outline has only the cases that were asked for.
	outline *scenarios.Scenario
	tasks   []*task
	shard   *report.Shard
}

// task is the sweep of one release.
type task struct {
	*survey.Release
	// asked is the release as the user named it.
	asked string
	// targets are the gates of this shard.
	targets []string
}

// Prepare gets the releases, and asks them for their gates. For a dry run it only
// checks the options. What the caller can mend is reported as a *harness.UsageError.
func Prepare(ctx context.Context, options Options) (*Plan, error) {
	p := &Plan{options: options}
	if err := p.checkOptions(ctx); err != nil || options.DryRun {
		return p, err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, options.Cases, options.Checks, options.Isolate)
	for _, asked := range options.Releases {
		version, err := options.Provider.Prepare(ctx, asked)
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(p.tasks, func(t *task) bool { return t.Version == version }) {
			continue
		}
		release, err := survey.Read(ctx, options.Provider, version)
		if err != nil {
			return nil, err
		}
		gates, err := choose(release, options.Gates, options.Stages)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(digest, version, gates)
		t := &task{Release: release, asked: asked}
		for i := options.ShardIndex; i < len(gates); i += max(options.ShardCount, 1) {
			t.targets = append(t.targets, gates[i])
		}
		p.tasks = append(p.tasks, t)
	}
	if options.ShardCount > 1 {
		p.shard = &report.Shard{Index: options.ShardIndex, Count: options.ShardCount, Plan: fmt.Sprintf("sha256:%x", digest.Sum(nil))}
	}
	if options.Out != "" {
		if err := p.out().Check(p.writes().Names...); err != nil {
			return nil, usageError{err}
		}
	}
	return p, nil
}

func (p *Plan) out() outdir.Dir { return outdir.Dir(p.options.Out) }

// writes says what the sweep may put into Out.
func (p *Plan) writes() outdir.Run {
	logged := []string{poolLogs}
	var saved []string
	for _, t := range p.tasks {
		for _, gate := range t.targets {
			logged, saved = append(logged, gate), append(saved, p.saved(gate, t.Version))
		}
	}
	return outdir.Run{Shard: p.shard, Names: append(outdir.Names(p.shard, logged...), saved...), Sweep: true, Inputs: []string{p.options.KnownFile}}
}

// saved is the path of a gate's scenario, relative to Out.
func (p *Plan) saved(gate, release string) string {
	if len(p.tasks) > 1 {
		return outdir.Scenarios + gate + "-" + release + ".yaml"
	}
	return outdir.Scenarios + gate + ".yaml"
}

func (p *Plan) checkOptions(ctx context.Context) (err error) {
	o := &p.options
	for _, stage := range o.Stages {
		if !strings.EqualFold(stage, "alpha") && !strings.EqualFold(stage, "beta") {
			return usagef("--stage %q: use alpha, beta or both, since the gates of no other stage are listed as switchable", stage)
		}
	}
	if o.Known != nil && !slices.ContainsFunc(o.Known.Scenarios, func(s report.Scenario) bool { return s.Sweep != nil }) {
		return usagef("--known takes the report.json of a sweep, and this one is of another command")
	}
	if p.outline, err = Outline(); err != nil {
		return err
	}
	paper, err := plan.New(ctx, []*scenarios.Scenario{p.outline}, plan.Options{
		Provider: o.Provider, Releases: o.Releases, Parallel: o.Parallel, ShardIndex: o.ShardIndex, ShardCount: o.ShardCount, DryRun: true,
	})
	if err != nil {
		return usageError{err}
	} else if o.Parallel == 0 { // A sweep's clusters serve every API and hold more objects than a run's.
		o.Parallel = (paper.Options.Parallel + 1) / 2
	}
	if p.outline.Cases = p.selected(p.outline.Cases); len(p.outline.Cases) == 0 {
		return usagef("--case matches none of a sweep's cases: use apiserver=%s, =%s or =%s", script.Rollback, script.Rollout, script.Disable)
	}
	if o.DryRun || o.Out == "" {
		return nil
	}
	if err := os.MkdirAll(o.Out, 0o755); err != nil {
		return usagef("cannot write reports to %s: %v; choose another --out", o.Out, err)
	}
	return nil
}

// choose returns the names of the gates that were asked for, sorted.
func choose(release *survey.Release, names, stages []string) ([]string, error) {
	var all, chosen []string
	for _, g := range release.Gates {
		all = append(all, g.Name)
		named := len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, g.Name) })
		if named && (len(stages) == 0 || slices.ContainsFunc(stages, func(stage string) bool { return strings.EqualFold(stage, g.Stage) })) {
			chosen = append(chosen, g.Name)
		} else if named && len(names) > 0 {
			return nil, usagef("%s is %s in Kubernetes %s, which --stage leaves out", g.Name, strings.ToLower(g.Stage), release.Version)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(gate string) bool { return strings.EqualFold(name, gate) }) {
			advice := "`gatematrix gates` lists those it has, with their stages"
			if near := scenarios.Nearest(name, all); near != "" {
				advice = fmt.Sprintf("did you mean %s?", near)
			}
			return nil, usagef("Kubernetes %s has no alpha or beta gate %q; %s", release.Version, name, advice)
		}
	}
	if len(chosen) == 0 {
		return nil, usagef("Kubernetes %s lists no such gates", release.Version)
	}
	return chosen, nil
}

// Run sweeps the gates and writes the reports. When ctx is cancelled it writes them too,
// with what is unfinished as errors. The report is valid even if there is an error.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) {
	if p.options.DryRun {
		return nil, errors.New("a plan prepared for a dry run cannot run")
	}
	if err := p.out().Begin(p.writes()); err != nil {
		return nil, usagef("cannot write reports to %s: %w", p.options.Out, err)
	}
	started := time.Now()
	r := &report.Report{FormatVersion: report.FormatVersion, Version: p.options.Version, Started: started.UTC().Truncate(time.Second), Shard: p.shard}
	provider := newSharedProvider(p.options.Provider)
	if p.options.Keep != nil {
		provider.most = p.options.Parallel
	}
	var errs []error
	running, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	for _, t := range p.tasks {
		one := newRun(p, t, provider, r)
		one.halt = halt
		errs = append(errs, one.sweep(running))
	}
	r.Interrupted, r.Stats.Seconds = ctx.Err() != nil, time.Since(started).Round(time.Millisecond).Seconds()
	r.Summarize()
	if err := p.out().WriteReports(r); err != nil {
		errs = append(errs, fmt.Errorf("writing the reports: %w", err))
	}
	return r, errors.Join(append(errs, provider.finish(ctx, p.options.Options))...)
}

// Witness returns the scenario that a sweep would write for the one gate in the options, without running it.
func Witness(ctx context.Context, options Options) ([]byte, error) {
	p, err := Prepare(ctx, options)
	if err != nil {
		return nil, err
	} else if len(p.tasks) != 1 || len(p.tasks[0].targets) != 1 {
		return nil, usagef("a scenario is for one gate of one release")
	}
	r := newRun(p, p.tasks[0], options.Provider, &report.Report{})
	if err := r.survey(ctx); err != nil {
		return nil, err
	}
	g := r.Gate(r.targets[0])
	if g.Unusable != "" {
		return nil, usagef("%s cannot be swept: %s", g.Name, g.Unusable)
	}
	part := script.NewPart(r.Release, g)
	if !part.Witnessed {
		return nil, fmt.Errorf("no object was found that Kubernetes %s treats differently with %s on and off: leave out --witness to start from a plain pod", r.Version, g.Name)
	}
	return script.Write(g.Name, r.Version, []*script.Part{part}, nil)
}
