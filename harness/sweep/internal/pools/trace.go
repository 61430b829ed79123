package pools

import (
	"maps"
	"slices"
)

// Pattern says what a signal did in each state so far, with one byte for each.
type Pattern string

// What a signal can do in a state, compared with the state in which all gates are on.
const (
	Same    Pattern = "="
	Differs Pattern = "x"
	Unasked Pattern = "?"
)

// MostStates is how many states a tracer can hold: it keeps a bit for each.
const MostStates = 63

// Tracer explains patterns, and chooses the next state. It assumes that a signal differs
// exactly when at least one of its gates is off; a pattern that cannot be so is noise.
type Tracer struct {
	Needs Needs
	// Gates are those that may be switched off, sorted.
	Gates []string
	// States holds the gates that were off in each state.
	States []Set
}

// Explanation is what a pattern shows.
type Explanation struct {
	// Gates are certain to change the signal. Each maps to a state in which no other of them was off.
	Gates map[string]int
	// Open are the gates that may change it too.
	Open Set
	// Unexplained are the states in which it differed though none of Gates was off.
	Unexplained []int
	Noise       bool
}

// Settled reports whether further states can teach nothing about the signal.
func (e Explanation) Settled() bool { return e.Noise || len(e.Open) == 0 }

// Explain works out which gates change a signal.
func (t *Tracer) Explain(p Pattern) Explanation {
	e := Explanation{Gates: map[string]int{}, Open: SetOf(t.Gates...)}
	var differing []int
	for i := range p {
		switch p[i : i+1] {
		case Same:
			maps.DeleteFunc(e.Open, func(gate string, _ bool) bool { return t.States[i][gate] })
		case Differs:
			differing = append(differing, i)
		}
	}
	suspects := make([][]string, len(p))
	for _, i := range differing {
		suspects[i] = slices.DeleteFunc(e.Open.Sorted(), func(gate string) bool { return !t.States[i][gate] })
		if len(suspects[i]) == 0 {
			return Explanation{Noise: true}
		} else if len(suspects[i]) == 1 {
			e.Gates[suspects[i][0]] = i
		}
	}
	// What a certain gate needs can never be off without it, and so can never be told apart from it.
	for gate := range t.Needs.Required(slices.Collect(maps.Keys(e.Gates))...) {
		delete(e.Open, gate)
	}
	e.Unexplained = slices.DeleteFunc(differing, func(i int) bool {
		return slices.ContainsFunc(suspects[i], func(gate string) bool { return !e.Open[gate] })
	})
	return e
}
