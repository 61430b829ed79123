package steps

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) http(_ context.Context, step *scenarios.Step, arg any) (action, error) {
	return r.reading("output", source{harmless: true, read: r.intoOutput(func(ctx context.Context) (string, error) {
		return r.page(ctx, step, fmt.Sprint(arg))
	})}), nil
}

// page reads a path from a step's component. An HTTP error is a refusal.
func (r *Runner) page(ctx context.Context, step *scenarios.Step, path string) (string, error) {
	status, body, err := r.env.Cluster.Get(ctx, step.Component, path)
	if err == nil && status >= http.StatusBadRequest {
		err = kube.Refusal(fmt.Sprintf("%d %s: %s", status, http.StatusText(status), bytes.TrimSpace(body)))
	}
	return string(body), err
}
