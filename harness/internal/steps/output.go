package steps

import (
	"context"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

// source is the request that set a variable such as `output`, kept so that stale text can be read again.
type source struct {
	// read sets the variable, also when the request is refused.
	read func(ctx context.Context) error
	// pod is the one that it reads from, if any.
	pod *target
	// command says that it runs a program; harmless, that repeating it changes nothing.
	command, harmless bool
	// fresh says that nothing has happened since it was read; refused, that it was refused then.
	fresh, refused bool
}

// reading returns the action that sets a variable from a source.
func (r *Runner) reading(variable string, from source) action {
	return func(ctx context.Context) error {
		err := from.read(ctx)
		from.fresh, from.refused = true, kube.Refused(err)
		r.sources[variable] = &from
		return err
	}
}

// intoOutput makes a source's read from a function that returns text.
func (r *Runner) intoOutput(read func(context.Context) (string, error)) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		r.vars.Output, err = read(ctx)
		return err
	}
}

// sourcesOf returns those that an expression reads and that can be read again. Once a
// step has deleted a pod, its last text is all there is.
func (r *Runner) sourcesOf(expr *scenarios.Expr) (sources []*source) {
	for variable, s := range r.sources {
		if expr.Reads(variable) && (s.pod == nil || !s.pod.deleting) {
			sources = append(sources, s)
		}
	}
	return sources
}

// markStale notes that something has happened since the sources that match were read.
func (r *Runner) markStale(match func(*source) bool) {
	for _, s := range r.sources {
		s.fresh = s.fresh && !match(s)
	}
}

func anySource(*source) bool { return true }

// reread repeats the stale sources of an expression.
func (r *Runner) reread(ctx context.Context, expr *scenarios.Expr) error {
	for _, s := range r.sourcesOf(expr) {
		if s.fresh {
			continue
		}
		if err := s.read(ctx); kube.Refused(err) && !s.refused {
			return failf("reading output again: %s", r.env.Secrets.Cut(err.Error(), maxRefusal))
		} else if err != nil && !kube.Refused(err) {
			return err
		}
		s.fresh = true
	}
	return nil
}
