package steps

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) delete(ctx context.Context, step *scenarios.Step, _ any) (action, error) {
	t, err := r.writable(step.Object)
	if err != nil {
		return nil, err
	}
	if err := r.read(ctx, t); err != nil {
		return nil, err
	}
	did, err := r.begin(ctx, step.Verb, t)
	return func(ctx context.Context) error {
		defer r.setSelf(t)
		err := r.client.At(t.ref).Delete(ctx, t.ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		if err != nil {
			return err
		}
		r.scope.Did(did)
		return r.awaitGone(ctx, step, t)
	}, err
}

func (r *Runner) awaitGone(ctx context.Context, step *scenarios.Step, t *target) (err error) {
	uid, limit := t.seen.GetUID(), step.Within
	if !step.Wait {
		limit = 0
	}
	stopped := kube.Poll(ctx, limit, func() bool {
		object, getErr := r.client.Get(ctx, t.ref)
		// An owner may have made another of the same name.
		t.gone = apierrors.IsNotFound(getErr) || getErr == nil && object.GetUID() != uid
		if err = getErr; err == nil && !t.gone {
			t.seen = object
		}
		return t.gone
	})
	switch {
	case stopped != nil:
		return stopped
	case t.gone || !step.Wait:
		t.deleting = true
		return nil
	case err != nil:
		return err
	case len(t.seen.GetFinalizers()) > 0:
		return failf("%s is still there after %s, with finalizers %v", t.ref.Name, step.Within, t.seen.GetFinalizers())
	}
	return failf("%s is still there after %s", t.ref.Name, step.Within)
}
