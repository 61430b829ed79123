package steps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) pod() (*target, error) {
	t, err := r.named("self")
	if err == nil && t.ref.Resource != kube.Pods {
		return nil, fmt.Errorf("self is a %s, and this step needs a Pod", t.seen.GetKind())
	}
	return t, err
}

func (r *Runner) exec(ctx context.Context, step *scenarios.Step, arg any) error {
	r.vars.Output = ""
	t, err := r.pod()
	if err != nil {
		return err
	}
	words, _ := arg.([]any)
	argv := make([]string, len(words))
	for i, word := range words {
		argv[i] = fmt.Sprint(word)
	}
	container := step.Container
	if all, _, _ := unstructured.NestedSlice(t.seen.Object, "spec", "containers"); container == "" && len(all) > 0 {
		first, _ := all[0].(map[string]any)
		container, _ = first["name"].(string)
	}
	r.scope.Touch(t.seen.GetUID())
	bounded, cancel := context.WithTimeout(ctx, step.Within)
	defer cancel()
	r.vars.Output, err = r.env.Client.Exec(bounded, t.ref, container, argv)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil && !errors.Is(err, kube.ErrTooMuchOutput) {
		return failf("the command did not return within %s", step.Within)
	}
	return err
}

func (r *Runner) logs(ctx context.Context, step *scenarios.Step, arg any) (err error) {
	r.vars.Output = ""
	if step.Component != "" {
		r.vars.Output, err = r.env.Log(ctx, clusters.Component(step.Component))
		return err
	}
	t, err := r.pod()
	if err != nil {
		return err
	}
	stream, err := r.env.Client.Core.Pods(t.ref.Namespace).GetLogs(t.ref.Name, &v1.PodLogOptions{Container: fmt.Sprint(arg)}).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	var out kube.Output
	if _, err := io.Copy(&out, stream); err != nil {
		return err
	}
	r.vars.Output, err = out.Text()
	return err
}

func (r *Runner) http(ctx context.Context, step *scenarios.Step, arg any) error {
	status, body, err := r.env.Cluster.Get(ctx, clusters.Component(step.Component), fmt.Sprint(arg))
	r.vars.Output = string(body)
	if err == nil && status >= http.StatusBadRequest {
		return kube.Refusal(fmt.Sprintf("%d %s: %.500s", status, http.StatusText(status), strings.TrimSpace(r.vars.Output)))
	}
	return err
}

func (r *Runner) kill(ctx context.Context, _ *scenarios.Step, arg any) error {
	t, err := r.pod()
	if err == nil {
		err = r.mayWrite(t.ref)
	}
	if err != nil {
		return err
	}
	uid, container := string(t.seen.GetUID()), fmt.Sprint(arg)
	if container == "sandbox" {
		container = ""
	}
	running, err := r.env.Cluster.Containers(ctx)
	if err != nil {
		return err
	}
	if container != "" && !slices.ContainsFunc(running, func(c clusters.Container) bool { return c.PodUID == uid && c.Name == container }) {
		return kube.Refusal(fmt.Sprintf("pod %s has no running container %q", t.ref.Name, container))
	}
	r.scope.Touch(t.seen.GetUID())
	return r.env.Cluster.Kill(ctx, uid, container)
}
