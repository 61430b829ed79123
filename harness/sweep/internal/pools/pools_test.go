package pools

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// trace plays the cluster for signals that differ whenever one of their gates is off.
func trace(t *testing.T, tracer *Tracer, signals [][]string) [][]string {
	t.Helper()
	patterns := make([]Pattern, len(signals))
	for off := SetOf(tracer.Gates...); ; {
		require.Equal(t, off, tracer.Needs.Dependents(off.Sorted()...), "no gate is on while one that it needs is off")
		require.Less(t, len(tracer.States), 40)
		tracer.States = append(tracer.States, off)
		var unsettled []Explanation
		found := make([][]string, len(signals))
		for i, gates := range signals {
			if slices.ContainsFunc(gates, func(gate string) bool { return off[gate] }) {
				patterns[i] += Differs
			} else {
				patterns[i] += Same
			}
			e := tracer.Explain(patterns[i])
			if found[i] = slices.Sorted(maps.Keys(e.Gates)); !e.Settled() {
				unsettled = append(unsettled, e)
			}
		}
		if len(unsettled) == 0 {
			return found
		}
		off = tracer.Next(unsettled)
	}
}

func gates(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("G%03d", i)
	}
	return names
}

func TestStatesGrowWithTheLogarithm(t *testing.T) {
	for n, most := range map[int]int{1: 1, 16: 10, 128: 18} {
		if n > 16 && testing.Short() {
			continue
		}
		tracer := &Tracer{Gates: gates(n)}
		var signals [][]string
		for i := 0; i < n; i += 3 {
			signals = append(signals, tracer.Gates[i:i+1])
		}
		assert.Equal(t, signals, trace(t, tracer, signals))
		assert.LessOrEqual(t, len(tracer.States), most, "for %d gates", n)
		t.Log(n, len(tracer.States))
	}
}

func TestSignalsOfSeveralGatesAndDependencies(t *testing.T) {
	tracer := &Tracer{Gates: gates(128), Needs: Needs{"G010": {"G011"}, "G011": {"G012"}}}
	signals := [][]string{{"G001", "G070"}, {"G001", "G002", "G100"}, {"G010"}, {"G011"}, {"G012"}, {"G070"}}
	for i := 20; i < 128 && !testing.Short(); i += 2 {
		signals = append(signals, tracer.Gates[i:i+1])
	}
	assert.Equal(t, signals, trace(t, tracer, signals))
	t.Log(len(tracer.States))
}

func TestExplain(t *testing.T) {
	tracer := &Tracer{Gates: []string{"A", "B"}, States: []Set{SetOf("A", "B"), {}, SetOf("A"), SetOf("B")}}
	assert.True(t, tracer.Explain("xx").Noise, "it differs though nothing is off")
	assert.True(t, tracer.Explain("x===").Noise, "it differs though each gate is cleared")
	assert.Equal(t, []int{0}, tracer.Explain("x=").Unexplained)
	assert.Equal(t, Explanation{Gates: map[string]int{"A": 2}, Open: SetOf("B"), Unexplained: []int{}}, tracer.Explain("x=x?"))
}
