package prr

import (
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// transition is a set of the ways in which a phase can differ from the one before.
type transition uint8

const (
	enabled transition = 1 << iota
	disabled
	reenabled
	releaseChanged
)

func (t transition) String() string {
	var words []string
	for i, word := range []string{"enabling", "disabling", "reenabling", "a change of release"} {
		if t&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return textutil.JoinAnd(words)
}

func (t transition) single() bool { return bits.OnesCount8(uint8(t)) == 1 }

// flipOf says how one component's gate changed on entering the phase.
func flipOf(at summary.CasePhase, component string) transition {
	on := func(p report.Phase) bool { return p.Gates[component] }
	switch {
	case at.Index == 0 || on(at.Phases[at.Index-1]) == on(at.Phases[at.Index]):
		return 0
	case !on(at.Phases[at.Index]):
		return disabled
	case slices.ContainsFunc(at.Phases[:at.Index], on):
		return reenabled
	}
	return enabled
}

func transitionsInto(at summary.CasePhase) transition {
	var transitions transition
	for component := range at.Phase().Gates {
		transitions |= flipOf(at, component)
	}
	for component, release := range at.Phase().Releases {
		if before := at.Phases[max(0, at.Index-1)].Releases[component]; before != "" && before != release {
			transitions |= releaseChanged
		}
	}
	return transitions
}

// latestTransitions are the transitions into the phase or, if there were none, into the last phase before it that had some.
func latestTransitions(at summary.CasePhase) transition {
	for ; at.Index > 0; at.Index-- {
		if transitions := transitionsInto(at); transitions != 0 {
			return transitions
		}
	}
	return 0
}

func allGatesAre(p *report.Phase, on bool) bool { return !slices.Contains(lo.Values(p.Gates), !on) }

func gatesDiffer(p *report.Phase) bool { return !allGatesAre(p, true) && !allGatesAre(p, false) }
