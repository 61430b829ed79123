// Package judge turns what a case's phases left behind, and its scenario's known entries, into verdicts.
package judge

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/history"
	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Case is one attempt at a case.
type Case struct {
	matrix.Case
	Job *plan.Job
	// Secrets are kept out of the causes.
	Secrets *redact.Secrets
	// Result gets its verdict, and its phases their results, from Conclude.
	Result report.Case
	// Records holds, for each phase that was whole, those of its checks.
	Records [][]*record.Phase
	// Late says that its cluster had been through other states before its first phase.
	Late bool
	// Crowded says that a pod lacked room, which another case may have taken.
	Crowded bool
	// Stopped says that the run ended before the case could.
	Stopped bool
	// Fault is the error that ended its walk, if one did.
	Fault error

	started time.Time
	phases  []phase
	doubt   string
}

// phase is what has been found in one.
type phase struct {
	Inputs
	outcomes []outcome
	// entered says that a known entry may match its failures; checks were in play from its start to its end.
	entered bool
	checks  []string
}

// outcome is a result with what tells whether another has the same cause.
type outcome struct {
	report.Result
	lineage []types.UID
	// words are all that Kubernetes said of it, in the form of report.Cause.Words.
	words string
}

// Check is what one check did in a phase.
type Check struct {
	Name string
	// Line is where the check begins in the scenario's file.
	Line  int
	Steps []steps.Result
	// Record is nil, and Error says why, if it could not be gathered.
	Record *record.Phase
	Error  string
}

// NewCase begins an attempt.
func NewCase(j *plan.Job, c matrix.Case) *Case {
	attempt := &Case{Case: c, Job: j, Secrets: &redact.Secrets{}, Result: report.Case{ID: c.ID, Sequences: c.Sequences}, started: time.Now(), phases: make([]phase, len(c.Phases))}
	for _, states := range c.Phases {
		out := report.Phase{Gates: map[string]bool{}}
		for _, axis := range j.Scenario.Axes {
			state := states[axis.Component]
			out.Gates[string(axis.Component)] = state.On
			if state.Absent || j.LacksGate {
				out.Absent = append(out.Absent, string(axis.Component))
			}
		}
		attempt.Result.Phases = append(attempt.Result.Phases, out)
	}
	return attempt
}

// Add adds a result that does not come from a record.
func (c *Case) Add(phase int, result report.Result) {
	p := &c.phases[phase]
	p.Results, p.outcomes = append(p.Results, result), append(p.outcomes, outcome{Result: result})
}

// AddPhase takes in a phase in which the cluster was whole. found is what the invariants make of
// the record of the cluster itself, which all its cases share.
func (c *Case) AddPhase(index int, checks []Check, cluster *record.Phase, found []invariants.Finding) {
	p := &c.phases[index]
	p.entered, p.Checks, p.Cluster = true, checks, cluster
	judged := map[string]bool{}
	broken := c.generalizer(cluster).breaches(found, Check{}, judged)
	refused := cluster.Cluster != nil && cluster.Cluster.Refusal != nil
	var records []*record.Phase
	for _, k := range checks {
		general := c.generalizer(k.Record)
		for _, result := range k.Steps {
			p.outcomes = append(p.outcomes, general.ofSteps(result, k.Record))
		}
		if refused {
			continue
		}
		p.checks = append(p.checks, k.Name)
		if k.Error != "" {
			p.outcomes = append(p.outcomes, outcome{Result: report.Result{Check: k.Name, Verdict: report.Error, Line: k.Line, Message: "judging the invariants: " + k.Error}})
			continue
		}
		records = append(records, k.Record)
		broken = append(broken, general.breaches(invariants.Judge(k.Record), k, judged)...)
		c.Crowded = c.Crowded || invariants.Crowded(k.Record)
	}
	if refused { // nothing else was seen
		p.outcomes = append(p.outcomes, broken...)
		return
	}
	for _, invariant := range scenarios.Invariants() {
		failed := func(o outcome) bool { return o.Invariant == invariant.Name && o.Verdict != report.Skip }
		if judged[invariant.Name] && !slices.ContainsFunc(broken, failed) {
			p.outcomes = append(p.outcomes, outcome{Result: report.Result{Invariant: invariant.Name, Verdict: report.Pass}})
		}
	}
	p.outcomes, c.Records = append(p.outcomes, broken...), append(c.Records, records)
	p.addHistories(index, append(slices.Clip(records), cluster))
}

// mostHistories is how many objects of a phase get a history. A fault that hits many would swamp the report.
const mostHistories = 5

// addHistories gives the failures the history of their objects.
func (p *phase) addHistories(index int, records []*record.Phase) {
	told := map[types.UID]*report.History{}
	for i, o := range p.outcomes {
		if o.Verdict != report.Fail || len(o.lineage) == 0 {
			continue
		}
		uid := o.lineage[0]
		for _, r := range records {
			if told[uid] == nil && len(told) < mostHistories && r.Check == o.Check {
				if h := history.Of(r, index, uid); h != nil {
					told[uid] = h
				}
			}
		}
		p.outcomes[i].History = told[uid]
	}
}

// breaches turns findings into results, one for each object, and notes which invariants had something to judge.
func (general generalizer) breaches(findings []invariants.Finding, check Check, judged map[string]bool) (all []outcome) {
	for _, f := range findings {
		judged[f.Invariant] = judged[f.Invariant] || f.Judged
		for _, b := range f.Breaches {
			o := general.ofBreach(f.Invariant, b)
			o.Check, o.Line = check.Name, check.Line
			all = append(all, o)
		}
	}
	return all
}

// Refuse ends the case in a phase in which a component would not run. checks are those that had steps in the flip.
func (c *Case) Refuse(index int, checks []Check, seen *record.Cluster) {
	cluster := &record.Phase{Cluster: seen}
	c.AddPhase(index, checks, cluster, invariants.Judge(cluster))
	c.EndAfter(index)
}

// DropRecords frees the records, which are large.
func (c *Case) DropRecords() {
	c.Records = nil
	for i := range c.phases {
		c.phases[i].Inputs = Inputs{}
	}
}

// CutShort ends the case with an error. If the phase was whole, the trouble belongs to the next.
func (c *Case) CutShort(index int, message string) {
	if c.phases[index].entered && index+1 < len(c.phases) {
		index++
	}
	c.Add(index, report.Result{Verdict: report.Error, Message: message})
	c.EndAfter(index)
}

// EndAfter skips the phases after one.
func (c *Case) EndAfter(index int) {
	for later := index + 1; later < len(c.phases); later++ {
		c.Add(later, report.Result{Verdict: report.Skip, Message: fmt.Sprintf("the case ended in phase %d", index+1)})
	}
}

// FailuresAndErrors returns the failures and errors of a phase so far, before any known entry is applied.
func (c *Case) FailuresAndErrors(index int) (results []report.Result) {
	for _, o := range c.phases[index].outcomes {
		if o.Verdict == report.Fail || o.Verdict == report.Error {
			results = append(results, o.Result)
		}
	}
	return results
}

// Conclude gives the case its verdict.
func (c *Case) Conclude() { c.Result = c.result(true) }

// SoFar returns the case as it stands, sharing nothing that can change. A known
// entry that has matched nothing yet may still do so, and is no failure here.
func (c *Case) SoFar() report.Case { return c.result(false) }

func (c *Case) result(final bool) report.Case {
	out := c.Result
	out.Verdict, out.Seconds, out.Phases = report.Skip, time.Since(c.started).Round(time.Millisecond).Seconds(), slices.Clone(out.Phases)
	checked, rate := false, report.WriteRate{}
	for i, p := range c.withKnown(final) {
		shown := &out.Phases[i]
		rate.StatusWrites, rate.Objects = rate.StatusWrites+shown.StatusWrites, rate.Objects+shown.Objects
		shown.Results, shown.Changes, shown.Log = nil, slices.Clone(shown.Changes), slices.Clone(shown.Log)
		for _, o := range p.outcomes {
			o.Steps, o.Facts.Fields = slices.Clone(o.Steps), slices.Clone(o.Facts.Fields)
			for j := range o.Steps {
				o.Steps[j].Values, o.Steps[j].Warnings = slices.Clone(o.Steps[j].Values), slices.Clone(o.Steps[j].Warnings)
				o.Steps[j].Tests = slices.Clone(o.Steps[j].Tests)
			}
			shown.Results = append(shown.Results, o.Result)
			out.Verdict, checked = report.Worst(out.Verdict, o.Verdict), checked || len(o.Steps) > 0
			if o.Verdict == report.Error && o.Check == "" && out.Reason == "" {
				out.Reason = o.Message
			}
		}
	}
	if rate.Objects > 0 {
		rate.PerObject = float64(rate.StatusWrites) / float64(rate.Objects)
		out.WriteRate = &rate
	}
	if !checked && report.Worst(out.Verdict, report.Pass) == report.Pass {
		out.Verdict, out.Reason = report.Skip, "no check applies to this case"
	}
	return out
}

// With returns a case's results that have a verdict.
func With(c report.Case, verdict report.Verdict) (results []report.Result) {
	for _, p := range c.Phases {
		for _, result := range p.Results {
			if result.Verdict == verdict {
				results = append(results, result)
			}
		}
	}
	return results
}

// NotRun returns the result of a case that has not begun.
func NotRun(j *plan.Job, c matrix.Case, verdict report.Verdict, reason string) report.Case {
	result := NewCase(j, c).Result
	result.Verdict, result.Reason = verdict, reason
	result.Phases[0].Results = []report.Result{{Verdict: verdict, Message: reason}}
	return result
}
