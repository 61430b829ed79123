package walk

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheWalkWithMostLeftGoesNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flips, served := turns{free: 2}, make(chan string, 4)
		require.NoError(t, flips.take(t.Context(), 0))
		require.NoError(t, flips.take(t.Context(), 0))
		for _, walk := range []struct {
			name string
			left float64
		}{{"short", 10}, {"long", 90}, {"middling", 50}, {"as long, but later", 90}} {
			go func() {
				assert.NoError(t, flips.take(t.Context(), walk.left))
				served <- walk.name
			}()
			synctest.Wait()
		}
		for _, want := range []string{"long", "as long, but later", "middling", "short"} {
			require.Empty(t, served, "more turns than the limit")
			flips.give()
			synctest.Wait()
			require.Equal(t, want, <-served)
		}
	})
}

func TestAWalkThatIsStoppedKeepsNoTurn(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	flips := turns{free: 1}
	// With a turn free, either outcome is right, and chance picks one.
	for range 100 {
		if flips.take(stopped, 1) == nil {
			flips.give()
		}
	}
	require.Equal(t, 1, flips.free)

	require.NoError(t, flips.take(t.Context(), 1))
	require.ErrorIs(t, flips.take(stopped, 1), context.Canceled)
	flips.give()
	require.Equal(t, 1, flips.free)
}
