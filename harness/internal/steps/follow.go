package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/gatematrix/gatematrix/scenarios"
)

// rewatch is below the client's time-out for a request.
const rewatch = 30 * time.Second

// follow judges a hold on each change of self, until its time is up.
func (r *Runner) follow(ctx context.Context, step *scenarios.Step) error {
	for deadline := time.Now().Add(step.For); time.Now().Before(deadline); {
		round, cancel := context.WithTimeout(ctx, min(rewatch, time.Until(deadline)))
		var err error
		if r.live(step.Expr) {
			err = r.watch(ctx, round, step)
		} else {
			<-round.Done()
		}
		cancel()
		if err == nil {
			err = r.judge(ctx, step)
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

// watch starts from the present state, which arrives as the first events.
func (r *Runner) watch(ctx, round context.Context, step *scenarios.Step) error {
	self := r.self
	options := metav1.ListOptions{LabelSelector: self.selector}
	if self.ref.Name != "" {
		options.FieldSelector = "metadata.name=" + self.ref.Name
	}
	watcher, err := r.env.Client.At(self.ref).Watch(round, options)
	if round.Err() != nil {
		return nil //nolint:nilerr // the time is up, which is no error
	} else if err != nil {
		return fmt.Errorf("watching self: %w", err)
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		object, _ := event.Object.(*unstructured.Unstructured)
		switch {
		case round.Err() != nil:
			return nil
		case event.Type == watch.Error:
			return fmt.Errorf("watching self: %w", apierrors.FromObject(event.Object))
		case self.ref.Name == "":
			err = r.judge(ctx, step)
		case event.Type == watch.Deleted:
			err = failf("%s was deleted", self.ref.Name)
		default:
			self.seen = object
			r.become(self)
			var ok bool
			if ok, err = step.Expr.Eval(r.vars); err == nil && !ok {
				err = errFalse
			}
		}
		if err != nil {
			return err
		}
	}
	if round.Err() == nil {
		return errors.New("the watch on self ended early")
	}
	return nil
}
