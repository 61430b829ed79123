package steps

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) list(ctx context.Context, _ *scenarios.Step, arg any) (action, error) {
	ref, err := r.locate(ctx, arg)
	t := &target{ref: ref, selector: textAt(arg, "labels")}
	query, _ := arg.(map[string]any)
	if pairs, ok := query["labels"].(map[string]any); ok {
		set := labels.Set{}
		for key := range pairs {
			set[key] = textAt(pairs, key)
		}
		t.selector = set.String()
	}
	return r.choose(t), err
}
