package matrix

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShard(t *testing.T) {
	assert.Equal(t, []int{1, 0, 1, 1}, Shard([]float64{1, 6, 2, 3}, 2))
	assert.Equal(t, []int{0, 1, 2, 0}, Shard([]float64{0, 0, 0, 0}, 3), "free items are spread too")
	assert.Equal(t, []int{1, 0}, Shard([]float64{1, 2}, 1<<30))
	assert.Equal(t, []int{0, 0}, Shard([]float64{1, 2}, 0))
	assert.Empty(t, Shard(nil, 3))
}

func TestShardsDifferByAtMostOneItem(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		costs, loads := make([]float64, 1+random.IntN(60)), make([]float64, 1+random.IntN(8))
		for i := range costs {
			costs[i] = float64(random.IntN(100))
		}
		for item, shard := range Shard(costs, len(loads)) {
			loads[shard] += costs[item]
		}
		require.LessOrEqual(t, slices.Max(loads)-slices.Min(loads), slices.Max(costs), "seed %d", seed)
	}
}
