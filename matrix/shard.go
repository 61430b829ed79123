package matrix

import (
	"cmp"
	"slices"
)

// Shard spreads items over count shards (at least one) so that their costs are
// about equal, and returns the shard of each item. No shard costs more than
// another plus one item. The same arguments always give the same answer.
func Shard(costs []float64, count int) []int {
	order := make([]int, len(costs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[b], costs[a]) })

	type load struct {
		shard, items int
		cost         float64
	}
	compare := func(a, b load) int { return cmp.Or(cmp.Compare(a.cost, b.cost), a.items-b.items, a.shard-b.shard) }
	// Shards beyond the number of items stay empty.
	loads := make([]load, min(max(count, 1), len(costs)))
	for i := range loads {
		loads[i].shard = i
	}
	shards := make([]int, len(costs))
	for _, item := range order {
		least := slices.MinFunc(loads, compare).shard
		shards[item] = least
		loads[least].cost += costs[item]
		loads[least].items++
	}
	return shards
}
