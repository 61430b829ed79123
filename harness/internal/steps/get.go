package steps

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) get(ctx context.Context, _ *scenarios.Step, arg any) (action, error) {
	ref, err := r.locate(ctx, arg)
	if err == nil && ref.Name == "" {
		err = failf("the name is empty")
	}
	return r.choose(&target{ref: ref}), err
}

// locate reads a mapping with apiVersion, kind, and perhaps namespace and name.
func (r *Runner) locate(ctx context.Context, arg any) (kube.Ref, error) {
	ref, err := r.client.Resolve(ctx, textAt(arg, "apiVersion"), textAt(arg, "kind"), cmp.Or(textAt(arg, "namespace"), r.scope.Namespace))
	ref.Name = textAt(arg, "name")
	return ref, err
}

func textAt(mapping any, key string) string {
	if m, _ := mapping.(map[string]any); m[key] != nil {
		return fmt.Sprint(m[key])
	}
	return ""
}
