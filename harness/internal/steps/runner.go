// Package steps runs the steps of one check, phase by phase.
package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Env is what all checks on one cluster share.
type Env struct {
	Scenario *scenarios.Scenario
	Cluster  clusters.Cluster
	Client   *kube.Client
	Secrets  *redact.Secrets
	// Starts holds a token for each pod that is starting, over all clusters.
	Starts chan struct{}
	// Log returns what a component has logged since the harness last started it.
	Log func(context.Context, clusters.Component) (string, error)
	// Tolerant makes a refused create an observation: the step is skipped and its list goes on.
	Tolerant bool
}

// Runner holds one check's state through the phases of a case.
type Runner struct {
	env   *Env
	check *scenarios.Check
	scope *track.Scope

	vars   scenarios.Vars
	self   *target
	latest map[string]*target
	ended  bool
	// again is the expect to judge again once the phase has settled.
	again *scenarios.Step
}

// NewRunner returns a runner for a check that has not started.
func NewRunner(env *Env, check *scenarios.Check, scope *track.Scope) *Runner {
	return &Runner{
		env: env, check: check, scope: scope, latest: map[string]*target{},
		vars: scenarios.Vars{Saved: map[string]map[string]any{}},
	}
}

// failure is an error that is Kubernetes' doing. Any other means that we could not tell.
type failure struct{ error }

func failf(format string, args ...any) error { return failure{fmt.Errorf(format, args...)} }

func verdictOf(err error) report.Verdict {
	switch {
	case err == nil:
		return report.Pass
	case errors.As(err, &failure{}), errors.Is(err, scenarios.ErrMissing):
		return report.Fail
	}
	return report.Error
}

// Phase runs the lists that belong to a phase, whose states are in vars. There is
// a result for each list that failed, and one for the steps after the last failure.
func (r *Runner) Phase(ctx context.Context, vars scenarios.Vars, last bool) []report.Result {
	vars.Namespace, vars.Saved = r.scope.Namespace, r.vars.Saved
	vars.Self, vars.Elapsed, vars.Output = r.vars.Self, r.vars.Elapsed, r.vars.Output
	r.vars, r.again = vars, nil

	var results []report.Result
	run := func(list []scenarios.Step) (whole bool) {
		if r.ended {
			return false
		}
		steps, whole, err := r.list(ctx, list)
		if len(steps) == 0 {
			return whole
		}
		if n := len(results); n == 0 || results[n-1].Verdict != report.Pass {
			results = append(results, report.Result{Check: r.check.Name, Verdict: report.Pass, Line: r.check.Pos.Line})
		}
		result := &results[len(results)-1]
		result.Steps = append(result.Steps, steps...)
		conclude(result, err)
		return whole
	}
	if vars.Phase == 0 {
		r.ended = !run(r.check.Setup)
	}
	run(r.check.Each)
	if last {
		run(r.check.Finally)
	}
	return results
}

// conclude gives a result the outcome of its last step.
func conclude(result *report.Result, err error) {
	if err == nil {
		return
	}
	step := &result.Steps[len(result.Steps)-1]
	step.Verdict = verdictOf(err)
	result.Verdict, result.Line = step.Verdict, step.Line
	result.Message = step.Text + ": " + err.Error()
}

// list reports whether it reached the end of the list.
func (r *Runner) list(ctx context.Context, list []scenarios.Step) (ran []report.Step, whole bool, err error) {
	for i := range list {
		step := &list[i]
		record := report.Step{Line: step.Pos.Line, Text: step.Text, Verdict: report.Pass}
		if step.Restless && !strings.Contains(step.Text, "restless") {
			record.Text += " (restless)"
		}
		wanted, err := r.test(ctx, step.If, true)
		if err != nil {
			return append(ran, record), false, fmt.Errorf("if: %w", err)
		} else if !wanted {
			continue
		}
		started := time.Now()
		r.again = nil
		err = r.step(ctx, step, &record)
		record.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
		if err == nil && step.Save != "" {
			r.vars.Saved[step.Save] = r.vars.Self
		}
		refusedCreate := step.Verb == scenarios.Create && record.Refusal != ""
		if refusedCreate && r.env.Tolerant {
			record.Verdict = report.Skip
			ran = append(ran, record)
			continue
		}
		if ran = append(ran, record); err != nil || refusedCreate {
			return ran, false, err
		}
	}
	return ran, true, nil
}

func (r *Runner) step(ctx context.Context, step *scenarios.Step, record *report.Step) error {
	once := func() error { return r.act(ctx, step, record) }
	switch step.Verb {
	case scenarios.Expect:
		once = func() error { return r.expect(ctx, step, record) }
	case scenarios.Hold:
		once = func() error { return r.hold(ctx, step, record) }
	default:
	}
	if step.Until == nil {
		return once()
	}
	var err error
	stopped := kube.Poll(ctx, step.Within, func() bool {
		if err = once(); err != nil {
			return false
		}
		var done bool
		done, err = r.test(ctx, step.Until, false)
		record.Values = r.explain(step.Until)
		if err == nil && !done {
			err = failf("until: %s: not true within %s", step.Until, step.Within)
		}
		return done
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// Settled judges the phase's last expect again, and amends the results of Phase.
func (r *Runner) Settled(ctx context.Context, results []report.Result) {
	if r.again == nil || len(results) == 0 {
		return
	}
	result := &results[len(results)-1]
	var err error
	stopped := kube.Poll(ctx, r.again.Within, func() bool {
		err = r.judge(ctx, r.again)
		return verdictOf(err) != report.Error
	})
	if stopped != nil {
		err = stopped
	} else if verdictOf(err) == report.Fail {
		err = failf("true at first, but once the phase had settled: %w", err)
		result.Steps[len(result.Steps)-1].Values = r.explain(r.again.Expr)
	}
	conclude(result, err)
}
