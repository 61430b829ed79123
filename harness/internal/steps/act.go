package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// act does what a step says, and holds the answer against its `rejected`.
func (r *Runner) act(ctx context.Context, step *scenarios.Step, record *report.Step) error {
	mustRefuse, err := r.test(ctx, step.Rejected, false)
	if err != nil {
		return fmt.Errorf("rejected: %w", err)
	}
	if step.Rejected != nil {
		record.Values = r.explain(step.Rejected)
	}
	action, err := r.prepare(ctx, step)
	if err == nil {
		started := time.Now()
		err = action()
		r.vars.Elapsed = time.Since(started)
	}

	record.Refusal = ""
	if verdictOf(err) == report.Error && kube.Refused(err) {
		record.Refusal = err.Error()
	}
	switch {
	case record.Refusal == "" && err != nil:
		return err
	case err == nil && mustRefuse:
		return failf("accepted, but it must be refused while %s", step.Rejected)
	case err != nil && !mustRefuse:
		return failf("refused: %w", err)
	case err != nil && !step.Message.MatchString(record.Refusal):
		return failf("refused, but not with %q: %w", step.Message, err)
	}
	return nil
}

// prepare does the work that must not count as elapsed, and returns the rest.
func (r *Runner) prepare(ctx context.Context, step *scenarios.Step) (func() error, error) {
	if step.Verb == scenarios.Create {
		return r.create(ctx, step)
	}
	var arg any
	if step.Arg != nil {
		var err error
		if arg, err = step.Arg.Render(r.vars); err != nil {
			return nil, err
		}
	}
	verb, ok := verbs[step.Verb]
	if !ok {
		return nil, fmt.Errorf("unknown verb %q", step.Verb)
	}
	return func() error { return verb(r, ctx, step, arg) }, nil
}

var verbs = map[scenarios.Verb]func(*Runner, context.Context, *scenarios.Step, any) error{
	scenarios.Patch:  (*Runner).patch,
	scenarios.Delete: (*Runner).delete,
	scenarios.Use:    (*Runner).use,
	scenarios.Get:    (*Runner).find,
	scenarios.List:   (*Runner).find,
	scenarios.Exec:   (*Runner).exec,
	scenarios.Logs:   (*Runner).logs,
	scenarios.HTTP:   (*Runner).http,
	scenarios.Kill:   (*Runner).kill,
}
