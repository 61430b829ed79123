package report

import "slices"

// moment is one phase of a case.
type moment struct {
	*Case
	at int
}

func (m moment) phase() *Phase { return &m.Phases[m.at] }

// move is a set of the ways in which a phase can differ from the one before.
type move uint8

const (
	enabled move = 1 << iota
	disabled
	reenabled
	released
)

func (m move) String() string {
	var words []string
	for i, word := range []string{"enabling", "disabling", "reenabling", "a change of release"} {
		if m&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return listed(words)
}

func (m move) single() bool { return m != 0 && m&(m-1) == 0 }

// flip says how one component's gate changed on entering the phase.
func (m moment) flip(component string) move {
	on := func(p Phase) bool { return p.Gates[component] }
	switch {
	case m.at == 0 || on(m.Phases[m.at-1]) == on(m.Phases[m.at]):
		return 0
	case !on(m.Phases[m.at]):
		return disabled
	case slices.ContainsFunc(m.Phases[:m.at], on):
		return reenabled
	}
	return enabled
}

func (m moment) moves() move {
	var moves move
	for component := range m.phase().Gates {
		moves |= m.flip(component)
	}
	for component, release := range m.phase().Releases {
		if before := m.Phases[max(0, m.at-1)].Releases[component]; before != "" && before != release {
			moves |= released
		}
	}
	return moves
}

// latestMoves are the moves into the phase or, if there were none, into the last phase before it that had some.
func (m moment) latestMoves() move {
	for ; m.at > 0; m.at-- {
		if moves := m.moves(); moves != 0 {
			return moves
		}
	}
	return 0
}

func (p *Phase) allAre(on bool) bool {
	for _, state := range p.Gates {
		if state != on {
			return false
		}
	}
	return true
}

func (p *Phase) skewed() bool { return !p.allAre(true) && !p.allAre(false) }
