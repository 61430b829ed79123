package control

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// loadedDriver has each component want a CPU for a fixed share of the time.
type loadedDriver struct {
	Driver
	began time.Time
	share map[matrix.Component]float64
}

func (d loadedDriver) CPUDemand(_ context.Context, component matrix.Component) (time.Duration, error) {
	if d.share == nil {
		return 0, errors.New("no statistics")
	}
	return time.Duration(float64(time.Since(d.began)) * d.share[component]), nil
}

func TestOnlyAnIdleComponentThatMakesNoProgressIsUnready(t *testing.T) {
	type shares = map[matrix.Component]float64
	stuck := func(time.Duration) error { return obstaclef("stuck") }
	for name, test := range map[string]struct {
		share shares
		try   func(elapsed time.Duration) error
		// after is when it is given up, or 0 for never.
		after time.Duration
	}{
		"idle":                 {shares{}, stuck, 35 * time.Second},
		"idle half the time":   {shares{matrix.Scheduler: 0.5}, stuck, 65 * time.Second},
		"starved":              {shares{matrix.Scheduler: 1.5}, stuck, 0},
		"its server starved":   {shares{matrix.APIServer: 1}, stuck, 0},
		"load unknown":         {nil, stuck, 0},
		"cannot be asked":      {shares{}, func(time.Duration) error { return errors.New("no answer") }, 0},
		"slow progress":        {shares{}, func(d time.Duration) error { return obstaclef("%d", d/(25*time.Second)) }, 0},
		"going round in a row": {shares{}, func(d time.Duration) error { return obstaclef("%d", d/(10*time.Second)%2) }, 45 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), transitionTimeout)
				defer cancel()
				c := &cluster{driver: loadedDriver{began: began, share: test.share}}
				err := c.await(ctx, matrix.Scheduler, idleUntilReady, func() error { return test.try(time.Since(began)) })
				unready, ok := errors.AsType[*clusters.StartError](err)
				if test.after == 0 {
					assert.False(t, ok)
					assert.ErrorIs(t, err, context.DeadlineExceeded)
					return
				}
				require.True(t, ok, "want a StartError, got %v", err)
				assert.True(t, unready.Unready)
				assert.InDelta(t, test.after, time.Since(began), float64(2*time.Second))
			})
		})
	}
}

func TestUntilSaysWhatItWaitedFor(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	tries := 0
	err := until(ctx, func() error {
		if tries++; tries == 2 {
			cancel(errors.New("too late"))
		}
		return fmt.Errorf("try %d", tries)
	})
	assert.EqualError(t, err, "too late: try 1", "a try that was cut short says nothing")
}

func TestParseDemand(t *testing.T) {
	demand, err := ParseCPUDemand("100 20 7\n3 4000 9\n")
	require.NoError(t, err)
	assert.Equal(t, 4123*time.Nanosecond, demand)
	for _, unknown := range []string{"", "0 0 0\n", "x y\n"} {
		_, err := ParseCPUDemand(unknown)
		assert.Error(t, err, unknown)
	}
}
