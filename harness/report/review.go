package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// review is a scenario sorted for the readiness questions: by what changed before
// each phase, and by which change brought each failure on.
type review struct {
	*Scenario
	findings []*finding
	// byPhase holds the findings that show in each phase.
	byPhase map[moment][]*finding
}

// finding is one cause of failures, known or not.
type finding struct {
	*group
	// moves brought it on. It is empty for one that also shows in a cluster that was never changed.
	moves move
	// withGateOff says that it also shows in a new cluster in which every axis is off.
	withGateOff bool
}

func newReview(s *Scenario) *review {
	r := &review{Scenario: s, byPhase: map[moment][]*finding{}}
	// A stale entry is the scenario's failure, not the feature's.
	problems := slices.DeleteFunc(slices.Concat(s.allProblems(Fail), s.allProblems(Known)), func(p problem) bool { return p.Stale })
	byKey := map[string]*finding{}
	for _, g := range groupBy(problems, byCause) {
		f := &finding{group: g}
		byKey[byCause(g.problem)], r.findings = f, append(r.findings, f)
	}
	shows := map[*finding]map[moment]bool{}
	for _, p := range problems {
		f, m := byKey[byCause(p)], moment{p.inCase, max(0, p.phase)}
		if shows[f] == nil {
			shows[f] = map[moment]bool{}
		}
		f.withGateOff = f.withGateOff || m.at == 0 && len(m.Phases) > 0 && m.phase().allAre(false)
		if !shows[f][m] {
			shows[f][m], r.byPhase[m] = true, append(r.byPhase[m], f)
		}
	}
	for f, moments := range shows {
		f.moves = blame(moments)
	}
	return r
}

// blame returns the moves after which a failure began. Where two axes moved in
// different ways at once, both are blamed only if no single move brings it on.
func blame(shows map[moment]bool) move {
	var alone, together move
	for m := range shows {
		if m.at == 0 {
			return 0
		}
		if moves := m.latestMoves(); !shows[moment{m.Case, m.at - 1}] {
			if together |= moves; moves.single() {
				alone |= moves
			}
		}
	}
	return cmp.Or(alone, together)
}

func (r *review) where(wanted func(moment) bool) []moment {
	var moments []moment
	r.eachPhase(func(c *Case, i int, _ *Phase) {
		if m := (moment{c, i}); wanted(m) {
			moments = append(moments, m)
		}
	})
	return moments
}

// after returns the phases that follow any of the moves.
func (r *review) after(kinds move) []moment {
	return r.where(func(m moment) bool { return m.latestMoves()&kinds != 0 })
}

func (*review) concluded(moments []moment) []moment {
	return slices.DeleteFunc(slices.Clone(moments), func(m moment) bool { return !m.concluded(m.at) })
}

// concluded reports whether phase i tells something about the feature: a check ran,
// something broke, or the invariants judged the case's objects. An error tells nothing.
func (c *Case) concluded(i int) bool {
	p := &c.Phases[i]
	return slices.ContainsFunc(p.Results, func(r Result) bool {
		return r.tells() && r.Verdict != Error && !r.Stale || r.Verdict == Pass && p.Objects > 0 && !c.erred(i)
	})
}

func (c *Case) erred(i int) bool {
	return slices.ContainsFunc(c.Phases[i].Results, func(r Result) bool { return r.Verdict == Error })
}

func casesOf(moments []moment) []*Case {
	cases := make([]*Case, len(moments))
	for i, m := range moments {
		cases[i] = m.Case
	}
	return distinct(cases)
}

// plainest keeps the phases whose cases are easiest to follow, if there are such.
func plainest(moments []moment) []moment {
	if plain := slices.DeleteFunc(slices.Clone(moments), func(m moment) bool { return !m.movesTogether() }); len(plain) > 0 {
		return plain
	}
	return moments
}

// seenIn returns the findings that show in the phases, each cut down to the cases in which it does so.
func (r *review) seenIn(moments []moment) []*finding {
	type sighted struct {
		*finding
		*Case
	}
	seen := map[sighted]bool{}
	for _, m := range moments {
		for _, f := range r.byPhase[m] {
			seen[sighted{f, m.Case}] = true
		}
	}
	var findings []*finding
	for _, f := range r.findings {
		part := *f.group
		part.places = slices.DeleteFunc(slices.Clone(f.places), func(p problem) bool { return !seen[sighted{f, p.inCase}] })
		if len(part.places) > 0 {
			part.problem = part.places[0]
			findings = append(findings, &finding{&part, f.moves, f.withGateOff})
		}
	}
	return findings
}

func findingLines(findings []*finding) []string {
	var lines []string
	for _, f := range findings {
		opening := map[Verdict]string{Fail: "FAILED", Known: "Known failure"}[f.Verdict]
		what := sentence(shorten(f.brief(), 400))
		if f.Verdict == Known && f.Reason != "" && f.Follows == "" {
			// One entry may explain several failures.
			what += " What failed: " + sentence(shorten(f.typedCause().String(), 400))
		}
		line := fmt.Sprintf("%s in %s, such as %s: %s %s", opening, f.extent(), f.inCase.ID, what, f.URL)
		lines = append(lines, strings.TrimSpace(line))
	}
	return atMost(lines, 10)
}

// told returns a line for each state among the phases: "With kubelet on: A pod has the condition."
func (r *review) told(opening string, moments []moment) []string {
	var states, lines []string
	said := map[string]*account{}
	for _, m := range moments {
		state := r.states(m.phase())
		if said[state] == nil {
			said[state], states = &account{}, append(states, state)
		}
		said[state].add(m.Case, m.phase())
	}
	for _, state := range states {
		if sentences := said[state].sentences(); len(sentences) > 0 {
			lines = append(lines, opening+" "+state+": "+strings.Join(sentences, " "))
		}
	}
	return atMost(lines, 8)
}

// gainedOnEnabling names the fields that appeared in stored objects when the gate
// first went on, while their check's steps changed no object. A field may also
// just be late, so it counts only if turning the gate off removes it or makes it a
// leftover, and never adds it.
func (r *review) gainedOnEnabling() []string {
	var gained []string
	gated, regardless := map[string]bool{}, map[string]bool{}
	for _, m := range r.after(enabled | disabled) {
		moves, busy := m.moves(), m.phase().busyChecks()
		for _, l := range m.phase().Leftovers {
			gated[fieldOf(l.Object, l.Path)] = true
		}
		for _, change := range m.phase().Changes {
			field := fieldOf(change.Object, change.Path)
			switch {
			case change.Path == "":
			case moves == disabled:
				gated[field] = gated[field] || change.After == ""
				regardless[field] = regardless[field] || change.Before == ""
			case moves == enabled && change.Before == "" && !busy[change.Check] && m.Phases[0].allAre(false):
				gained = append(gained, field)
			}
		}
	}
	return slices.DeleteFunc(distinct(gained), func(field string) bool { return !gated[field] || regardless[field] })
}

// busyChecks says which checks ran a step that could have changed a stored object.
func (p *Phase) busyChecks() map[string]bool {
	busy := map[string]bool{}
	for _, result := range p.Results {
		busy[result.Check] = busy[result.Check] || slices.ContainsFunc(result.Steps, func(s Step) bool {
			return !slices.Contains([]string{"expect", "hold", "use", "create"}, s.Verb)
		})
	}
	return busy
}

const runsOne = " The command below runs one of them."

// tested adds how an answer was come by, with the command of the plainest case.
func (r *review) tested(a answer, moments []moment, method string) answer {
	if len(moments) == 0 {
		return a
	}
	a.Method = fmt.Sprintf("Tested by %s, in %s of the scenario %s, on Kubernetes %s.", method, count(len(casesOf(moments)), "case"), r.Name, r.Kubernetes)
	if a.Command = plainest(moments)[0].Again; a.Command != "" {
		a.Method += runsOne
	}
	return a
}
