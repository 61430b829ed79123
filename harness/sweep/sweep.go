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
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/e2e"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Options says which gates to sweep, and how to run them. ReleaseFor, Checks and Records are not used.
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
	// E2E is the path of Kubernetes' e2e.test, whose tests of each gate then run too. Default: none do.
	E2E string
}

// Outline returns a scenario that has the sweep's cases, against which a case's selector can be parsed.
func (o Options) Outline() (*scenarios.Scenario, error) {
	text, err := checks.Outline(o.E2E != "")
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
	runs    []*run
	shard   *report.Shard
	// engine is a plan without jobs, to which each release's schedule adds its own.
	engine *plan.Plan
	// suite is nil without E2E. e2eReports is the folder for its reports, while the sweep runs.
	suite      *e2e.Suite
	e2eReports string
	// schedule is that of the latest release whose gates were flipped, or nil.
	schedule *schedule.Run
}

// Prepare gets the releases, and asks them for their gates. For a dry run it only
// checks the options. What the caller can fix is reported as a *harness.UsageError.
func Prepare(ctx context.Context, options Options) (*Plan, error) {
	p := &Plan{options: options}
	if err := p.checkOptions(ctx); err != nil || options.DryRun {
		return p, err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, options.Cases, options.Isolate, options.E2E != "")
	for _, asked := range options.Releases {
		version, err := options.Provider.Prepare(ctx, asked)
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(p.runs, func(t *run) bool { return t.Version == version }) {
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
		t := &run{Plan: p, Release: release, asked: asked, checks: map[string]*checks.Gate{}, cases: map[string]map[string]report.Case{}}
		for i := options.ShardIndex; i < len(gates); i += max(options.ShardCount, 1) {
			t.targets = append(t.targets, gates[i])
		}
		p.runs = append(p.runs, t)
	}
	if err := p.openSuite(ctx); err != nil {
		return nil, err
	}
	if options.ShardCount > 1 {
		p.shard = &report.Shard{Index: options.ShardIndex, Count: options.ShardCount, Plan: fmt.Sprintf("sha256:%x", digest.Sum(nil))}
	}
	if options.Out != "" {
		if err := p.out().Check(p.writes().Names...); err != nil {
			return nil, plan.Usagef("%w", err)
		}
	}
	return p, nil
}

func (p *Plan) out() outdir.Dir { return outdir.Dir(p.options.Out) }

// writes says what the sweep may put into Out.
func (p *Plan) writes() outdir.Run {
	logged := []string{poolLogs}
	saved := []string{report.Findings}
	for _, t := range p.runs {
		for _, gate := range t.targets {
			logged, saved = append(logged, gate), append(saved, p.saved(gate, t.Version))
		}
	}
	return outdir.Run{Shard: p.shard, Names: append(outdir.Names(p.shard, logged...), saved...), Sweep: true, Inputs: []string{p.options.KnownFile}}
}

// saved is the path of a gate's scenario, relative to Out.
func (p *Plan) saved(gate, release string) string {
	if len(p.runs) > 1 {
		return outdir.Scenarios + gate + "-" + release + ".yaml"
	}
	return outdir.Scenarios + gate + ".yaml"
}

func (p *Plan) checkOptions(ctx context.Context) (err error) {
	o := &p.options
	for _, stage := range o.Stages {
		if !strings.EqualFold(stage, "alpha") && !strings.EqualFold(stage, "beta") {
			return plan.Usagef("--stage %q: use alpha, beta or both, since the gates of no other stage are listed as switchable", stage)
		}
	}
	if o.Known != nil && !slices.ContainsFunc(o.Known.Scenarios, func(s report.Scenario) bool { return s.Sweep != nil }) {
		return plan.Usagef("--known takes the report.json of a sweep, and this one is of another command")
	}
	if p.outline, err = o.Outline(); err != nil {
		return err
	}
	outlined, err := plan.New(ctx, []*scenarios.Scenario{p.outline}, plan.Options{
		Provider: o.Provider, Releases: o.Releases, Parallel: o.Parallel, ShardIndex: o.ShardIndex, ShardCount: o.ShardCount, DryRun: true,
	})
	if err != nil {
		return err
	} else if o.Parallel == 0 { // A sweep's clusters serve every API and hold more objects than a run's.
		o.Parallel = (outlined.Options.Parallel + 1) / 2
	}
	p.engine = &plan.Plan{Options: plan.Options{Provider: o.Provider, Parallel: o.Parallel, Isolate: true}}
	if p.outline.Cases = plan.Selected(p.outline.Cases, o.Cases); len(p.outline.Cases) == 0 {
		return plan.Usagef("--case matches none of a sweep's cases: use apiserver=%s, =%s or =%s", checks.Rollback, checks.Rollout, checks.Disable)
	}
	if o.DryRun || o.Out == "" {
		return nil
	}
	if err := os.MkdirAll(o.Out, 0o755); err != nil {
		return plan.Usagef("cannot write reports to %s: %v; choose another --out", o.Out, err)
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
			return nil, plan.Usagef("%s is %s in Kubernetes %s, which --stage leaves out", g.Name, strings.ToLower(g.Stage), release.Version)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(chosen, func(gate string) bool { return strings.EqualFold(name, gate) }) {
			advice := "`gatematrix gates` lists those it has, with their stages"
			if near := scenarios.Nearest(name, all); near != "" {
				advice = fmt.Sprintf("did you mean %s?", near)
			}
			return nil, plan.Usagef("Kubernetes %s has no alpha or beta gate %q; %s", release.Version, name, advice)
		}
	}
	if len(chosen) == 0 {
		return nil, plan.Usagef("Kubernetes %s lists no such gates", release.Version)
	}
	return chosen, nil
}

// Run sweeps the gates and writes the reports. When ctx is cancelled it writes them too,
// with what is unfinished as errors. The report is valid even if there is an error.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) {
	if p.options.DryRun {
		return nil, errors.New("a plan prepared for a dry run cannot run")
	}
	if p.suite != nil {
		var err error
		if p.e2eReports, err = os.MkdirTemp("", "gatematrix-e2e-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(p.e2eReports)
	}
	if err := p.out().Begin(p.writes()); err != nil {
		return nil, plan.Usagef("cannot write reports to %s: %w", p.options.Out, err)
	}
	started := time.Now()
	r := schedule.NewReport()
	r.Version, r.Started, r.Shard = p.options.Version, started.UTC().Truncate(time.Second), p.shard
	var errs []error
	for _, release := range p.runs {
		errs = append(errs, release.sweep(ctx, r))
	}
	r.Interrupted, r.Stats.Seconds = ctx.Err() != nil, time.Since(started).Round(time.Millisecond).Seconds()
	r.Summarize()
	if err := p.out().WriteReports(r); err != nil {
		errs = append(errs, fmt.Errorf("writing the reports: %w", err))
	}
	if p.schedule != nil {
		p.keep(ctx)
		errs = append(errs, p.schedule.Close())
	}
	return r, errors.Join(errs...)
}

// keep lends the last clusters to the options' Keep.
func (p *Plan) keep(ctx context.Context) {
	var kept []harness.KeptCluster
	for _, outcome := range p.schedule.Kept() {
		if file, err := outcome.Cluster.Kubeconfig(); err == nil { // A broken cluster is of no use.
			kept = append(kept, harness.KeptCluster{Kubeconfig: file, State: outcome.State})
		}
	}
	if p.options.Keep != nil && len(kept) > 0 && ctx.Err() == nil {
		p.options.Keep(ctx, kept)
	}
}

// Witness returns the scenario that a sweep would write for the one gate in the options, without running it.
func Witness(ctx context.Context, options Options) ([]byte, error) {
	p, err := Prepare(ctx, options)
	if err != nil {
		return nil, err
	} else if len(p.runs) != 1 || len(p.runs[0].targets) != 1 {
		return nil, plan.Usagef("a scenario is for one gate of one release")
	}
	r := p.runs[0]
	if err := r.survey(ctx, &report.Stats{}); err != nil {
		return nil, err
	}
	g := r.Gate(r.targets[0])
	if g.Unusable != "" {
		return nil, plan.Usagef("%s cannot be swept: %s", g.Name, g.Unusable)
	}
	gate := checks.NewGate(r.Release, g)
	if !gate.Witnessed {
		return nil, fmt.Errorf("no object was found that Kubernetes %s treats differently with %s on and off: leave out --witness to start from a plain pod", r.Version, g.Name)
	}
	return checks.Write(g.Name, r.Version, []*checks.Gate{gate}, nil)
}
