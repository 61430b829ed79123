package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/matrix"
)

// Positions returns the axes in the order of a case's id, and each case's position on them. It adds the
// sequences that Axes lacks. Both are nil unless all cases have the same components and distinct positions.
func (s *Scenario) Positions() (axes []Axis, positions [][]int) {
	if len(s.Cases) == 0 {
		return nil, nil
	}
	positions = make([][]int, len(s.Cases))
	for _, component := range SortedComponents(s, s.Cases[0].Sequences) {
		declared, _ := lo.Find(s.Axes, func(axis Axis) bool { return axis.Component == string(component) })
		used := lo.Map(s.Cases, func(c Case, _ int) string { return c.Sequences[component] })
		names := lo.Uniq(slices.Concat(declared.Sequences, used))
		indexes := lo.Invert(maps.Collect(slices.All(names)))
		for i, c := range s.Cases {
			if used[i] == "" || len(c.Sequences) != len(s.Cases[0].Sequences) {
				return nil, nil
			}
			positions[i] = append(positions[i], indexes[used[i]])
		}
		axes = append(axes, Axis{string(component), names})
	}
	if axes == nil || len(lo.FindDuplicatesBy(positions, func(position []int) string { return fmt.Sprint(position) })) > 0 {
		return nil, nil
	}
	return axes, positions
}

// KindOf returns "Pod" for "Pod/sleeper".
func KindOf(object string) string {
	kind, _, _ := strings.Cut(object, "/")
	return kind
}

// Subject names the check, the invariant, or both. It is empty for a whole phase.
func (r *Result) Subject() string {
	if r.Invariant != "" && r.Check != "" {
		return r.Invariant + `, in "` + r.Check + `"`
	}
	return r.Invariant + r.Check
}

// FailedStep returns the step in which the check failed, if it did so in one.
func (r *Result) FailedStep() *Step {
	if n := len(r.Steps); n > 0 && r.Steps[n-1].Verdict != Pass && r.Steps[n-1].Verdict != Skip {
		return &r.Steps[n-1]
	}
	return nil
}

// AllOff reports whether every axis has the sequence "off".
func (c *Case) AllOff() bool {
	return slices.Equal(lo.UniqValues(c.Sequences), []string{"off"})
}

// SortedComponents returns a map's keys: the scenario's axes in the order of a case's id, then the rest by name.
func SortedComponents[K ~string, V any](s *Scenario, byComponent map[K]V) []K {
	order, axes := matrix.Components(), lo.FirstOrEmpty(s.Cases).Sequences
	rank := func(name K) int {
		if axes[matrix.Component(name)] == "" {
			return len(order)
		}
		return slices.Index(order, matrix.Component(name))
	}
	return slices.SortedFunc(maps.Keys(byComponent), func(a, b K) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}

// IdleRate returns the status writes per object and minute while the objects of
// the phases were at rest, or nil if none was watched at rest. Writes that start
// or stop a pod are left out, so that cases with different steps compare.
func IdleRate(phases ...Phase) *float64 {
	writes, objectSeconds := IdleTotals(phases)
	if objectSeconds < 0.001 {
		return nil
	}
	return new(60 * float64(writes) / objectSeconds)
}

// IdleTotals sums the status writes at rest, and the seconds for which objects were watched at rest.
func IdleTotals(phases []Phase) (writes int, objectSeconds float64) {
	for i := range phases {
		writes, objectSeconds = writes+phases[i].IdleWrites, objectSeconds+phases[i].IdleObjectSeconds
	}
	return writes, objectSeconds
}

// BaselineRates returns both write rates of the case in which every axis is off, where it has them.
func (s *Scenario) BaselineRates() (perObject, idle *float64) {
	for i := range s.Cases {
		if c := &s.Cases[i]; c.AllOff() {
			if c.WriteRate != nil && c.WriteRate.Objects > 0 {
				perObject = new(c.WriteRate.PerObject)
			}
			return perObject, IdleRate(c.Phases...)
		}
	}
	return nil, nil
}
