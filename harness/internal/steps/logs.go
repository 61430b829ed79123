package steps

import (
	"context"
	"fmt"
	"io"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) logs(_ context.Context, step *scenarios.Step, arg any) (action, error) {
	if step.Component != "" {
		return r.reading("output", source{harmless: true, read: r.intoOutput(func(ctx context.Context) (string, error) { return r.env.Log(ctx, step.Component) })}), nil
	}
	t, err := r.pod()
	client := r.client
	return r.reading("output", source{pod: t, harmless: true, read: r.intoOutput(func(ctx context.Context) (string, error) {
		stream, err := client.Core.Pods(t.ref.Namespace).GetLogs(t.ref.Name, &v1.PodLogOptions{Container: fmt.Sprint(arg)}).Stream(ctx)
		if err != nil {
			return "", err
		}
		defer stream.Close()
		var out kube.Output
		if _, err := io.Copy(&out, stream); err != nil {
			return "", err
		}
		return out.Text()
	})}), err
}
