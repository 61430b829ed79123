package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) kill(ctx context.Context, step *scenarios.Step, arg any) (action, error) {
	t, err := r.pod()
	if err == nil {
		err = r.mayWrite(t.ref)
	}
	if err != nil {
		return nil, err
	}
	uid, container := string(t.seen.GetUID()), fmt.Sprint(arg)
	if container == "sandbox" {
		container = ""
	}
	running, err := r.env.Cluster.Containers(ctx)
	if err != nil {
		return nil, err
	}
	if container != "" && !slices.ContainsFunc(running, func(c clusters.Container) bool { return c.PodUID == uid && c.Name == container }) {
		return nil, kube.Refusal(fmt.Sprintf("pod %s has no running container %q", t.ref.Name, container))
	}
	did, err := r.begin(ctx, step.Verb, t)
	did.Container = container
	return func(ctx context.Context) error {
		r.scope.Did(did)
		return r.env.Cluster.Kill(ctx, uid, container)
	}, err
}
