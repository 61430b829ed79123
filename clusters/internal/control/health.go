package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gatematrix/gatematrix/clusters"
)

const (
	monitorInterval = 2 * time.Second
	// patience is how long anything may take to answer, however busy the machine.
	patience = 20 * time.Second
	// pings is the least number of tries within patience, so that a pause of the
	// harness itself is not taken for the component's.
	pings = 4
)

func (c *cluster) Health(ctx context.Context) ([]clusters.Exit, error) {
	var exits []clusters.Exit
	err := c.inTurn(ctx, func(ctx context.Context) error {
		err := c.tend(ctx, true)
		exits, c.exits = c.exits, nil
		return err
	})
	return exits, err
}

func (c *cluster) monitor() {
	for {
		select {
		case <-c.alive.Done():
			return
		case <-time.After(monitorInterval):
			// A fault is kept as the cause of c.alive.
			_ = c.inTurn(c.alive, func(ctx context.Context) error { return c.tend(ctx, false) })
		}
	}
}

// tend checks the cluster and restarts a component that has exited. Unless it is
// thorough, it asks the driver only about components that do not answer.
func (c *cluster) tend(ctx context.Context, thorough bool) error {
	if c.state == nil {
		return nil
	}
	err := c.check(ctx, thorough)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		err = c.revive(ctx, exit)
	}
	if err != nil {
		c.fail(err)
	}
	return err
}

func (c *cluster) revive(ctx context.Context, exit *exitError) error {
	err := c.record(exit)
	if err == nil {
		// Its watches ended with it. The others' are still on record, even if the
		// API server is the one that exited.
		before := c.audit.openWatches()
		delete(before, exit.Component)
		_, err = c.newTransition(c.state, before).run(ctx, []clusters.Component{exit.Component})
	}
	// A component is not to blame for exiting without etcd or its runtime.
	if err != nil && ctx.Err() == nil {
		if fault := c.checkDriver(ctx); fault != nil {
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
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.driver.Check(ctx)
}

// ping takes any HTTP answer for a sign of life.
func (c *cluster) ping(ctx context.Context, component clusters.Component) error {
	began := time.Now()
	for try := 1; ; try++ {
		attempt, cancel := context.WithTimeout(ctx, patience/pings)
		_, _, err := c.endpoints.get(attempt, component, component.Info().LivePath)
		cancel()
		if err == nil {
			return nil
		}
		if err := c.inspect(ctx, []clusters.Component{component}); err != nil {
			return err
		}
		if try >= pings && time.Since(began) >= patience {
			return fmt.Errorf("%s has not answered for %s: %w", component, patience, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(exitInterval):
		}
	}
}
