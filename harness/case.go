package harness

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/harness/internal/findings"
	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// caseRun is one attempt at a case on one cluster.
type caseRun struct {
	matrix.Case
	job *job
	// start is the position of its first phase in the walk.
	start   int
	started time.Time
	checks  []*checkRun
	result  report.Case
	// ran holds, for each phase that was entered, the checks that were in play.
	ran      [][]string
	suspects [][]findings.Suspect
	observed [][]Observed
}

// checkRun is one check of a caseRun.
type checkRun struct {
	check   *scenarios.Check
	scope   *track.Scope
	runner  *steps.Runner
	monitor *invariants.Monitor
	// objects are as the last settled phase left them; born has the phase in which each was first seen.
	objects track.Snapshot
	born    map[types.UID]int

	// These are of the current phase.
	results []report.Result
	err     error
}

func newCaseRun(j *job, c matrix.Case) *caseRun {
	run := &caseRun{Case: c, job: j, started: time.Now(), result: report.Case{ID: c.ID}}
	for _, phase := range c.Phases {
		out := report.Phase{Gates: map[string]bool{}}
		for _, axis := range j.scenario.Axes {
			state := phase[axis.Component]
			out.Gates[string(axis.Component)] = state.On
			if state.Absent || j.lacksGate {
				out.Absent = append(out.Absent, string(axis.Component))
			}
		}
		run.result.Phases = append(run.result.Phases, out)
	}
	return run
}

func (c *caseRun) add(phase int, results ...report.Result) {
	c.result.Phases[phase].Results = append(c.result.Phases[phase].Results, results...)
}

// onDuring says which axes are on in any of the phases from first to last.
func (c *caseRun) onDuring(first, last int) map[matrix.Component]bool {
	on := map[matrix.Component]bool{}
	for _, phase := range c.Phases[first : last+1] {
		for axis, state := range phase {
			on[axis] = on[axis] || state.On
		}
	}
	return on
}

// release is the API server's in a phase.
func (c *caseRun) release(phase int) string {
	if releases, err := c.job.releases(c.Case); err == nil && releases[phase] != nil {
		return releases[phase][matrix.APIServer]
	}
	return c.job.release
}

// vars gives the variables that need no cluster.
func (c *caseRun) vars(phase int) scenarios.Vars {
	before := max(phase-1, 0)
	vars := scenarios.Vars{
		Now: c.onDuring(phase, phase), First: c.onDuring(0, 0), Previous: c.onDuring(before, before), Ever: c.onDuring(0, phase),
		Phase: phase,
	}
	if parsed, err := version.ParseGeneric(c.release(phase)); err == nil {
		vars.Minor = int(parsed.Minor())
	}
	return vars
}

// open gives each check that applies to the case a namespace.
func (w *walker) open(ctx context.Context, c *caseRun) error {
	for i := range w.job.scenario.Checks {
		check := &w.job.scenario.Checks[i]
		if check.If != nil {
			if wanted, err := check.If.Eval(c.vars(0)); err != nil {
				c.add(0, report.Result{Check: check.Name, Verdict: report.Error, Line: check.Pos.Line, Message: "if: " + err.Error()})
				continue
			} else if !wanted {
				continue
			}
		}
		w.namespaces++
		scope, err := track.Open(ctx, w.env.Client, fmt.Sprintf("check-%04d", w.namespaces))
		if err != nil {
			return err
		}
		w.ledger.Add(scope)
		c.checks = append(c.checks, &checkRun{
			check: check, scope: scope, born: map[types.UID]int{},
			runner: steps.NewRunner(w.env, check, scope), monitor: invariants.NewMonitor(w.env.Client, w.ledger, scope),
		})
	}
	return nil
}

// record adds a check's findings for a phase that has settled.
func (w *walker) record(ctx context.Context, c *caseRun, k *checkRun, objects track.Snapshot) {
	phase := w.phaseOf(c)
	out := &c.result.Phases[phase]
	out.Changes = append(out.Changes, findings.Changes(k.check.Name, k.objects, objects)...)
	k.objects = objects
	writes, _ := k.scope.Activity()
	count, over := findings.StatusWrites(writes, objects)
	out.StatusWrites += count
	out.Objects += over

	for _, object := range objects {
		if _, seen := k.born[object.GetUID()]; !seen {
			k.born[object.GetUID()] = phase
		}
		suspect, ok := c.job.leftovers.See(k.check.Name, object, c.onDuring(phase, phase), c.onDuring(k.born[object.GetUID()], phase))
		if ok {
			c.job.leftovers.Try(ctx, w.env.Client, suspect)
			c.suspects[phase] = append(c.suspects[phase], suspect)
		}
		if w.shared.options.Observe != nil {
			c.observed[phase] = append(c.observed[phase], Observed{Root: object.Root.Name, Owned: len(object.Lineage) > 1, Content: object.Object})
		}
	}
}
