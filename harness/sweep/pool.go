package sweep

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/matrix"
)

// flip is one case for gates that flip together: a pool of them, or one alone.
type flip struct {
	gates []*checks.Gate
	matrix.Case
	settle settleFunc
}

// settleFunc takes a gate's result for a case, once it can be believed: a pass in a pool, or any result alone.
type settleFunc func(*checks.Gate, report.Case)

// mostStoring keeps a pool's pods and its scenario's size well within the limits of a node and of the loader.
const mostStoring = 40

// makePools puts gates into few pools. Two gates share none if one needs the other to stay on, since
// they would mask each other's faults. Nor do gates that differ in Stores or AffectsOrdinary, whose failures are traced differently.
func makePools(gates []*checks.Gate, alone func(*checks.Gate) bool) [][]*checks.Gate {
	var pools, singles [][]*checks.Gate
	for _, p := range gates {
		fits := func(pool []*checks.Gate) bool {
			return (!p.Stores || len(pool) < mostStoring) && !slices.ContainsFunc(pool, func(other *checks.Gate) bool {
				return other.Stores != p.Stores || other.AffectsOrdinary != p.AffectsOrdinary || slices.Contains(p.Needs, other.Name) || slices.Contains(other.Needs, p.Name)
			})
		}
		if alone(p) {
			singles = append(singles, []*checks.Gate{p})
		} else if i := slices.IndexFunc(pools, fits); i >= 0 {
			pools[i] = append(pools[i], p)
		} else {
			pools = append(pools, []*checks.Gate{p})
		}
	}
	return append(pools, singles...)
}

// finish settles the gates that a flip's result decides, and returns the flips that the others need.
// crowded says that a pod lacked room on the node, which another gate's pods may have taken.
func (f flip) finish(c report.Case, crowded bool) []flip {
	if len(f.gates) == 1 {
		f.settle(f.gates[0], c)
		return nil
	}
	var suspects, rest []*checks.Gate
	for _, p := range f.gates {
		if slices.ContainsFunc(troubles(c), func(r report.Result) bool { return p.Owns(r.Check) }) {
			suspects = append(suspects, p)
		} else {
			rest = append(rest, p)
		}
	}
	unowned := slices.DeleteFunc(troubles(c), func(r report.Result) bool {
		return slices.ContainsFunc(suspects, func(p *checks.Gate) bool { return p.Owns(r.Check) })
	})
	groups := slices.Collect(slices.Chunk(suspects, 1))
	switch named, others := byNamed(rest, unowned); {
	case len(unowned) == 0 && ranToEnd(c):
		for _, p := range rest {
			f.settle(p, caseOfGate(c, p, f.gates))
		}
	case len(suspects)+len(named) == 0:
		groups = quarters(others)
	case len(others) == 0:
		groups = append(groups, quarters(named)...)
	default: // The others take the longest, and so they start first.
		groups = slices.Concat([][]*checks.Gate{others}, groups, quarters(named))
	}
	settle := f.settle
	if !crowded { // After a lack of room, only the results with fewer gates count, as in a run.
		settle = f.confirm(c, len(slices.Concat(groups...)))
	}
	var next []flip
	for _, gates := range groups {
		next = append(next, flip{gates, f.Case, settle})
	}
	return next
}

// quarters take as many clusters as halves do to get down to one gate, in half as many rounds.
func quarters(pool []*checks.Gate) [][]*checks.Gate {
	return slices.Collect(slices.Chunk(pool, max((len(pool)+3)/4, 1)))
}

// byNamed sets apart the gates that Kubernetes' own words name, or that serve a resource which a fault names.
func byNamed(pool []*checks.Gate, unowned []report.Result) (named, others []*checks.Gate) {
	return lo.FilterReject(pool, func(p *checks.Gate, _ int) bool {
		return slices.ContainsFunc(unowned, func(r report.Result) bool {
			return survey.Mentions(r.TypedCause.Words, p.Name) || slices.Contains(p.Serves, r.Facts.Resource)
		})
	})
}

// troubles returns the results that are neither a pass nor a skip.
func troubles(cases ...report.Case) []report.Result {
	var results []report.Result
	for _, c := range cases {
		for _, phase := range c.Phases {
			results = append(results, phase.Results...)
		}
	}
	return slices.DeleteFunc(results, func(r report.Result) bool { return r.Verdict == report.Pass || r.Verdict == report.Skip })
}

// failures returns the troubles that are Kubernetes' doing.
func failures(cases ...report.Case) []report.Result {
	return slices.DeleteFunc(troubles(cases...), func(r report.Result) bool { return r.Verdict == report.Error || r.Stale })
}

// ranToEnd reports whether every phase was judged. One that was not has no invariant that held.
func ranToEnd(c report.Case) bool {
	return len(c.Phases) > 0 && !slices.ContainsFunc(c.Phases, func(phase report.Phase) bool {
		return !slices.ContainsFunc(phase.Results, func(r report.Result) bool { return r.Invariant != "" && r.Verdict == report.Pass })
	})
}

// caseOfGate returns a pool's case as it was for one gate that had no trouble in it.
func caseOfGate(c report.Case, p *checks.Gate, pool []*checks.Gate) report.Case {
	c.Verdict, c.Reason, c.Shared, c.WriteRate, c.Phases = report.Pass, "", true, nil, slices.Clone(c.Phases)
	checked := false
	for i := range c.Phases {
		phase := &c.Phases[i]
		phase.Log, phase.Changes, phase.Leftovers = nil, nil, nil
		phase.Results = slices.DeleteFunc(slices.Clone(phase.Results), func(r report.Result) bool { return inOtherGatesCheck(r, p, pool) })
		for j, result := range phase.Results {
			phase.Results[j], checked = withoutLines(result), checked || len(result.Steps) > 0
		}
	}
	if !checked {
		c.Verdict, c.Reason = report.Skip, "no check applies to this case"
	}
	return c
}

// inOtherGatesCheck reports whether a pool's result is in a check of another gate.
func inOtherGatesCheck(r report.Result, p *checks.Gate, pool []*checks.Gate) bool {
	return slices.ContainsFunc(pool, func(other *checks.Gate) bool { return other != p && other.Owns(r.Check) })
}

// withoutLines is for a pool's result, whose lines are those of a scenario that is not saved.
func withoutLines(r report.Result) report.Result {
	r.Line, r.Steps = 0, slices.Clone(r.Steps)
	for i := range r.Steps {
		r.Steps[i].Line = 0
	}
	return r
}
