package judge

import (
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// withKnown returns a copy of the phases with the scenario's known entries applied.
func (c *Case) withKnown(final bool) []phase {
	phases := slices.Clone(c.phases)
	for i := range phases {
		phases[i].outcomes = slices.Clone(phases[i].outcomes)
	}
	for i := range c.Job.Scenario.Known {
		c.applyKnown(phases, &c.Job.Scenario.Known[i], final)
	}
	return phases
}

// applyKnown turns the entry's failures into known ones, or fails the case if it should have had one.
func (c *Case) applyKnown(phases []phase, entry *scenarios.Known, final bool) {
	add := func(index int, result report.Result) {
		result.Line = entry.Pos.Line
		phases[index].outcomes = append(phases[index].outcomes, outcome{Result: result})
	}
	due := -1
	var matched []outcome
	for index, p := range phases {
		if !p.entered {
			continue
		}
		if applies, err := c.applies(entry, index); err != nil {
			add(index, report.Result{Verdict: report.Error, Message: "the `if` of a known entry: " + err.Error()})
			return
		} else if !applies {
			continue
		}
		if due < 0 && p.couldFail(entry) {
			due = index
		}
		for i, o := range p.outcomes {
			if matches(entry, o) {
				matched = append(matched, o)
				p.outcomes[i].explain(entry, "")
			}
		}
		for i, o := range p.outcomes {
			if at := slices.IndexFunc(matched, o.follows); at >= 0 {
				p.outcomes[i].explain(entry, matched[at].Message)
			}
		}
	}
	erred := slices.ContainsFunc(phases, func(p phase) bool {
		return slices.ContainsFunc(p.outcomes, func(o outcome) bool { return o.Verdict == report.Error })
	})
	if final && due >= 0 && len(matched) == 0 && !entry.Sometimes && !erred && phases[len(phases)-1].entered {
		const cause = "a known entry expects a failure like"
		add(due, report.Result{
			Check: entry.Check, Invariant: entry.Invariant, Verdict: report.Fail, Stale: true, Cause: cause,
			TypedCause: report.Cause{Invariant: entry.Invariant, Check: entry.Check, Fault: cause, Words: expected(entry)},
			Message:    fmt.Sprintf("%s %q, but nothing in this case failed so: if Kubernetes is mended, narrow or remove the entry", cause, expected(entry)),
		})
	}
}

func expected(entry *scenarios.Known) string {
	if entry.Message == nil {
		return entry.Cause.String()
	}
	return entry.Message.String()
}

// explain makes a failure known. follows is the message of the failure that it is a consequence of, if any.
func (o *outcome) explain(entry *scenarios.Known, follows string) {
	o.Verdict, o.Reason, o.URL, o.Follows = report.Known, entry.Reason, entry.URL, follows
}

func (c *Case) applies(entry *scenarios.Known, phase int) (bool, error) {
	if !entry.Kubernetes.Contains(c.Job.ReleaseIn(c.Case, phase)) {
		return false, nil
	} else if entry.If == nil {
		return true, nil
	}
	return entry.If.Eval(c.Job.Vars(c.Case, phase))
}

// couldFail reports whether what the entry is about ran in the phase.
func (p phase) couldFail(entry *scenarios.Known) bool {
	switch {
	case entry.Invariant == scenarios.ComponentsStart:
		return true
	case entry.Check == "":
		return len(p.checks) > 0
	case entry.Invariant != "":
		return slices.Contains(p.checks, entry.Check)
	}
	return slices.ContainsFunc(p.outcomes, func(o outcome) bool { return o.Check == entry.Check && len(o.Steps) > 0 })
}

// matches is strict about the invariant: an entry for a check's steps does not excuse what its objects do.
func matches(entry *scenarios.Known, o outcome) bool {
	failed := (o.Verdict == report.Fail || o.Verdict == report.Known) && !o.Stale
	sameCheck := entry.Check == "" || entry.Check == o.Check || ofCluster(o.Result)
	return failed && sameCheck && entry.Invariant == o.Invariant &&
		(entry.Message == nil || entry.Message.MatchString(o.Message)) && (entry.Cause == nil || *entry.Cause == o.TypedCause)
}

// ofCluster reports whether a result is about the components, the Nodes or the fixtures, which all cases on a cluster share.
func ofCluster(result report.Result) bool {
	return result.Invariant != "" && result.Check == "" && !result.Stale
}
