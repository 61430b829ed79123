package walk

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

// copyInspectEvery is how often the runtime and the metrics are asked about a copy that is at rest.
const copyInspectEvery = 5 * time.Second

// taken matches a refusal of a name, an address or a port that the original holds.
var taken = regexp.MustCompile(`already (exists|allocated)`)

// copier makes the fresh copies of one check in one phase, as same-as-fresh asks for them. One copy exists at a time.
type copier struct {
	*walker
	check *checkRun
	vars  scenarios.Vars
	fresh record.Fresh
	// apart says that a copy has failed to fit beside the original.
	apart bool

	// scope is that of the copy which exists, and spare the cluster that was made for it, if any.
	scope     *record.Scope
	spare     *walker
	inspected time.Time
}

// attach gives a record the copies as they are now, and makes one more if same-as-fresh needs it.
func (c *copier) attach(ctx context.Context, p *record.Phase) error {
	if p.Previous == nil || p.Overflow > 0 {
		return nil
	}
	if err := c.refresh(ctx); err != nil {
		return err
	}
	if p.Fresh = new(c.fresh); !invariants.WantsCopy(p) {
		return nil
	}
	// This record is now behind the copy. It stays undecided, and the next one has the copy.
	made, err := c.copy(ctx, p, len(c.fresh.Copies) > 0)
	if made != nil {
		c.fresh.Copies = append(slices.Clip(c.fresh.Copies), made)
	}
	return err
}

func (c *copier) refresh(ctx context.Context) (err error) {
	if c.scope == nil {
		return nil
	}
	var now *record.Phase
	if time.Since(c.inspected) < copyInspectEvery {
		now, err = c.scope.Current(ctx, tick)
	} else {
		c.inspected = time.Now()
		now, err = c.scope.Inspect(ctx)
	}
	if err != nil {
		return fmt.Errorf("watching a fresh copy: %w", err)
	}
	c.fresh.Copies = append(slices.Clone(c.fresh.Copies[:len(c.fresh.Copies)-1]), now)
	return nil
}

// attachRestarted adds the copies that the restarts of a record's pods are compared with.
func (c *copier) attachRestarted(ctx context.Context, p *record.Phase) error {
	for invariants.WantsRestartedCopy(p) {
		made, err := c.copy(ctx, p, len(p.Fresh.Restarted) > 0)
		if made == nil {
			p.Fresh.Impossible = c.fresh.Impossible
			return err
		}
		// No other pod may stand in for these, so their origin is their own.
		if _, err := c.restart(ctx, c.scope, made.Restartable(), func(record.Object) string { return c.scope.Namespace }); err != nil {
			return err
		}
		if made, err = c.scope.Inspect(ctx); err != nil {
			return err
		}
		p.Fresh.Restarted = append(p.Fresh.Restarted, made)
	}
	return nil
}

// copy replaces the copy that exists with a new one, and returns its record once it is at rest.
// If the steps do not lead to a copy in this state, it notes why and returns nil.
func (c *copier) copy(ctx context.Context, original *record.Phase, second bool) (*record.Phase, error) {
	if err := c.close(ctx); err != nil {
		return nil, err
	}
	host := c.walker
	if c.apart || c.check.runner.WroteOutside() || c.Job.Scenario.Exclusive && c.Job.Scenario.ReadsComponents() {
		if err := c.bootSpare(ctx, second); err != nil {
			return nil, fmt.Errorf("making a cluster for a fresh copy: %w", err)
		}
		host = c.spare
	}
	var err error
	if c.scope, err = host.recorder.Open(ctx, c.check.check.Name, fmt.Sprintf("fresh-%04d", c.copies.Add(1))); err != nil {
		return nil, err
	}
	made, refusal, err := c.replay(ctx, host)
	switch {
	case err != nil:
		return nil, err
	case c.spare == nil && (refusal != nil && taken.MatchString(refusal.Error()) || invariants.Crowded(made) && !original.Ever(invariants.Crowded)):
		c.apart = true
		return c.copy(ctx, original, second)
	case made.Overflow > 0:
		c.fresh.Impossible = "the components make objects without end for it"
	case refusal != nil:
		c.fresh.Impossible = refusal.Error()
	default:
		c.inspected = time.Now()
		return made, nil
	}
	return nil, c.close(ctx)
}

// replay runs the steps in the copy's scope, and waits until it is at rest. refusal says why the steps stopped early.
func (c *copier) replay(ctx context.Context, host *walker) (made *record.Phase, refusal, err error) {
	rest := func(ctx context.Context, complete func(context.Context, *record.Phase) error) (err error) {
		c.scope.StepsEnded(false)
		made, err = settle(ctx, c.scope, complete)
		return err
	}
	refusal, err = c.check.runner.Replay(ctx, host.env, c.scope, host.withNodes(c.vars), func(ctx context.Context) error { return rest(ctx, nil) })
	switch {
	case err != nil:
	case refusal != nil:
		made, err = c.scope.Current(ctx, 0)
	default:
		err = rest(ctx, c.scope.SyncPods)
	}
	return made, refusal, err
}

// bootSpare makes a cluster in the present state, for a copy that would disturb the original's.
func (c *copier) bootSpare(ctx context.Context, second bool) error {
	select {
	case c.shared.spare <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.spare = &walker{Task: Task{Job: c.Job, First: true}, shared: c.shared, logs: newLogMarks(), states: c.states[c.position:]}
	c.spare.Walk.Phases = c.Walk.Phases[c.position:]
	if _, err := c.spare.flip(ctx); err != nil {
		return err
	}
	if err := c.spare.prepareCluster(ctx, c.spare.withNodes(c.vars)); err != nil {
		return err
	}
	if c.spare.recorder.WatchSameAs(c.recorder); !second {
		return nil
	}
	// New clusters hand out the same addresses in the same order. The canary takes one, so that two copies show them to be noise.
	_, err := c.spare.canary.Canary(ctx, "canary", false)
	return err
}

// close removes the copy that exists. Its record stays.
func (c *copier) close(ctx context.Context) (err error) {
	scope, spare := c.scope, c.spare
	if c.scope, c.spare = nil, nil; spare == nil {
		if scope == nil {
			return nil
		}
		scope.Close()
		return scope.Clear(ctx)
	}
	defer func() { <-c.shared.spare }()
	if spare.recorder != nil {
		spare.recorder.Close()
	}
	if spare.cluster == nil {
		return nil
	}
	if _, err = spare.cluster.Health(ctx); err != nil {
		err = fmt.Errorf("the cluster of a fresh copy broke: %w", err)
	}
	return errors.Join(err, spare.cluster.Close())
}
