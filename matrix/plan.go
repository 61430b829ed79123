package matrix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
)

// Walk is the list of phases that one cluster goes through. Its phases are read-only.
type Walk struct {
	Phases []Phase
	// Visits are in the order of their Start.
	Visits []Visit
}

// Visit places a case on a walk: the case's phases equal those of the walk from
// Start on, but that the walk may restart a component on entering the first.
type Visit struct {
	Case  Case
	Start int
}

// Isolate gives each case a walk of its own.
func Isolate(cases []Case) []Walk {
	walks := make([]Walk, len(cases))
	for i, c := range cases {
		walks[i] = Walk{Phases: c.Phases, Visits: []Visit{{Case: c}}}
	}
	return walks
}

// Plan visits every case once, on at most the given number of walks (at least
// one), and keeps the longest of them short. A case that names a release leaves
// data behind that no other may inherit, so it gets a further walk of its own.
// The same arguments always give the same plan.
//
// A kubelet waits longer to watch again after each restart of the API server, so
// a walk has at most two of those between restarts of the kubelet, unless one
// case by itself has more. Where the kubelet is no axis, the first axis after the
// API server gets the same care.
func Plan(cases []Case, clusters int) []Walk {
	var shared, alone []Case
	for _, c := range cases {
		if c.NamesRelease() || len(c.Phases) == 0 {
			alone = append(alone, c)
		} else {
			shared = append(shared, c)
		}
	}
	if len(shared) == 0 {
		return Isolate(alone)
	}
	return append(search(newPaths(shared), max(clusters, 1)), Isolate(alone)...)
}

// The shortest walk is a shortest common superstring, which is NP-hard. Greedy
// tours with random tie-breaks find it for small matrices; a fixed budget of
// cases placed keeps the time linear for large ones.
const (
	searchBudget = 50_000
	maxTours     = 2_000
)

func search(p *paths, clusters int) []Walk {
	random := rand.New(rand.NewPCG(1, 2))
	var best *tour
	var bestPieces []piece
	for range min(max(searchBudget/len(p.cases), 1), maxTours) {
		t := newTour(p, random)
		pieces := split(t.spans, len(t.steps), clusters)
		if best == nil || comparePieces(pieces, bestPieces) < 0 {
			best, bestPieces = t, pieces
		}
	}
	walks := make([]Walk, len(bestPieces))
	for i, piece := range bestPieces {
		walks[i] = best.walk(piece)
	}
	return walks
}

// span is where a tour first passes through a path: from start to before end.
type span struct{ path, start, end int }

// piece is the part of a tour that one cluster walks.
type piece struct {
	start, end int
	spans      []span
}

// split cuts a tour into at most count pieces, the longest as short as it can be.
func split(spans []span, length, count int) []piece {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, a.path-b.path) })
	longest := 0
	for _, s := range spans {
		longest = max(longest, s.end-s.start)
	}
	limit := length
	if count > 1 {
		limit = longest + sort.Search(length-longest, func(extra int) bool { return len(cut(spans, longest+extra)) <= count })
	}
	return cut(spans, limit)
}

// cut packs spans, sorted by start, into the fewest pieces of at most limit phases.
func cut(spans []span, limit int) []piece {
	var pieces []piece
	first := 0
	for i, s := range spans {
		if len(pieces) == 0 || s.end > pieces[len(pieces)-1].start+limit {
			pieces, first = append(pieces, piece{start: s.start}), i
		}
		last := &pieces[len(pieces)-1]
		last.end, last.spans = max(last.end, s.end), spans[first:i+1]
	}
	return pieces
}

// comparePieces prefers what ends sooner, then what boots and flips less.
func comparePieces(a, b []piece) int {
	measure := func(pieces []piece) (longest, total int) {
		for _, p := range pieces {
			longest, total = max(longest, p.end-p.start), total+p.end-p.start
		}
		return longest, total
	}
	longestA, totalA := measure(a)
	longestB, totalB := measure(b)
	return cmp.Or(longestA-longestB, len(a)-len(b), totalA-totalB)
}
