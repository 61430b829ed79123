package walk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/findings"
	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// visit is a case on its way through the walk.
type visit struct {
	*judge.Case
	// start is the position of its first phase.
	start      int
	checks     []*checkRun
	candidates [][]findings.Candidate
	failing    bool
}

// checkRun is one check of a visit.
type checkRun struct {
	check  *scenarios.Check
	scope  *record.Scope
	runner *steps.Runner
	// born has the phase in which each object was first seen.
	born map[types.UID]int
	// done is what it did in the current phase.
	done judge.Check
	// inFlip holds the results of its steps in the middle of a flip, until the next phase takes them over.
	inFlip    []steps.Result
	flipError error
	// emptied says that its objects ran away and were removed, which is the end of it.
	emptied bool
}

// phaseOf is the phase that a case is in now.
func (w *walker) phaseOf(c *visit) int { return w.position - c.start }

func (w *walker) vars(c *visit) scenarios.Vars {
	return w.withNodes(w.Job.Vars(c.Case.Case, w.phaseOf(c)))
}

func (w *walker) withNodes(vars scenarios.Vars) scenarios.Vars {
	vars.Node = w.cluster.Node(matrix.Kubelet)
	if w.Job.HasAxis(matrix.Kubelet2) {
		vars.Node2 = w.cluster.Node(matrix.Kubelet2)
	}
	return vars
}

// open gives each check that applies to a case a namespace.
func (w *walker) open(ctx context.Context, c *visit) error {
	for i := range w.Job.Scenario.Checks {
		check := &w.Job.Scenario.Checks[i]
		if check.If != nil {
			if wanted, err := check.If.Eval(w.vars(c)); err != nil {
				c.Add(0, report.Result{Check: check.Name, Verdict: report.Error, Line: check.Pos.Line, Message: "if: " + err.Error()})
				continue
			} else if !wanted {
				continue
			}
		}
		scope, err := w.recorder.Open(ctx, check.Name, w.namespace())
		if err != nil {
			return err
		}
		c.checks = append(c.checks, &checkRun{check: check, scope: scope, runner: steps.NewRunner(w.env, check, scope), born: map[types.UID]int{}})
	}
	return nil
}

// namespace returns a name that the cluster has not had yet.
func (w *walker) namespace() string {
	if w.namespaces++; w.shared.StepsOnly {
		return "check-" + rand.String(5)
	}
	return fmt.Sprintf("check-%04d", w.namespaces)
}

// conclude gives a case what its checks did in a phase in which the cluster was whole.
func (w *walker) conclude(ctx context.Context, c *visit, cluster *record.Phase, found []invariants.Finding) {
	phase := w.phaseOf(c)
	c.candidates = append(c.candidates, nil)
	var done []judge.Check
	for _, k := range c.checks {
		if k.emptied {
			c.Add(phase, report.Result{Check: k.check.Name, Verdict: report.Skip, Line: k.check.Pos.Line, Message: emptied})
			continue
		}
		k.done.Steps = k.runner.JudgeNames(ctx, k.done.Steps, c.NamesRelease())
		if done = append(done, k.done); k.done.Error == "" {
			k.emptied = k.done.Record.Overflow > 0
			w.noteFindings(ctx, c, k, k.done.Record)
			w.noteWrites(c.ID, phase, k.done.Record)
		}
	}
	c.AddPhase(phase, done, cluster, found)
	w.attachLog(ctx, c)
}

// noteFindings adds what a reader should know of a check's objects, though it fails nothing.
func (w *walker) noteFindings(ctx context.Context, c *visit, k *checkRun, p *record.Phase) {
	phase := w.phaseOf(c)
	out := &c.Result.Phases[phase]
	var before record.Snapshot
	if p.Previous != nil {
		before = p.Previous.Objects
	}
	out.Changes = append(out.Changes, findings.Changes(k.check.Name, before, p.Objects)...)
	out.LostMetrics = append(out.LostMetrics, invariants.LostMetrics(p)...)
	count, over := findings.StatusWrites(slices.DeleteFunc(slices.Clone(p.Writes), func(write clusters.Write) bool { return write.Time.Before(p.Flipped) }), p.Objects)
	out.StatusWrites, out.Objects = out.StatusWrites+count, out.Objects+over
	idle, rest := invariants.Idle(p)
	_, resting := findings.StatusWrites(nil, p.Objects)
	out.IdleWrites, out.IdleObjectSeconds = out.IdleWrites+idle, out.IdleObjectSeconds+float64(resting)*rest.Round(time.Second).Seconds()
	if k.emptied {
		return
	}
	for _, object := range p.Objects {
		born := k.birth(object, phase)
		life := findings.GateHistory{Now: c.OnDuring(phase, phase), Ever: c.OnDuring(born, phase)}
		if candidate, ok := w.Leftovers.See(p, object, life); ok {
			w.triedLeftovers = w.Leftovers.Try(ctx, w.env.Client, candidate) || w.triedLeftovers
			c.candidates[phase] = append(c.candidates[phase], candidate)
		}
	}
}

// birth returns the phase in which an object was first seen, given the current one.
func (k *checkRun) birth(object record.Object, phase int) int {
	if _, seen := k.born[object.GetUID()]; !seen {
		k.born[object.GetUID()] = phase
	}
	return k.born[object.GetUID()]
}
