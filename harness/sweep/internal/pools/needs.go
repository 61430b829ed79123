// Package pools finds which gates change a signal, from states in which many gates
// are off at once. It is adaptive group testing: each state is chosen to halve what
// is still in doubt about every signal, so the number of states grows with the
// logarithm of the number of gates.
package pools

import (
	"maps"
	"slices"
)

// Set is a set of gates. It holds no false.
type Set map[string]bool

// SetOf returns the set of some gates.
func SetOf(gates ...string) Set {
	s := Set{}
	for _, gate := range gates {
		s[gate] = true
	}
	return s
}

// Sorted lists the gates.
func (s Set) Sorted() []string { return slices.Sorted(maps.Keys(s)) }

// Needs holds, for a gate, those that must be on whenever it is.
type Needs map[string][]string

// Add records that gate needs other, and reports whether that is news.
func (n Needs) Add(gate, other string) bool {
	if gate == other || slices.Contains(n[gate], other) {
		return false
	}
	n[gate] = append(n[gate], other)
	return true
}

// Required returns the gates with all that they need, directly or not.
func (n Needs) Required(gates ...string) Set {
	all := Set{}
	for queue := slices.Clone(gates); len(queue) > 0; queue = queue[1:] {
		if !all[queue[0]] {
			all[queue[0]] = true
			queue = append(queue, n[queue[0]]...)
		}
	}
	return all
}

// Dependents returns the gates with all that must go off when they do.
func (n Needs) Dependents(gates ...string) Set {
	reversed := Needs{}
	for gate, needed := range n {
		for _, other := range needed {
			reversed[other] = append(reversed[other], gate)
		}
	}
	return reversed.Required(gates...)
}
