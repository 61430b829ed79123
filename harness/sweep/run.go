package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// errHalted ends a sweep that is to fail fast.
var errHalted = errors.New("the sweep ended at its first failure")

// run is the sweep of one release under way.
type run struct {
	*Plan
	*task
	provider clusters.Provider
	halt     context.CancelCauseFunc

	mu     sync.Mutex
	report *report.Report
	parts  map[string]*script.Part
	// cases holds the finished ones, by gate and id.
	cases       map[string]map[string]report.Case
	done, total int
	started     int
	errs        []error
}

func newRun(p *Plan, t *task, provider clusters.Provider, r *report.Report) *run {
	return &run{
		Plan: p, task: t, provider: provider, report: r,
		parts: map[string]*script.Part{}, cases: map[string]map[string]report.Case{},
	}
}

func (p *Plan) selected(cases []matrix.Case) []matrix.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c matrix.Case) bool {
		return len(p.options.Cases) > 0 && !slices.ContainsFunc(p.options.Cases, func(s matrix.Selector) bool { return s.Matches(c) })
	})
}

// sweep adds a row to the report for each target.
func (r *run) sweep(ctx context.Context) error {
	unfinished := report.Result{Verdict: report.Error, Message: "the run was interrupted before this case finished"}
	if err := r.survey(ctx); err == nil {
		r.flip(ctx)
	} else if ctx.Err() == nil {
		unfinished.Message = "finding witnesses: " + err.Error()
		r.errs = append(r.errs, fmt.Errorf("finding witnesses on %s: %w", r.Version, err))
	}
	if errors.Is(context.Cause(ctx), errHalted) {
		unfinished = report.Result{Verdict: report.Skip, Message: errHalted.Error()}
	}
	bundled, err := scenarios.Bundled()
	for _, name := range r.targets {
		r.report.Scenarios = append(r.report.Scenarios, r.row(r.Gate(name), bundled, unfinished))
	}
	return errors.Join(append(r.errs, err)...)
}

func (r *run) survey(ctx context.Context) error {
	if len(r.targets) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	cost, err := survey.Run(ctx, r.provider, r.Release, r.targets, func(activity string) { r.emit(harness.Event{Activity: activity}) })
	r.report.Stats.Clusters += cost.Clusters
	r.report.Stats.Transitions += cost.Transitions
	return err
}

func (r *run) flip(ctx context.Context) {
	var parts []*script.Part
	for _, name := range r.targets {
		if g := r.Gate(name); g.Unusable == "" {
			p := script.NewPart(r.Release, g)
			if r.options.Checks != nil && !p.Narrow(r.options.Checks) {
				g.Unusable = "--check matches none of its checks"
				continue
			}
			if r.parts[name], r.cases[name], parts = p, map[string]report.Case{}, append(parts, p); p.Witnessed {
				r.save(p)
			}
		}
	}
	f := flipper{places: make(chan struct{}, r.options.Parallel), try: r.try, settle: r.settle}
	var first []trial
	for _, c := range r.outline.Cases {
		having := slices.DeleteFunc(slices.Clone(parts), func(p *script.Part) bool { return !p.Has(c.Sequences[matrix.APIServer]) })
		r.total += len(having)
		for _, pool := range divide(having, func(p *script.Part) bool { return r.goesAlone(p, c) }) {
			first = append(first, trial{pool, c.ID})
		}
	}
	// The pools go first, since they may lead to further trials.
	slices.SortStableFunc(first, func(a, b trial) int { return len(b.parts) - len(a.parts) })
	r.emit(harness.Event{Activity: fmt.Sprintf("stages 3 and 4 of 4, flipping and confirming: %d gates on %d clusters, and one more for each failure", len(parts), len(first))})
	f.run(ctx, first)
}

// goesAlone reports whether pooling a gate in a case is ruled out, or would only be followed by a run alone.
func (r *run) goesAlone(p *script.Part, c matrix.Case) bool {
	failedBefore := slices.ContainsFunc(r.earlier(p.Gate), func(old report.Case) bool { return old.ID == c.ID && len(failures(old)) > 0 })
	return r.options.Isolate || r.Gate(p.Gate).Fragile || failedBefore || c.Sequences[matrix.APIServer] == script.Disable
}

// earlier returns a gate's cases in the known report, on whichever release.
func (r *run) earlier(gate string) (cases []report.Case) {
	if r.options.Known != nil {
		for _, s := range r.options.Known.Scenarios {
			if s.Sweep != nil && slices.Contains(s.Gates, gate) {
				cases = append(cases, s.Cases...)
			}
		}
	}
	return cases
}

// alone returns the text and the file of the scenario for one gate.
func (r *run) alone(p *script.Part) (text []byte, file string, err error) {
	text, err = script.Write(p.Gate, r.Version, []*script.Part{p}, failures(r.earlier(p.Gate)...))
	return text, r.out().Path(r.saved(p.Gate, r.Version)), err
}

func (r *run) save(p *script.Part) {
	err := r.out().WriteFile(r.saved(p.Gate, r.Version), func(w io.Writer) error {
		text, _, err := r.alone(p)
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	})
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("saving the scenario of %s: %w", p.Gate, err))
	}
}

// settle takes a gate's final result for a case.
func (r *run) settle(p *script.Part, c report.Case) {
	if len(r.Gate(p.Gate).Evidence) == 0 && c.Verdict == report.Pass {
		c = r.blank(c.ID, report.Skip, nothingSeen(p.Gate))
	} else if len(p.Unrun) > 0 && c.Verdict != report.Skip {
		c = withUnrun(c, p.Unrun)
	}
	r.mu.Lock()
	r.cases[p.Gate][c.ID] = c
	r.done++
	r.mu.Unlock()
	r.emit(harness.Event{Scenario: p.Gate, Case: &c})
	if r.options.FailFast && slices.ContainsFunc(failures(c), func(result report.Result) bool { return result.Verdict == report.Fail }) {
		r.halt(errHalted)
	}
}

func (r *run) emit(e harness.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.options.Progress != nil {
		e.Release, e.Done, e.Total = r.Version, r.done, r.total
		r.options.Progress(e)
	}
}
