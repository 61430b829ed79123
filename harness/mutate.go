package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Mutation is what one scenario noticed of its axes being inverted.
type Mutation struct {
	// Blind says that it noticed nothing; Erred, that we could not tell.
	Blind, Erred bool

	job     *job
	skipped string
	// axes and checks hold the first sign of each having noticed.
	axes   map[matrix.Component]notice
	checks map[string]notice
	// trouble lists the errors, and the failures that come without any inversion too.
	trouble []string
}

// notice is a failure under an inverted axis.
type notice struct {
	axis   matrix.Component
	caseID string
	what   string
}

// Mutate runs scenarios with each axis secretly inverted, to show that they can
// fail. It stops as soon as every check and axis has noticed, and then runs the
// cases that noticed as they are: a check that always fails notices nothing.
func Mutate(ctx context.Context, all []*scenarios.Scenario, options Options) ([]Mutation, error) {
	options.Keep = nil
	p, err := Prepare(ctx, all, options)
	if err != nil {
		return nil, err
	}
	mutations := make([]Mutation, len(p.jobs))
	for i, j := range p.jobs {
		m := &mutations[i]
		*m = Mutation{job: j, axes: map[matrix.Component]notice{}, checks: map[string]notice{}}
		if j.lacksGate {
			m.skipped = fmt.Sprintf("it is unreleased, and %s has no gate to invert", j.release)
		} else if len(j.selected) == 0 {
			m.skipped = "its cases are in other shards"
		} else if len(j.runnable()) == 0 {
			m.skipped = j.skipped[j.selected[0].ID]
		}
	}
	// Cases of one phase are the cheapest, and usually enough.
	rounds := []func(*Mutation) []*job{
		func(m *Mutation) []*job { return m.inversions(func(c matrix.Case) bool { return len(c.Phases) == 1 }) },
		func(m *Mutation) []*job { return m.inversions(func(c matrix.Case) bool { return len(c.Phases) > 1 }) },
		(*Mutation).control,
	}
	folders := map[string]int{}
	for _, round := range rounds {
		stage := &Plan{options: p.options, costs: p.costs, logFolders: folders}
		for i := range mutations {
			if mutations[i].skipped == "" {
				stage.jobs = append(stage.jobs, round(&mutations[i])...)
			}
		}
		stage.layOut()
		if err := errors.Join(stage.execute(ctx).close(), ctx.Err()); err != nil {
			return nil, err
		}
	}
	for i := range mutations {
		m := &mutations[i]
		m.Erred = len(m.trouble) > 0
		m.Blind = m.skipped == "" && len(m.axes) == 0 && !m.Erred
	}
	return mutations, nil
}

func (m *Mutation) derive(keep func(matrix.Case) bool) *job {
	j := m.job
	return &job{
		scenario: j.scenario, release: j.release, dependents: j.dependents,
		selected: slices.DeleteFunc(j.runnable(), func(c matrix.Case) bool { return !keep(c) }),
	}
}

// satisfied reports whether inverting an axis has nothing more to show.
func (m *Mutation) satisfied(axis matrix.Component) bool {
	_, noticed := m.axes[axis]
	return noticed && len(m.checks) == len(m.job.scenario.Checks)
}

func (m *Mutation) inversions(keep func(matrix.Case) bool) []*job {
	var jobs []*job
	for _, axis := range m.job.scenario.Axes {
		if m.satisfied(axis.Component) {
			continue
		}
		j := m.derive(keep)
		j.inverted = axis.Component
		j.enough = func(c report.Case) bool {
			m.see(axis.Component, c)
			return m.satisfied(axis.Component)
		}
		jobs = append(jobs, j)
	}
	return jobs
}

func (m *Mutation) see(axis matrix.Component, c report.Case) {
	if result, erred := firstWith(c, report.Error); erred && result.Message != interrupted {
		m.trouble = append(m.trouble, fmt.Sprintf("%s, with %s inverted: %s", c.ID, axis, result.Message))
	}
	for _, phase := range c.Phases {
		for _, result := range phase.Results {
			// An invariant or a known entry would notice with no check at all.
			if result.Verdict != report.Fail || result.Invariant != "" || stale(result) {
				continue
			}
			n := notice{axis, c.ID, result.Check}
			if _, seen := m.axes[axis]; !seen {
				m.axes[axis] = n
			}
			if _, seen := m.checks[result.Check]; !seen {
				m.checks[result.Check] = n
			}
		}
	}
}

// control runs the cases that noticed, without inversion, where they must pass.
func (m *Mutation) control() []*job {
	noticed := map[string]bool{}
	for _, n := range m.axes {
		noticed[n.caseID] = true
	}
	for _, n := range m.checks {
		noticed[n.caseID] = true
	}
	j := m.derive(func(c matrix.Case) bool { return noticed[c.ID] })
	j.enough = func(c report.Case) bool {
		if result, bad := firstWith(c, c.Verdict); bad && (c.Verdict == report.Fail || c.Verdict == report.Error) {
			m.trouble = append(m.trouble, fmt.Sprintf("%s does not pass even with nothing inverted: %s", c.ID, result.Message))
		}
		return false
	}
	return []*job{j}
}

// String names every check that never noticed, and every axis that made no difference.
func (m Mutation) String() string {
	s := m.job.scenario
	head := fmt.Sprintf("%s on %s: ", s.Name, m.job.release)
	switch {
	case m.skipped != "":
		return head + "skipped: " + m.skipped
	case m.Erred:
		head += "could not tell"
	case m.Blind:
		head += "noticed nothing, so it cannot fail"
	default:
		head += "can fail"
	}
	lines := []string{head}
	for _, axis := range s.Axes {
		if n, ok := m.axes[axis.Component]; ok {
			lines = append(lines, fmt.Sprintf("  axis %s: noticed in %s, by %s", axis.Component, n.caseID, n.what))
		} else {
			lines = append(lines, fmt.Sprintf("  axis %s: made no difference", axis.Component))
		}
	}
	for _, check := range s.Checks {
		if n, ok := m.checks[check.Name]; ok {
			lines = append(lines, fmt.Sprintf("  check %q: noticed %s, in %s", check.Name, n.axis, n.caseID))
		} else {
			lines = append(lines, fmt.Sprintf("  check %q: never noticed", check.Name))
		}
	}
	for _, trouble := range m.trouble {
		lines = append(lines, "  error: "+trouble)
	}
	return strings.Join(lines, "\n")
}
