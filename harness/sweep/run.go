package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/scenarios"
)

// run is the sweep of one release.
type run struct {
	*Plan
	*survey.Release
	// asked is the release as the user named it.
	asked string
	// targets are the gates of this shard.
	targets []string

	checks map[string]*checks.Gate
	// cases holds the finished ones, by gate and id. The lock of the schedule guards it.
	cases map[string]map[string]report.Case
	// controls holds those that have been started, by the case's id.
	controls map[string]*control
	// examples holds one for each finding of each gate.
	examples []*example
	errs     []error
}

// sweep adds a scenario to the report for each target.
func (r *run) sweep(ctx context.Context, out *report.Report) error {
	unfinished := report.Result{Verdict: report.Error, Message: walk.Interrupted}
	if !r.halted() {
		if err := r.survey(ctx, &out.Stats); err == nil {
			r.flipAll(ctx, r.writeChecks(), &out.Stats)
		} else if ctx.Err() == nil {
			unfinished.Message = "finding witnesses: " + err.Error()
			r.errs = append(r.errs, fmt.Errorf("finding witnesses on %s: %w", r.Version, err))
		}
	}
	if r.halted() {
		unfinished = report.Result{Verdict: report.Skip, Message: "the sweep ended at its first failure"}
	}
	bundled, err := scenarios.Bundled()
	for _, name := range r.targets {
		out.Scenarios = append(out.Scenarios, r.gateReport(r.Gate(name), bundled, unfinished))
	}
	r.reproduceAll(ctx, &out.Stats)
	return errors.Join(append(r.errs, err)...)
}

// halted reports whether --fail-fast has ended the sweep, in this release or an earlier one.
func (r *run) halted() bool { return r.schedule != nil && r.schedule.Halted() }

func (r *run) survey(ctx context.Context, stats *report.Stats) error {
	if len(r.targets) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	cost, err := survey.Run(ctx, r.options.Provider, r.Release, r.targets, func(activity string) {
		if r.options.Progress != nil {
			r.options.Progress(harness.Event{Release: r.Version, Activity: activity})
		}
	})
	stats.Clusters += cost.Clusters
	stats.Transitions += cost.Transitions
	return err
}

// writeChecks returns the checks of the targets that can be flipped, and saves the scenarios that have witnesses.
func (r *run) writeChecks() (gates []*checks.Gate) {
	for _, name := range r.targets {
		if g := r.Gate(name); g.Unusable == "" {
			p := checks.NewGate(r.Release, g)
			r.checks[name], r.cases[name], gates = p, map[string]report.Case{}, append(gates, p)
			if p.Witnessed {
				r.save(p)
			}
		}
	}
	return gates
}

// earlier returns a gate's cases in the known report, on whichever release.
func (r *run) earlier(gate string) (cases []report.Case) {
	if r.options.Known != nil {
		for _, s := range r.options.Known.Scenarios {
			if s.Sweep != nil && slices.Contains(s.Gates, gate) {
				cases = append(cases, s.Cases...)
			}
		}
	}
	return cases
}

func (r *run) save(p *checks.Gate) {
	err := r.out().WriteFile(r.saved(p.Name, r.Version), func(w io.Writer) error {
		text, err := checks.Write(p.Name, r.Version, []*checks.Gate{p}, failures(r.earlier(p.Name)...))
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	})
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("saving the scenario of %s: %w", p.Name, err))
	}
}
