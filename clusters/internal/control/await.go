package control

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// How long a component may sit idle, no nearer to being ready, before it is given up.
const (
	// idleUntilReady is for its own readiness checks.
	idleUntilReady = 30 * time.Second
	// idleUntilSynced is for the barrier. Controllers look for new resources every 30 s.
	idleUntilSynced = 70 * time.Second
	// idleUntilReconnected is for a client that kept running: it may back off for a minute, twice.
	idleUntilReconnected = 130 * time.Second
)

const (
	// Once one obstacle has lasted for slowAfter, tries are slowInterval apart, so
	// that answering them does not keep the component busy.
	slowAfter    = 5 * time.Second
	slowInterval = time.Second
)

// until repeats try until it succeeds. If ctx ends first, the error has both the
// cause and the last thing that try was waiting for.
func until(ctx context.Context, try func() error) error {
	return poll(ctx, func() time.Duration { return readyInterval }, func() (bool, error) {
		err := try()
		return err == nil, err
	})
}

// poll repeats try until it is done, and returns that try's error.
func poll(ctx context.Context, delay wait.DelayFunc, try func() (done bool, err error)) error {
	var last error
	ended := delay.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		done, err := try()
		if done || last == nil || ctx.Err() == nil {
			last = err
		}
		return done, nil
	})
	if ended == nil {
		return last
	}
	if last == nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %s", context.Cause(ctx), last.Error())
}

// obstacle is what a component still lacks, in words that stay the same for as
// long as it makes no progress. Other errors, such as a failure to ask, are not
// the component's doing.
type obstacle struct{ words string }

func (o *obstacle) Error() string { return o.words }

func obstaclef(format string, args ...any) error { return &obstacle{fmt.Sprintf(format, args...)} }

// await is until for something that a component must do. It returns a *StartError
// if the component stays at one obstacle, idle, for the given time.
func (c *cluster) await(ctx context.Context, component matrix.Component, limit time.Duration, try func() error) error {
	s := newStall(func() (time.Duration, error) { return c.demand(ctx, component) })
	return poll(ctx, s.delay, func() (bool, error) {
		err := try()
		stuck, ok := errors.AsType[*obstacle](err)
		if ok && s.idleAt(stuck.words, time.Now()) >= limit && ctx.Err() == nil {
			return true, &clusters.StartError{Component: component, Reason: truncate(stuck.words), Unready: true}
		}
		return err == nil, err
	})
}

// demand includes the API server's, since a client that waits for a starved
// server looks idle.
func (c *cluster) demand(ctx context.Context, component matrix.Component) (time.Duration, error) {
	own, err := c.driver.CPUDemand(ctx, component)
	if err != nil || component.Info().Server {
		return own, err
	}
	server, err := c.driver.CPUDemand(ctx, c.spec.Server())
	return own + server, err
}

// stall measures for how long a component has been idle since it last made
// progress. Time in which it ran or waited for a CPU does not count, so a starved
// machine only makes the measure slower.
type stall struct {
	demand func() (time.Duration, error)
	seen   map[string]bool
	// progressed is when it last met a new obstacle.
	progressed time.Time
	idle       time.Duration
	// sampled is when its demand was lastDemand, or zero.
	sampled    time.Time
	lastDemand time.Duration
}

func newStall(demand func() (time.Duration, error)) *stall {
	return &stall{demand: demand, seen: map[string]bool{}}
}

func (s *stall) delay() time.Duration {
	if s.sampled.IsZero() {
		return readyInterval
	}
	return slowInterval
}

// idleAt notes the obstacle that the component is at, and returns the measure.
func (s *stall) idleAt(words string, now time.Time) time.Duration {
	if !s.seen[words] {
		s.seen[words], s.progressed, s.idle, s.sampled = true, now, 0, time.Time{}
	}
	if now.Sub(s.progressed) < slowAfter {
		return 0
	}
	demand, err := s.demand()
	if err != nil {
		return s.idle
	}
	if busy := demand - s.lastDemand; !s.sampled.IsZero() && busy >= 0 {
		// A gap longer than a try can take means that the whole machine was paused.
		s.idle += max(0, min(now.Sub(s.sampled), answerTimeout+slowInterval)-busy)
	}
	s.sampled, s.lastDemand = now, demand
	return s.idle
}

// ParseCPUDemand adds up, for Driver.Demand, lines of /proc/PID/task/*/schedstat:
// the nanoseconds that a thread has run, and those that it has waited to.
func ParseCPUDemand(schedstats string) (time.Duration, error) {
	var total time.Duration
	for line := range strings.Lines(schedstats) {
		fields := strings.Fields(line)
		for _, field := range fields[:min(2, len(fields))] {
			nanoseconds, err := strconv.ParseInt(field, 10, 64)
			if err != nil {
				return 0, fmt.Errorf("read the scheduler's statistics: %w", err)
			}
			total += time.Duration(nanoseconds)
		}
	}
	if total == 0 {
		return 0, errors.New("the kernel keeps no scheduler statistics")
	}
	return total, nil
}
