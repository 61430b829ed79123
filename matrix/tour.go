package matrix

import (
	"math/rand/v2"
	"slices"
)

// maxTries bounds how many paths with one prefix are tried before a shorter overlap is.
const maxTries = 8

// tour is one list of steps that passes through every path.
type tour struct {
	paths          *paths
	random         *rand.Rand
	steps          []step
	spans          []span
	serverRestarts int
	passed         []bool
	// waiting holds, by node, its outer paths in random order, less some that are passed.
	waiting [][]int
}

// newTour always goes on with the path that overlaps its end the most.
func newTour(p *paths, random *rand.Rand) *tour {
	t := &tour{paths: p, random: random, passed: make([]bool, len(p.all)), waiting: make([][]int, len(p.nodes))}
	starts := t.shuffled(p.root.outer)
	// A path that nothing leads into costs its full length anyway, so it is the best fresh start.
	slices.SortStableFunc(starts, func(a, b int) int { return p.all[a].lead - p.all[b].lead })
	for _, start := range starts {
		if t.passed[start] {
			continue
		}
		t.jump(p.all[start].steps)
		for t.overlap() {
		}
	}
	return t
}

func (t *tour) shuffled(items []int) []int {
	items = slices.Clone(items)
	t.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// jump adds a whole path, and restarts the client on the way if it would sit through too many restarts of the API server.
func (t *tour) jump(steps []step) {
	first := steps[0]
	if len(t.steps) > 0 {
		serverRestarts := t.paths.serverRestartsAfter(t.serverRestarts, t.steps[len(t.steps)-1], first)
		if serverRestarts > maxServerRestarts || !t.paths.fits(steps, 1, serverRestarts) {
			first.restarts = t.paths.clientBit
		}
	}
	t.extend(first)
	t.extend(steps[1:]...)
}

// overlap adds the rest of a path that starts within the tour, if there is one.
func (t *tour) overlap() bool {
	for length := min(t.paths.longest-1, len(t.steps)); length > 0; length-- {
		n := t.paths.descend(t.steps[len(t.steps)-length:], nil)
		if n == nil {
			continue
		}
		if steps := t.choose(n, length); steps != nil {
			t.extend(steps[length:]...)
			return true
		}
	}
	return false
}

func (t *tour) choose(n *node, overlap int) []step {
	if t.waiting[n.id] == nil {
		t.waiting[n.id] = t.shuffled(n.outer)
	}
	waiting := &t.waiting[n.id]
	for i := 0; i < min(len(*waiting), maxTries); {
		candidate := (*waiting)[i]
		if t.passed[candidate] {
			last := len(*waiting) - 1
			(*waiting)[i], *waiting = (*waiting)[last], (*waiting)[:last]
			continue
		}
		if steps := t.paths.all[candidate].steps; t.paths.fits(steps, overlap, t.serverRestarts) {
			return steps
		}
		i++
	}
	return nil
}

// extend adds steps, and records the paths that they complete.
func (t *tour) extend(steps ...step) {
	from := max(0, len(t.steps)+1-t.paths.longest)
	for _, s := range steps {
		if len(t.steps) > 0 {
			t.serverRestarts = t.paths.serverRestartsAfter(t.serverRestarts, t.steps[len(t.steps)-1], s)
		}
		t.steps = append(t.steps, s)
	}
	for start := from; start < len(t.steps); start++ {
		t.paths.descend(t.steps[start:], func(n *node, depth int) {
			if n.path >= 0 && !t.passed[n.path] {
				t.passed[n.path] = true
				t.spans = append(t.spans, span{n.path, start, start + depth})
			}
		})
	}
}

func (t *tour) walk(piece piece) Walk {
	var w Walk
	for i, s := range t.steps[piece.start:piece.end] {
		if i == 0 {
			s.restarts = 0
		}
		w.Phases = append(w.Phases, t.paths.decode(s))
	}
	for _, s := range piece.spans {
		for _, index := range t.paths.all[s.path].cases {
			w.Visits = append(w.Visits, Visit{Case: t.paths.cases[index], Start: s.start - piece.start})
		}
	}
	return w
}
