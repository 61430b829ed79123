package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/matrix"
)

// history is the phases that an object has lived through, the present one last.
type history []matrix.Phase

func (h history) key() string { return fmt.Sprint([]matrix.Phase(h)) }

// restarts is equal for histories that flip the same components at the same times.
func (h history) restarts() string {
	var b strings.Builder
	for i := 1; i < len(h); i++ {
		for _, axis := range matrix.Components() {
			fmt.Fprint(&b, h[i][axis] != h[i-1][axis])
		}
	}
	return b.String()
}

// term is a simple statement about a history.
type term struct {
	cel, words string
	holds      func(history) bool
}

// terms lists all that can be said, the plainest first. With first, only what is settled at creation.
func (q question) terms(first bool) []term {
	var all []term
	phases := len(matrix.Standard()[len(matrix.Standard())-1].States)
	if q.upgrades() {
		all, phases = q.releaseTerms(first), len(q.stages())
	}
	if len(q.Gates) > 0 {
		all = append(all, q.gateTerms(first)...)
	}
	for phase := range phases {
		all = append(all, term{fmt.Sprint("phase == ", phase), fmt.Sprint("in phase ", phase+1), func(h history) bool { return len(h) == phase+1 }})
	}
	return all
}

func (q question) gateTerms(first bool) []term {
	type tense struct {
		prefix, on, off string
		value           func(history, matrix.Component) bool
	}
	tenses := []tense{
		{"first.", "created with %s on", "created with %s off", func(h history, a matrix.Component) bool { return h[0][a].On }},
		{"", "%s is on", "%s is off", func(h history, a matrix.Component) bool { return h[len(h)-1][a].On }},
		{"ever.", "%s has been on", "%s has never been on", func(h history, a matrix.Component) bool {
			return slices.ContainsFunc(h, func(p matrix.Phase) bool { return p[a].On })
		}},
		{"previous.", "%s was on a phase ago", "%s was off a phase ago", func(h history, a matrix.Component) bool { return h[max(len(h)-2, 0)][a].On }},
	}
	if first {
		tenses = tenses[:1]
	}
	var all []term
	for _, t := range tenses {
		for _, axis := range q.axes() {
			all = append(all,
				term{t.prefix + string(axis), fmt.Sprintf(t.on, axis), func(h history) bool { return t.value(h, axis) }},
				term{"!" + t.prefix + string(axis), fmt.Sprintf(t.off, axis), func(h history) bool { return !t.value(h, axis) }})
		}
	}
	return all
}

// isFresh is CEL for a fresh install: no variable holds the exact release, but only that case has a single phase.
const isFresh = "(phase == 0 && last)"

func (q question) releaseTerms(first bool) []term {
	createdOn := func(cel, release string) term {
		return term{cel, "created on " + release, func(h history) bool { return h[0][matrix.APIServer].Release == release }}
	}
	all := []term{createdOn("!"+isFresh, q.Upgrade[0]), createdOn(isFresh, q.target())}
	if first {
		return all
	}
	var negated []term
	for _, axis := range []matrix.Component{matrix.APIServer, matrix.Kubelet} {
		for _, release := range q.Upgrade {
			var phases []string
			for i, s := range q.stages() {
				if s.of(axis) == release {
					phases = append(phases, fmt.Sprint(i))
				}
			}
			cel := fmt.Sprintf("(%s ? %t : phase in [%s])", isFresh, release == q.target(), strings.Join(phases, ", "))
			is := func(h history) bool { return h[len(h)-1][axis].Release == release }
			all = append(all, term{cel, fmt.Sprintf("%s is %s", axis, release), is})
			negated = append(negated, term{"!" + cel, fmt.Sprintf("%s is not %s", axis, release), func(h history) bool { return !is(h) }})
		}
	}
	return append(all, negated...)
}

// condition holds when all the terms of any one of its clauses do.
type condition [][]term

// separate finds a short condition that holds for each history in yes, and for none in no.
func separate(vocabulary []term, yes, no []history) condition {
	var c condition
	for len(yes) > 0 {
		clause := bestClause(vocabulary, yes, no)
		c = append(c, clause)
		yes = slices.DeleteFunc(slices.Clone(yes), func(h history) bool { return holds(clause, h) })
	}
	return c
}

func holds(clause []term, h history) bool {
	return !slices.ContainsFunc(clause, func(t term) bool { return !t.holds(h) })
}

// bestClause is true of yes[0] and as much more of yes as it can be, and of nothing in no.
func bestClause(vocabulary []term, yes, no []history) []term {
	const searched = 3
	usable := slices.DeleteFunc(slices.Clone(vocabulary), func(t term) bool { return !t.holds(yes[0]) })
	best, most := usable, 0
	var search func(clause []term, from, size int)
	search = func(clause []term, from, size int) {
		if len(clause) < size {
			for i := from; i < len(usable); i++ {
				search(append(slices.Clip(clause), usable[i]), i+1, size)
			}
			return
		}
		matches := func(h history) bool { return holds(clause, h) }
		if covered := len(yes) - len(slices.DeleteFunc(slices.Clone(yes), matches)); covered > most && !slices.ContainsFunc(no, matches) {
			best, most = clause, covered
		}
	}
	for size := range searched + 1 {
		search(nil, 0, size)
	}
	return best
}

func (c condition) join(and, or, always string, text func(term) string) string {
	clauses := make([]string, len(c))
	for i, clause := range c {
		if len(clause) == 0 {
			return always
		}
		parts := make([]string, len(clause))
		for j, t := range clause {
			parts[j] = text(t)
		}
		clauses[i] = strings.Join(parts, and)
	}
	return strings.Join(clauses, or)
}

// cel is empty for a condition that always holds.
func (c condition) cel() string {
	return c.join(" && ", " || ", "", func(t term) string { return t.cel })
}

func (c condition) String() string {
	return c.join(" and ", "; or ", "in every state", func(t term) string { return t.words })
}
