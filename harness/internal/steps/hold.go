package steps

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// rereadEvery is how often a hold repeats the steps that set `output` or read the metrics.
const rereadEvery = time.Second

func (r *Runner) hold(ctx context.Context, step *scenarios.Step, shown *report.Step) error {
	started := time.Now()
	err := r.judge(ctx, step)
	if err == nil {
		err = r.follow(ctx, step)
	}
	if r.markStale(anySource); err == nil {
		err = r.judge(ctx, step)
	}
	shown.Values = r.explain(step.Expr)
	if verdictOf(err) == report.Fail {
		return failf("after %s of %s: %w", time.Since(started).Round(100*time.Millisecond), step.For, err)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// change is news of self. Without an object, self must be read.
type change struct {
	object *unstructured.Unstructured
	gone   bool
}

// follow judges every version of self, through a watch, since polling would miss a flicker.
func (r *Runner) follow(ctx context.Context, step *scenarios.Step) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	round, cancel := context.WithTimeout(ctx, step.For)
	defer cancel()
	changes := make(chan change)
	if self, client := r.self, r.client; r.readsSelf(step.Expr) {
		send := func(c change) {
			select {
			case changes <- c:
			case <-round.Done():
			}
		}
		watching.Go(func() {
			client.Follow(round, self.ref, self.selector, kube.Follower{
				Listed:  func([]*unstructured.Unstructured, string) { send(change{}) },
				Changed: func(object *unstructured.Unstructured, gone bool) { send(change{object, gone}) },
			})
		})
	}
	var reread <-chan time.Time
	if len(r.sourcesOf(step.Expr)) > 0 {
		reread = time.Tick(rereadEvery)
	}
	for {
		var err error
		select {
		case <-round.Done():
			return nil
		case <-reread:
			r.markStale(anySource)
			err = r.judge(ctx, step)
		case c := <-changes:
			err = r.judgeChange(ctx, step, c)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Runner) judgeChange(ctx context.Context, step *scenarios.Step, c change) error {
	switch {
	case c.object == nil, r.self.ref.Name == "":
		return r.judge(ctx, step)
	case c.gone:
		return failf("%s was deleted", r.self.ref.Name)
	}
	r.self.seen = c.object
	r.setSelf(r.self)
	return truth(step.Expr.Eval(r.vars))
}
