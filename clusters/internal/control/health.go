package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

const (
	monitorInterval = 2 * time.Second
	// answerTimeout is how long anything may take to answer, however busy the machine.
	answerTimeout = 20 * time.Second
	// pings is the least number of tries within answerTimeout, so that a pause of the
	// harness itself is not taken for the component's.
	pings = 4
)

func (c *cluster) Health(ctx context.Context) ([]clusters.Exit, error) {
	err := c.exclusively(ctx, func(ctx context.Context) error { return c.checkAndRestart(ctx, true) })
	return c.exits.take(), err
}

func (c *cluster) monitor() {
	// It ends with c.alive, whose cause keeps a fault.
	_ = wait.PollUntilContextCancel(c.alive, monitorInterval, false, func(ctx context.Context) (bool, error) {
		return false, c.exclusively(ctx, func(ctx context.Context) error { return c.checkAndRestart(ctx, false) })
	})
}

// checkAndRestart checks the cluster and restarts a component that has exited. Unless it is
// thorough, it asks the driver only about components that do not answer.
func (c *cluster) checkAndRestart(ctx context.Context, thorough bool) error {
	if c.state == nil {
		return nil
	}
	err := c.check(ctx, thorough)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		err = c.restartExited(ctx, exit)
	}
	if err != nil {
		c.fail(err)
	}
	return err
}

func (c *cluster) restartExited(ctx context.Context, exit *exitError) error {
	withdraw := c.exits.mark()
	err := c.record(exit)
	if err == nil {
		// Its watches ended with it. The others' are still on record, even if the
		// API server is the one that exited.
		before := c.audit.openWatches()
		delete(before, exit.Component)
		_, err = c.newTransition(c.state, before).run(ctx, []matrix.Component{exit.Component})
	}
	if unready, ok := errors.AsType[*clusters.StartError](err); ok && unready.Unready {
		err = errors.New(err.Error()) // These settings have worked, so they are not to blame.
	}
	// A component is not to blame for exiting without etcd or its runtime.
	if err != nil && ctx.Err() == nil {
		if fault := c.checkDriver(ctx); fault != nil {
			withdraw(exit.Component)
			return fault
		}
	}
	return err
}

func (c *cluster) check(ctx context.Context, thorough bool) error {
	if err := c.checkDriver(ctx); err != nil {
		return err
	}
	if thorough {
		if err := c.inspect(ctx, c.components); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, component := range c.components {
		group.Go(func() error { return c.ping(ctx, component) })
	}
	return group.Wait()
}

func (c *cluster) checkDriver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return c.driver.Check(ctx)
}

// ping takes any HTTP answer as proof that the component runs.
func (c *cluster) ping(ctx context.Context, component matrix.Component) error {
	began, tries := time.Now(), 0
	return poll(ctx, func() time.Duration { return exitInterval }, func() (bool, error) {
		attempt, cancel := context.WithTimeout(ctx, answerTimeout/pings)
		defer cancel()
		_, _, err := c.endpoints.get(attempt, component, component.Info().LivePath)
		if err == nil {
			return true, nil
		}
		if err := c.inspect(ctx, []matrix.Component{component}); err != nil {
			return true, err
		}
		tries++
		return tries >= pings && time.Since(began) >= answerTimeout, fmt.Errorf("%s has not answered for %s: %w", component, answerTimeout, err)
	})
}
