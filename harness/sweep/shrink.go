package sweep

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/e2e"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/reproduce"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// example is a gate's finding in the report, with the smallest case that is known to show it.
type example struct {
	finding  *report.Finding
	smallest reproduce.Case
}

// addFindings puts a gate's findings into its scenario, and keeps an example of each.
func (r *run) addFindings(s *report.Scenario, found []finding) {
	s.Sweep.Findings = lo.Map(found, func(f finding, _ int) report.Finding { return f.Finding })
	for i, f := range found {
		if c, err := r.trace(s.Name, f.best); err != nil {
			r.errs = append(r.errs, fmt.Errorf("listing the steps of %q: %w", f.Title, err))
		} else {
			r.examples = append(r.examples, &example{&s.Sweep.Findings[i], c})
		}
	}
}

func (r *run) trace(gate string, f failure) (reproduce.Case, error) {
	if isE2E(f.in.Sequences) {
		tests := r.suite.Tests(gate)
		if test, ok := lo.Find(tests, func(test e2e.Test) bool { return test.Name == f.result.Check }); ok {
			return checks.ForTests(r.Release, r.Gate(gate), test).TraceTest(test, f.in, f.result), nil
		}
	}
	text, err := checks.Write(gate, r.Version, []*checks.Gate{r.checks[gate]}, nil)
	if err != nil {
		return reproduce.Case{}, err
	}
	saved, err := parse(gate+".yaml", text)
	if err != nil {
		return reproduce.Case{}, err
	}
	return r.checks[gate].Trace(saved, f.in.Phases[:f.phase+1], f.result), nil
}

// reproduceAll shrinks one example of each cause, and then gives every finding its issue and its script.
func (r *run) reproduceAll(ctx context.Context, stats *report.Stats) {
	shareWhatIsKnown(r.examples)
	causes := lo.PartitionBy(lo.Filter(r.examples, func(e *example, _ int) bool { return e.smallest.Failure.Cause != failsAgain }), func(e *example) string { return e.finding.Folder() })
	if len(causes) > 0 && !r.halted() && ctx.Err() == nil {
		s := shrinker{r, schedule.New(ctx, r.engine, schedule.Options{Shared: walk.NewShared(r.options.Provider, r.options.Out), Progress: r.showActivity})}
		r.showActivity(harness.Event{Release: r.Version, Activity: "shrinking the cases of " + textutil.Count(len(causes), "finding")})
		s.runs.Expect(len(causes))
		for _, same := range causes {
			s.shrink(lo.MinBy(same, func(a, b *example) bool { return a.otherGates() < b.otherGates() }))
		}
		s.runs.Wait()
		addStats(stats, s.runs)
		r.errs = append(r.errs, s.runs.Close())
	}
	for _, e := range r.examples {
		e.finding.BugReport, e.finding.Script = e.smallest.Issue(e.finding.Title), e.smallest.Script(e.finding.Title)
	}
}

// shareWhatIsKnown labels a gate's finding like the same one of a gate that goes off with it, since both have one cause.
func shareWhatIsKnown(examples []*example) {
	for _, e := range examples {
		f := e.finding
		if dependent, found := lo.Find(examples, func(other *example) bool {
			o := other.finding
			return lo.HasKey(e.smallest.Dependents, other.smallest.Gate) && o.Known != "" && o.Fault == f.Fault && o.Change == f.Change && o.Words == f.Words
		}); found && f.Known == "" {
			f.Known, f.URL = dependent.finding.Known, dependent.finding.URL
		}
	}
}

func (e *example) otherGates() int {
	return len(e.smallest.SubjectNeeds.Gates) + len(e.smallest.Dependents)
}

// showActivity passes on what a cluster does, without a count of cases: those of the sweep have all been counted.
func (r *run) showActivity(e harness.Event) {
	if e.Done, e.Total = 0, 0; r.options.Progress != nil && e.Unconfirmed == nil {
		r.options.Progress(e)
	}
}

// shrinker tries smaller cases, each on a fresh cluster. Their results change no verdict.
type shrinker struct {
	*run
	runs *schedule.Run
}

// shrink takes the first of the smaller cases that shows the failure, and then tries that without its flip.
func (s shrinker) shrink(e *example) {
	s.tryUntilShown(e, lo.UniqBy(e.smallest.Smaller(), func(c reproduce.Case) string {
		text, _ := c.Scenario("") // try reports the error.
		return string(text)
	}))
}

func (s shrinker) tryUntilShown(e *example, cases []reproduce.Case) {
	s.try(e, cases[0], func(shown bool) {
		if unflipped := cases[0].WithoutFlip(); shown && len(unflipped.Phases) < len(cases[0].Phases) {
			s.try(e, unflipped, func(bool) {})
		} else if !shown && len(cases) > 1 {
			s.tryUntilShown(e, cases[1:])
		}
	})
}

// try runs a case, and makes it the example's smallest if it shows the failure.
func (s shrinker) try(e *example, c reproduce.Case, then func(shown bool)) {
	text, err := c.Scenario(e.finding.Title)
	if err != nil {
		s.errs = append(s.errs, err)
		return
	}
	scenario, err := parse(e.finding.Folder()+report.FindingScenario, text)
	if err != nil {
		s.errs = append(s.errs, err)
		return
	}
	added := s.addedCase(scenario, c.Gate, "shrunk-")
	added.Finished = func(result report.Case, _ bool) {
		confirmed, shown := c.ConfirmedBy(result)
		if shown {
			e.smallest, e.finding.Scenario = confirmed, string(text)
		}
		then(shown)
	}
	s.runs.Add(added)
}
