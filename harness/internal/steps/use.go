package steps

import (
	"context"

	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) use(_ context.Context, step *scenarios.Step, _ any) (action, error) {
	t, err := r.named(step.Object)
	return r.choose(t), err
}
