package steps

import (
	"context"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

// source is the request that set `output`, kept so that stale text can be read again.
type source struct {
	read func(ctx context.Context) (string, error)
	// pod is the one that it reads from, if any.
	pod *target
	// command says that it runs a program; harmless, that repeating it changes nothing.
	command, harmless bool
	// fresh says that nothing has happened since it was read; refused, that it was refused then.
	fresh, refused bool
}

// reading returns the action that sets `output` from a source.
func (r *Runner) reading(from source) action {
	r.vars.Output = ""
	return func(ctx context.Context) (err error) {
		r.vars.Output, err = from.read(ctx)
		from.fresh, from.refused = true, kube.Refused(err)
		r.output = from
		return err
	}
}

// canReread is false once a step has deleted the pod: its last text is then all there is.
func (s source) canReread() bool { return s.read != nil && (s.pod == nil || !s.pod.deleting) }

func (r *Runner) reread(ctx context.Context) error {
	text, err := r.output.read(ctx)
	switch {
	case kube.Refused(err) && !r.output.refused:
		return failf("reading output again: %s", r.env.Secrets.Cut(err.Error(), maxRefusal))
	case err != nil && !kube.Refused(err):
		return err
	}
	r.vars.Output, r.output.fresh = text, true
	return nil
}
