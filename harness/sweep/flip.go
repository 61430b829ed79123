package sweep

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
)

// trial is one case, for gates that flip together.
type trial struct {
	parts  []*script.Part
	caseID string
}

// outcome is what came of a trial.
type outcome struct {
	report.Case
	// crowded says that a pod lacked room on the node, which another gate's pods may have taken.
	crowded bool
}

// mostWitnessed keeps a pool's pods and its scenario's size well within the limits of a node and of the loader.
const mostWitnessed = 40

// divide puts gates into few pools. Two gates share none if one needs the other to stay on, since
// they would mask each other's faults. Nor do gates of different sorts, whose failures are traced differently.
func divide(parts []*script.Part, alone func(*script.Part) bool) [][]*script.Part {
	var pools, singles [][]*script.Part
	for _, p := range parts {
		fits := func(pool []*script.Part) bool {
			return (!p.Witnessed || len(pool) < mostWitnessed) && !slices.ContainsFunc(pool, func(other *script.Part) bool {
				return other.Witnessed != p.Witnessed || other.Pervasive != p.Pervasive || slices.Contains(p.Needs, other.Gate) || slices.Contains(other.Needs, p.Gate)
			})
		}
		if alone(p) {
			singles = append(singles, []*script.Part{p})
		} else if i := slices.IndexFunc(pools, fits); i >= 0 {
			pools[i] = append(pools[i], p)
		} else {
			pools = append(pools, []*script.Part{p})
		}
	}
	return append(pools, singles...)
}

// flipper runs trials until each gate has a result that can be believed: a pass in a pool, or anything alone.
type flipper struct {
	// places holds a token for each trial that is running.
	places chan struct{}
	try    func(context.Context, trial) outcome
	settle func(*script.Part, report.Case)
}

func (f flipper) run(ctx context.Context, trials []trial) {
	var all sync.WaitGroup
	for _, t := range trials {
		select {
		case f.places <- struct{}{}:
			all.Go(func() { f.resolve(ctx, t) })
		case <-ctx.Done():
		}
	}
	all.Wait()
}

// resolve runs a trial that has a place, and those that follow from it.
func (f flipper) resolve(ctx context.Context, t trial) {
	tried := f.try(ctx, t)
	<-f.places
	c := tried.Case
	if ctx.Err() != nil {
		return
	} else if len(t.parts) == 1 {
		f.settle(t.parts[0], c)
		return
	}
	var suspects, rest []*script.Part
	for _, p := range t.parts {
		if slices.ContainsFunc(troubles(c), func(r report.Result) bool { return p.Owns(r.Check) }) {
			suspects = append(suspects, p)
		} else {
			rest = append(rest, p)
		}
	}
	unowned := slices.DeleteFunc(troubles(c), func(r report.Result) bool {
		return slices.ContainsFunc(suspects, func(p *script.Part) bool { return p.Owns(r.Check) })
	})
	var next []trial
	for _, p := range suspects {
		next = append(next, trial{[]*script.Part{p}, t.caseID})
	}
	switch whole := len(unowned) == 0 && ranToEnd(c); {
	case whole:
		for _, p := range rest {
			f.settle(p, share(c, p, t.parts))
		}
	case len(suspects) == 0:
		next = split(t, unowned)
	case len(rest) > 0:
		next = append(next, trial{rest, t.caseID})
	}
	if tried.crowded { // As in a run, what comes of more room is all that counts.
		f.run(ctx, next)
	} else {
		f.confirm(ctx, c, t.parts, next)
	}
}

// split returns two halves in which to look for the gate behind a failure that no gate's own check has had.
// If the failure names some of the gates, they are one half.
func split(t trial, unowned []report.Result) []trial {
	var named, others []*script.Part
	for _, p := range t.parts {
		if slices.ContainsFunc(unowned, func(r report.Result) bool { return strings.Contains(r.Message, p.Gate) }) {
			named = append(named, p)
		} else {
			others = append(others, p)
		}
	}
	if len(named) == 0 || len(others) == 0 {
		named, others = t.parts[:len(t.parts)/2], t.parts[len(t.parts)/2:]
	}
	return []trial{{named, t.caseID}, {others, t.caseID}}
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

// share returns a pool's case as it was for one gate that had no trouble in it.
func share(c report.Case, p *script.Part, pool []*script.Part) report.Case {
	c.Verdict, c.Reason, c.Shared, c.WriteRate, c.Phases = report.Pass, "", true, nil, slices.Clone(c.Phases)
	checked := false
	for i := range c.Phases {
		phase := &c.Phases[i]
		phase.Log, phase.Changes, phase.Leftovers = nil, nil, nil
		phase.Results = slices.DeleteFunc(slices.Clone(phase.Results), func(r report.Result) bool { return foreign(r, p, pool) })
		for j, result := range phase.Results {
			phase.Results[j], checked = withoutLines(result), checked || len(result.Steps) > 0
		}
	}
	if !checked {
		c.Verdict, c.Reason = report.Skip, "no check applies to this case"
	}
	return c
}

// foreign reports whether a pool's result is in a check of another gate.
func foreign(r report.Result, p *script.Part, pool []*script.Part) bool {
	return slices.ContainsFunc(pool, func(other *script.Part) bool { return other != p && other.Owns(r.Check) })
}

// withoutLines is for a pool's result, whose lines are those of a scenario that is not saved.
func withoutLines(r report.Result) report.Result {
	r.Line, r.Steps = 0, slices.Clone(r.Steps)
	for i := range r.Steps {
		r.Steps[i].Line = 0
	}
	return r
}
