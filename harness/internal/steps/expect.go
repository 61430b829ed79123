package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) expect(ctx context.Context, step *scenarios.Step, shown *report.Step) error {
	// A command is not run again merely to wait for its output to change: that is what `until` is for.
	polled := func(s *source) bool { return !s.command }
	live := r.readsSelf(step.Expr) || slices.ContainsFunc(r.sourcesOf(step.Expr), polled)
	var err error
	stopped := kube.Poll(ctx, step.Within, func() bool {
		if err = r.judge(ctx, step); err != nil {
			r.markStale(polled)
		}
		if verdictOf(err) == report.Fail && live {
			err = cmp.Or(r.badImage(ctx, step), err)
		}
		return err == nil || !live || errors.Is(err, errBadImage)
	})
	shown.Values = r.explain(step.Expr)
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

var (
	errBadImage = errors.New("its image cannot run")
	// expectsTrouble matches an expression that may be waiting for just such a failure.
	expectsTrouble = regexp.MustCompile(`waiting|terminated|restartCount|[Ff]ailed|Pending`)
	missingImage   = regexp.MustCompile(`ErrImage|ImagePullBackOff|InvalidImageName`)
)

// badImage says why self's pods will never run, if that is for a missing image or one of the scenario's own.
func (r *Runner) badImage(ctx context.Context, step *scenarios.Step) error {
	if !r.readsSelf(step.Expr) || expectsTrouble.MatchString(step.Expr.String()) {
		return nil
	}
	p, err := r.scope.Current(ctx, step.Within)
	if err != nil {
		return nil //nolint:nilerr // the phase reports a cluster that has broken
	}
	why, permanent := p.Obstacle(r.self.seen.GetUID())
	if permanent && (missingImage.MatchString(why) || len(r.env.Scenario.Images) > 0 && strings.Contains(why, "exec")) {
		return fmt.Errorf("%w: %s", errBadImage, why)
	}
	return nil
}

// Settled judges the phase's last expect again, and amends the results of Phase.
func (r *Runner) Settled(ctx context.Context, results []Result) {
	step := r.again
	if r.again = nil; step == nil || len(results) == 0 {
		return
	}
	r.chooseServer(step)
	for _, s := range r.sources {
		s.fresh = !s.harmless
	}
	var err error
	stopped := kube.Poll(ctx, step.Within, func() bool {
		err = r.judge(ctx, step)
		return verdictOf(err) != report.Error
	})
	result := &results[len(results)-1]
	if stopped != nil {
		err = stopped
	} else if verdictOf(err) == report.Fail {
		err = failf("true at first, but once the phase had settled: %w", err)
		result.Steps[len(result.Steps)-1].Values = r.explain(step.Expr)
	}
	r.conclude(result, err)
}
