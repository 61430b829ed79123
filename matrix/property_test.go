package matrix

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryCrossHasEachCombinationOnce(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		axes := randomAxes(random)
		cases := Cross(axes, nil)
		size, ids := 1, map[string]bool{}
		for _, axis := range axes {
			size *= len(axis.Sequences)
		}
		for _, c := range cases {
			ids[c.ID] = true
			requireFollowsItsSequences(t, c, axes)
		}
		require.Len(t, cases, size, "seed %d", seed)
		require.Len(t, ids, size, "seed %d", seed)

		slices.Reverse(axes)
		require.Equal(t, cases, Cross(axes, nil), "seed %d: the order of the axes matters", seed)

		excluded := axes[0].Component
		name := axes[0].Sequences[random.IntN(len(axes[0].Sequences))].Name
		kept := slices.DeleteFunc(cases, func(c Case) bool { return c.Sequences[excluded] == name })
		require.Equal(t, kept, append([]Case{}, Cross(axes, []Selector{{excluded: name}})...), "seed %d", seed)
	}
}

// requireFollowsItsSequences checks that a shorter sequence holds its last state, without restarting again.
func requireFollowsItsSequences(t *testing.T, c Case, axes []Axis) {
	t.Helper()
	longest := 0
	for _, axis := range axes {
		i := slices.IndexFunc(axis.Sequences, func(s Sequence) bool { return s.Name == c.Sequences[axis.Component] })
		want := slices.Clone(axis.Sequences[i].States)
		longest = max(longest, len(want))
		held := want[len(want)-1]
		held.Restart = false
		var got []State
		for _, phase := range c.Phases {
			if got = append(got, phase[axis.Component]); len(got) > len(want) {
				want = append(want, held)
			}
		}
		require.True(t, slices.Equal(want, got), "%s: %s is %v, not %v", c.ID, axis.Component, got, want)
	}
	require.Len(t, c.Phases, longest, c.ID)
}

func TestTheTableOfComponentsIsConsistent(t *testing.T) {
	type place struct{ node, port int }
	taken := map[place]bool{}
	for i, component := range Components() {
		info := component.Info()
		require.NotContains(t, []string{info.Program, info.ReadyPath, info.LivePath}, "", component)
		require.False(t, taken[place{info.Node, info.Port}], "%s shares its port", component)
		taken[place{info.Node, info.Port}] = true
		if info.Like != "" {
			require.Contains(t, Components()[:i], info.Like)
			require.Equal(t, info.Like.Info().Program, info.Program)
		}
	}
	require.Zero(t, Component("etcd").Info())
}

func TestPairsKeepsEveryMeeting(t *testing.T) {
	pairs := func(cases []Case) map[[4]string]bool {
		covered := map[[4]string]bool{}
		for _, c := range cases {
			for a, first := range c.Sequences {
				for b, second := range c.Sequences {
					covered[[4]string{string(a), first, string(b), second}] = true
				}
			}
		}
		return covered
	}
	for seed := range uint64(100) {
		cases := randomCases(rand.New(rand.NewPCG(seed, 2)))
		require.Equal(t, pairs(cases), pairs(Pairs(cases)), "seed %d", seed)
	}
	for axes, most := range map[int]int{1: 5, 2: 25, 3: 30, 4: 36} {
		cases := standardCases(Components()[:axes]...)
		few := Pairs(cases)
		t.Logf("%d of %d cases", len(few), len(cases))
		require.Equal(t, pairs(cases), pairs(few))
		require.LessOrEqual(t, len(few), most)
		require.True(t, few[0].AllOff())
	}
}
