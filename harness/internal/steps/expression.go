package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

var errFalse = failure{errors.New("false"), "false"}

// readsSelf reports whether an expression reads a self that can still change.
func (r *Runner) readsSelf(expr *scenarios.Expr) bool {
	return r.self != nil && !r.self.gone && expr.Reads("self")
}

// test evaluates an expression on a fresh self. A nil one comes to otherwise.
func (r *Runner) test(ctx context.Context, expr *scenarios.Expr, otherwise bool) (bool, error) {
	if expr == nil {
		return otherwise, nil
	}
	if r.readsSelf(expr) {
		if err := r.refresh(ctx); err != nil {
			return false, err
		}
	}
	r.names().SeeConditions(r.vars.Self)
	return expr.Eval(r.vars)
}

// judge evaluates an expect or a hold once, on a fresh self and a fresh output. It returns nil for true.
func (r *Runner) judge(ctx context.Context, step *scenarios.Step) error {
	if step.Save != "" && !r.readsSelf(step.Expr) {
		if err := r.refresh(ctx); err != nil {
			return err
		}
	}
	if err := r.reread(ctx, step.Expr); err != nil {
		return err
	}
	return truth(r.test(ctx, step.Expr, false))
}

func truth(ok bool, err error) error {
	if err == nil && !ok {
		return errFalse
	}
	return err
}

func (r *Runner) explain(expr *scenarios.Expr) []report.Value {
	var values []report.Value
	for _, v := range expr.Explain(r.vars) {
		values = append(values, report.Value(v))
	}
	return values
}

// say renders a step's sentence, with `elapsed` rounded as a reader wants it, and returns the durations in it.
func (r *Runner) say(step *scenarios.Step) (string, []report.Duration, error) {
	vars := r.vars
	vars.Elapsed = vars.Elapsed.Truncate(100 * time.Millisecond)
	sentence, err := step.Says.Render(vars)
	if err != nil {
		// The step held, so a field that its sentence misses is the scenario's fault, not a failure.
		return "", nil, fmt.Errorf("says: %s", err.Error())
	}
	var durations []report.Duration
	for _, d := range step.Says.Durations(vars) {
		durations = append(durations, report.Duration{Text: d.String(), Seconds: d.Seconds()})
	}
	return r.env.Secrets.Cut(fmt.Sprint(sentence), maxRefusal), durations, nil
}
