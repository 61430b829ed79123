package pools

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// state says of each of the tracer's gates whether it is off.
type state []bool

// count returns how many of some gates are off.
func (s state) count(gates []int) (off int) {
	for _, gate := range gates {
		if s[gate] {
			off++
		}
	}
	return off
}

// chance is how likely any one gate is to change a signal, beside those that must.
const chance = 1.0 / 200

// guess is a smallest set of gates that would account for a pattern, with its weight among the others.
type guess struct {
	gates  []int
	weight float64
}

// belief is what is thought of one signal. Its gates are indexes into the tracer's.
type belief struct {
	certain, open []int
	guesses       []guess
}

func (t *Tracer) indexes(gates []string) []int {
	var indexes []int
	for _, gate := range gates {
		if i, ok := slices.BinarySearch(t.Gates, gate); ok {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// believe finds the sets of up to three open gates that hit every unexplained state, and keeps a sample of each size.
func (t *Tracer) believe(e Explanation, random *rand.Rand) belief {
	const largest, sample = 3, 130
	b := belief{certain: t.indexes(slices.Collect(maps.Keys(e.Gates))), open: t.indexes(e.Open.Sorted())}
	hits := make([]uint64, len(t.Gates))
	for i, state := range e.Unexplained {
		for _, gate := range t.indexes(t.States[state].Sorted()) {
			hits[gate] |= 1 << i
		}
	}
	all := uint64(1)<<len(e.Unexplained) - 1
	bySize := make([][][]int, largest+1)
	var extend func(set, rest []int, hit uint64)
	extend = func(set, rest []int, hit uint64) {
		if hit == all {
			bySize[len(set)] = append(bySize[len(set)], slices.Clone(set))
			return
		}
		for i, gate := range rest {
			if len(set) < largest && hits[gate] != all || len(set) == 0 {
				if hit|hits[gate] != hit {
					extend(append(set, gate), rest[i+1:], hit|hits[gate])
				}
			}
		}
	}
	extend(make([]int, 0, largest), b.open, 0)
	for size, sets := range bySize {
		random.Shuffle(len(sets), func(i, j int) { sets[i], sets[j] = sets[j], sets[i] })
		kept := sets[:min(len(sets), sample)]
		for _, set := range kept {
			b.guesses = append(b.guesses, guess{set, math.Pow(chance, float64(size)) * float64(len(sets)) / float64(len(kept))})
		}
	}
	return b
}

// worth rates a state by how hard it is to foretell the signal in it, which is how much the signal would teach.
func (b belief) worth(s state) float64 {
	if len(b.guesses) == 0 || s.count(b.certain) > 0 {
		return 0
	}
	var same, total float64
	for _, g := range b.guesses {
		if total += g.weight; s.count(g.gates) == 0 {
			same += g.weight
		}
	}
	same *= math.Pow(1-chance, float64(s.count(b.open))) / total
	return math.Sqrt(max(same*(1-same), 0))
}

// Next returns the gates to switch off in the next state, given the signals that are
// not settled. It climbs from random states, with a fixed seed, one gate at a time.
func (t *Tracer) Next(unsettled []Explanation) Set {
	random := rand.New(rand.NewPCG(1, uint64(len(t.States))))
	var beliefs []belief
	concerned := Set{}
	for _, e := range unsettled {
		beliefs = append(beliefs, t.believe(e, random))
		maps.Copy(concerned, e.Open)
	}
	worth := func(s state) (sum float64) {
		for _, b := range beliefs {
			sum += b.worth(s)
		}
		return sum
	}
	const starts, passes = 4, 2
	gates, toggled := t.indexes(concerned.Sorted()), t.toggler()
	best := make(state, len(t.Gates))
	for start := range starts {
		s := make(state, len(t.Gates))
		for _, gate := range gates {
			if !s[gate] && random.IntN(2+start) == 0 {
				s = toggled(s, gate)
			}
		}
		current := worth(s)
		for i := range passes * len(gates) {
			other := toggled(s, gates[i%len(gates)])
			if w := worth(other); w > current {
				s, current = other, w
			}
		}
		if current > worth(best) {
			best = s
		}
	}
	off := Set{}
	for i, gate := range t.Gates {
		if best[i] {
			off[gate] = true
		}
	}
	return off
}

// toggler returns a function that switches one gate in a copy of a state, and with it those that must follow.
func (t *Tracer) toggler() func(state, int) state {
	dependents, required := make([][]int, len(t.Gates)), make([][]int, len(t.Gates))
	for i, gate := range t.Gates {
		dependents[i], required[i] = t.indexes(t.Needs.Dependents(gate).Sorted()), t.indexes(t.Needs.Required(gate).Sorted())
	}
	return func(s state, gate int) state {
		other, follow := slices.Clone(s), dependents[gate]
		if s[gate] {
			follow = required[gate]
		}
		for _, i := range follow {
			other[i] = !s[gate]
		}
		return other
	}
}
