package steps

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// target is something that self can be: an object, or a list when ref has no name.
type target struct {
	ref      kube.Ref
	selector string
	seen     *unstructured.Unstructured
	// deleting says that a step has deleted it; gone, that seen is its last copy.
	deleting, gone bool
}

func (r *Runner) become(t *target) {
	r.self, r.vars.Self = t, t.seen.Object
	r.env.Secrets.Learn(t.seen.Object)
}

func (r *Runner) read(ctx context.Context, t *target) error {
	if t.gone {
		return nil
	}
	if t.ref.Name != "" {
		object, err := r.env.Client.Get(ctx, t.ref)
		if t.gone = t.deleting && apierrors.IsNotFound(err); t.gone {
			return nil
		} else if err == nil {
			t.seen = object
		}
		return err
	}
	list, err := r.env.Client.At(t.ref).List(ctx, metav1.ListOptions{LabelSelector: t.selector})
	if err == nil {
		t.seen = &unstructured.Unstructured{Object: list.UnstructuredContent()}
	}
	return err
}

func (r *Runner) refresh(ctx context.Context) error {
	if r.self == nil {
		return nil
	}
	if err := r.read(ctx, r.self); kube.Refused(err) {
		return failf("reading self: %w", err)
	} else if err != nil {
		return err
	}
	r.become(r.self)
	return nil
}

var selfWord = regexp.MustCompile(`\bself\b`)

// live reports whether waiting could change what an expression comes to.
func (r *Runner) live(expr *scenarios.Expr) bool {
	return r.self != nil && !r.self.gone && selfWord.MatchString(expr.String())
}

// test evaluates an expression on a fresh self. A nil one comes to otherwise.
func (r *Runner) test(ctx context.Context, expr *scenarios.Expr, otherwise bool) (bool, error) {
	if expr == nil {
		return otherwise, nil
	}
	if r.live(expr) {
		if err := r.refresh(ctx); err != nil {
			return false, err
		}
	}
	return expr.Eval(r.vars)
}

var errFalse = failure{errors.New("false")}

func (r *Runner) judge(ctx context.Context, step *scenarios.Step) error {
	if step.Save != "" && !r.live(step.Expr) {
		if err := r.refresh(ctx); err != nil {
			return err
		}
	}
	ok, err := r.test(ctx, step.Expr, false)
	if err == nil && !ok {
		return errFalse
	}
	return err
}

func (r *Runner) explain(expr *scenarios.Expr) []report.Value {
	var values []report.Value
	for _, v := range expr.Explain(r.vars) {
		values = append(values, report.Value(v))
	}
	return values
}

func (r *Runner) expect(ctx context.Context, step *scenarios.Step, record *report.Step) error {
	live := r.live(step.Expr)
	var err error
	stopped := kube.Poll(ctx, step.Within, func() bool {
		err = r.judge(ctx, step)
		return err == nil || !live
	})
	record.Values = r.explain(step.Expr)
	switch {
	case stopped != nil:
		return stopped
	case live && errors.Is(err, errFalse):
		return failf("not true within %s", step.Within)
	case live && verdictOf(err) == report.Fail:
		return failf("not true within %s: %w", step.Within, err)
	case err == nil && !step.Once:
		r.again = step
	}
	return err
}

// hold looks at every version of an object, through a watch: polling would miss
// a flicker. A list is read again whenever one of its objects changes.
func (r *Runner) hold(ctx context.Context, step *scenarios.Step, record *report.Step) error {
	started := time.Now()
	err := r.judge(ctx, step)
	if err == nil {
		err = r.follow(ctx, step)
	}
	if err == nil {
		err = r.judge(ctx, step)
	}
	record.Values = r.explain(step.Expr)
	if verdictOf(err) == report.Fail {
		return failf("after %s of %s: %w", time.Since(started).Round(100*time.Millisecond), step.For, err)
	}
	return cmp.Or(context.Cause(ctx), err)
}
