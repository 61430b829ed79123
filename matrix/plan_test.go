package matrix

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func standardCases(components ...Component) []Case {
	var axes []Axis
	for _, component := range components {
		axes = append(axes, Axis{component, Standard()})
	}
	return Cross(axes, nil)
}

func transitions(walks []Walk) (total, longest int) {
	for _, w := range walks {
		total, longest = total+len(w.Phases)-1, max(longest, len(w.Phases)-1)
	}
	return total, longest
}

func withoutRestarts(phase Phase) Phase {
	plain := maps.Clone(phase)
	for component, state := range plain {
		state.Restart = false
		plain[component] = state
	}
	return plain
}

// longestStreak counts restarts of the API server that a kubelet on the axes sits through.
func longestStreak(phases []Phase) int {
	longest, serverRestarts := 0, 0
	for i := 1; i < len(phases); i++ {
		restarts := func(c Component) bool { return phases[i][c].Restart || phases[i][c].On != phases[i-1][c].On }
		if _, axis := phases[i][Kubelet]; !axis || restarts(Kubelet) {
			serverRestarts = 0
		} else if restarts(APIServer) {
			serverRestarts++
		}
		longest = max(longest, serverRestarts)
	}
	return longest
}

// requireSound checks all that Plan promises but for the length of the walks.
func requireSound(t *testing.T, cases []Case, clusters int, walks []Walk) {
	t.Helper()
	var want, visited []string
	allowedStreak := 2
	for _, c := range cases {
		want = append(want, c.ID)
		allowedStreak = max(allowedStreak, longestStreak(c.Phases))
	}
	shared := 0
	for _, w := range walks {
		require.NotEmpty(t, w.Visits)
		require.Equal(t, withoutRestarts(w.Phases[0]), w.Phases[0], "nothing can restart before it has started")
		require.True(t, slices.IsSortedFunc(w.Visits, func(a, b Visit) int { return a.Start - b.Start }))
		used := make([]bool, len(w.Phases))
		for _, v := range w.Visits {
			visited = append(visited, v.Case.ID)
			got := slices.Clone(w.Phases[v.Start : v.Start+len(v.Case.Phases)])
			got[0] = withoutRestarts(got[0])
			require.Equal(t, v.Case.Phases, got, v.Case.ID)
			for i := range got {
				used[v.Start+i] = true
			}
			if v.Case.NamesRelease() {
				require.Len(t, w.Visits, 1, v.Case.ID)
			}
		}
		require.NotContains(t, used, false, "a phase serves no case")
		for i, phase := range w.Phases[1:] {
			for component, state := range phase {
				require.False(t, state.Restart && state.On != w.Phases[i][component].On, "a restart changes the state")
			}
		}
		if !w.Visits[0].Case.NamesRelease() {
			shared++
			require.LessOrEqual(t, longestStreak(w.Phases), allowedStreak)
		}
	}
	slices.Sort(want)
	slices.Sort(visited)
	require.Equal(t, want, visited)
	require.LessOrEqual(t, shared, max(clusters, 1))
}

func TestPlanOfTheStandardMatrix(t *testing.T) {
	for _, test := range []struct {
		axes              []Component
		clusters, longest int
	}{
		{[]Component{APIServer}, 1, 2},
		{[]Component{Kubelet}, 4, 2},
		{[]Component{APIServer, Kubelet}, 0, 18},
		{[]Component{APIServer, Kubelet}, 1, 18},
		{[]Component{APIServer, ControllerManager}, 1, 18},
		{[]Component{APIServer, Kubelet}, 2, 10},
		{[]Component{APIServer, Kubelet}, 3, 6},
		{[]Component{APIServer, Kubelet}, 4, 6},
		{[]Component{APIServer, Kubelet}, 6, 4},
		{[]Component{APIServer, Kubelet}, 100, 2},
	} {
		t.Run(fmt.Sprint(test.axes, test.clusters), func(t *testing.T) {
			cases := standardCases(test.axes...)
			walks := Plan(cases, test.clusters)
			requireSound(t, cases, test.clusters, walks)
			_, longest := transitions(walks)
			assert.Equal(t, test.longest, longest)
		})
	}
}

func TestPlanOfMoreAxesSavesEveryBootForFewerTransitions(t *testing.T) {
	for count := 3; count <= 5; count++ {
		cases := standardCases(Components()[:count]...)
		walks := Plan(cases, 1)
		requireSound(t, cases, 1, walks)
		planned, _ := transitions(walks)
		isolated, _ := transitions(Isolate(cases))
		t.Logf("%d cases: %d transitions, against %d boots and %d transitions", len(cases), planned, len(cases), isolated)
		assert.Less(t, planned, isolated)
	}
}

func randomSequence(random *rand.Rand, name string, length int) Sequence {
	s := Sequence{Name: name}
	for i := range length {
		state := State{On: random.IntN(2) == 0}
		if i > 0 && random.IntN(5) == 0 {
			state = s.States[i-1]
			state.Restart = true
		}
		s.States = append(s.States, state)
	}
	return s
}

func randomAxes(random *rand.Rand) []Axis {
	var axes []Axis
	for _, index := range random.Perm(len(Components()))[:1+random.IntN(3)] {
		axis := Axis{Component: Components()[index]}
		for i := range 1 + random.IntN(5) {
			axis.Sequences = append(axis.Sequences, randomSequence(random, fmt.Sprint("s", i), 1+random.IntN(6)))
		}
		if random.IntN(6) == 0 {
			axis.Sequences = append(axis.Sequences, Sequence{"upgrade", []State{{Release: "1.33.4"}, {Release: "1.34.3"}}})
		}
		axes = append(axes, axis)
	}
	return axes
}

func randomCases(random *rand.Rand) []Case {
	return slices.DeleteFunc(Cross(randomAxes(random), nil), func(Case) bool { return random.IntN(5) == 0 })
}

func TestEveryPlanContainsEveryCase(t *testing.T) {
	seeds := uint64(60)
	if testing.Short() {
		seeds = 10
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			cases, clusters := randomCases(random), 1+random.IntN(5)
			walks := Plan(cases, clusters)
			requireSound(t, cases, clusters, walks)
			require.Equal(t, walks, Plan(cases, clusters), "the plan is not deterministic")
			requireSound(t, cases, len(cases), Isolate(cases))
		})
	}
}

func TestPlanRestartsTheKubeletBetweenCasesThatNeverDo(t *testing.T) {
	off, on := State{}, State{On: true}
	cases := Cross([]Axis{
		{APIServer, []Sequence{{"there-and-back", []State{off, on, off}}, {"re-enable", []State{on, off, on}}}},
		{Kubelet, []Sequence{{"on", []State{on}}}},
	}, nil)
	walks := Plan(cases, 1)
	requireSound(t, cases, 1, walks)
	assert.True(t, walks[0].Phases[walks[0].Visits[1].Start][Kubelet].Restart)
}

func TestPlanOfNothing(t *testing.T) {
	assert.Empty(t, Plan(nil, 3))
}

func BenchmarkPlan(b *testing.B) {
	for _, thousands := range []int{1, 10} {
		random := rand.New(rand.NewPCG(1, 0))
		var axes []Axis
		for i, count := range []int{10, 10, 10, thousands} {
			axis := Axis{Component: Components()[i]}
			for j := range count {
				axis.Sequences = append(axis.Sequences, randomSequence(random, fmt.Sprint("s", j), 2+j%5))
			}
			axes = append(axes, axis)
		}
		b.Run(fmt.Sprint(thousands*1000, " cases"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Plan(Cross(axes, nil), 4)
			}
		})
	}
}
