package kube

import (
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Poll calls try until it is done, or once more after limit has passed. It starts
// quickly and slows down, since most waits are short and cores are few. The only
// error is the cause of ctx.
func Poll(ctx context.Context, limit time.Duration, try func() (done bool)) error {
	deadline := time.Now().Add(limit)
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Steps: math.MaxInt, Cap: 400 * time.Millisecond}
	pause := wait.DelayFunc(func() time.Duration { return min(backoff.Step(), max(time.Until(deadline), 0)) })
	_ = pause.Until(ctx, true, true, func(context.Context) (bool, error) {
		last := !time.Now().Before(deadline)
		return try() || last, nil
	})
	return context.Cause(ctx)
}
