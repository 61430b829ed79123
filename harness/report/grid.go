package report

import (
	"maps"
	"slices"
	"strings"
)

// place returns the axes in the order of the ids, and each case's position on
// them. What Axes lacks is learnt from the ids. Both are nil unless the ids
// are distinct and all name the same components.
func (s *Scenario) place() ([]Axis, [][]int) {
	var axes []Axis
	var indexes []map[string]int
	index := func(axis int, sequence string) int {
		at, ok := indexes[axis][sequence]
		if !ok {
			at = len(axes[axis].Sequences)
			indexes[axis][sequence] = at
			axes[axis].Sequences = append(axes[axis].Sequences, sequence)
		}
		return at
	}
	positions := make([][]int, len(s.Cases))
	seen := make(map[string]bool, len(s.Cases))
	for i := range s.Cases {
		id := s.Cases[i].ID
		parts := strings.Split(id, ",")
		if seen[id] || i > 0 && len(parts) != len(axes) {
			return nil, nil
		}
		seen[id] = true
		for j, part := range parts {
			component, sequence, ok := strings.Cut(part, "=")
			if i == 0 {
				axes, indexes = append(axes, Axis{Component: component}), append(indexes, map[string]int{})
				for _, declared := range s.sequences(component) {
					index(j, declared)
				}
			}
			if !ok || axes[j].Component != component {
				return nil, nil
			}
			positions[i] = append(positions[i], index(j, sequence))
		}
	}
	return axes, positions
}

func (s *Scenario) sequences(component string) []string {
	for _, axis := range s.Axes {
		if axis.Component == component {
			return axis.Sequences
		}
	}
	return nil
}

// grid lays a matrix of any number of axes out as one table. The last axis runs
// across, and each combination of the others that has a case is a row.
type grid struct {
	Down    []string
	Across  string
	Columns []string
	Rows    []gridRow
}

type gridRow struct {
	// Labels has a sequence for each component of Down.
	Labels []string
	// Cells are indexes into the scenario's cases, or noCase.
	Cells []int
}

const noCase = -1

func (s *Scenario) grid() grid {
	axes, positions := s.place()
	// A sweep runs a few cases on many axes, which would leave a matrix nearly blank.
	if len(axes) == 0 || s.Sweep != nil && len(axes) > 2 {
		return s.list()
	}
	last := len(axes) - 1
	g := grid{Across: axes[last].Component, Columns: axes[last].Sequences}
	for _, axis := range axes[:last] {
		g.Down = append(g.Down, axis.Component)
	}
	order := make([]int, len(positions))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(positions[a], positions[b]) })
	for n, i := range order {
		if n == 0 || !slices.Equal(positions[order[n-1]][:last], positions[i][:last]) {
			if len(g.Rows)*len(g.Columns) > 1000+20*len(s.Cases) {
				return s.list() // Nearly all blanks, and quadratic in size.
			}
			row := gridRow{Cells: slices.Repeat([]int{noCase}, len(g.Columns))}
			for j, axis := range axes[:last] {
				row.Labels = append(row.Labels, axis.Sequences[positions[i][j]])
			}
			g.Rows = append(g.Rows, row)
		}
		g.Rows[len(g.Rows)-1].Cells[positions[i][last]] = i
	}
	return g
}

// list is the layout for cases that form no matrix.
func (s *Scenario) list() grid {
	g := grid{Down: []string{"case"}, Columns: []string{"verdict"}}
	for i := range s.Cases {
		g.Rows = append(g.Rows, gridRow{Labels: []string{s.Cases[i].ID}, Cells: []int{i}})
	}
	return g
}

// urgentFirst returns the scenarios with failures first, and otherwise in their order.
func (r *Report) urgentFirst() []*Scenario {
	byRank := map[int][]*Scenario{}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		rank := slices.Index(byUrgency(), s.urgent())
		byRank[rank] = append(byRank[rank], s)
	}
	var sorted []*Scenario
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		sorted = append(sorted, byRank[rank]...)
	}
	return sorted
}
