package steps

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) http(_ context.Context, step *scenarios.Step, arg any) (action, error) {
	return r.reading(source{harmless: true, read: func(ctx context.Context) (string, error) {
		status, body, err := r.env.Cluster.Get(ctx, clusters.Component(step.Component), fmt.Sprint(arg))
		if err == nil && status >= http.StatusBadRequest {
			err = kube.Refusal(fmt.Sprintf("%d %s: %s", status, http.StatusText(status), bytes.TrimSpace(body)))
		}
		return string(body), err
	}}), nil
}
