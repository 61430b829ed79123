package sweep

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// poolLogs is the folder, among those of the gates, for the logs of all pools and controls.
const poolLogs = "pools"

// flipAll runs the gates' cases in pools, and the cases that follow from the pools' results.
func (r *run) flipAll(ctx context.Context, gates []*checks.Gate, stats *report.Stats) {
	if len(gates) == 0 {
		return
	} else if r.schedule != nil { // --keep keeps only the last clusters, and these are of an earlier release.
		r.errs = append(r.errs, r.schedule.Close())
	}
	o := r.options
	r.schedule = schedule.New(ctx, r.engine, schedule.Options{Shared: walk.NewShared(o.Provider, o.Out), FailFast: o.FailFast, Keep: o.Keep != nil, Progress: o.Progress})
	r.controls = map[string]*control{}
	var first []flip
	withTests := 0
	for _, c := range r.outline.Cases {
		having := slices.DeleteFunc(slices.Clone(gates), func(p *checks.Gate) bool { return !r.has(p.Name, c) })
		if r.schedule.Expect(len(having)); isE2E(c.Sequences) {
			withTests = len(having)
			for _, p := range having {
				r.queueE2E(r.Gate(p.Name), c)
			}
			continue
		}
		for _, pool := range makePools(having, func(p *checks.Gate) bool { return r.runsAlone(p, c) }) {
			first = append(first, flip{pool, c, func(p *checks.Gate, result report.Case) { r.settle(p, c, result) }})
		}
	}
	// The pools go first, since they may lead to further flips.
	slices.SortStableFunc(first, func(a, b flip) int { return len(b.gates) - len(a.gates) })
	r.announce("stages 3 and 4 of 4, flipping and confirming: %d gates on %d clusters, and one more for each failure", len(gates), len(first)+withTests)
	r.queue(first)
	r.schedule.Wait()
	addStats(stats, r.schedule)
}

func addStats(stats *report.Stats, of *schedule.Run) {
	spent := of.Report().Stats
	stats.Clusters += spent.Clusters
	stats.Transitions += spent.Transitions
	stats.Profile.Add(spent.Profile)
}

// has reports whether a gate has a case. Every gate has the two long ones.
func (r *run) has(gate string, c matrix.Case) bool {
	switch p := r.checks[gate]; c.Sequences[matrix.APIServer] {
	case checks.Disable:
		return p != nil && p.HasDisable
	case checks.ReEnable:
		return p != nil && len(r.suite.Tests(gate)) > 0
	}
	return true
}

// runsAlone reports whether pooling a gate in a case is ruled out, or would only be followed by a run alone.
func (r *run) runsAlone(p *checks.Gate, c matrix.Case) bool {
	failedBefore := slices.ContainsFunc(r.earlier(p.Name), func(old report.Case) bool { return old.ID == c.ID && len(failures(old)) > 0 })
	return r.options.Isolate || r.Gate(p.Name).MustStayOn || failedBefore || c.Sequences[matrix.APIServer] == checks.Disable
}

// queue gives flips to the scheduler. A scenario that cannot be written is an error of its case.
func (r *run) queue(flips []flip) {
	var cases []schedule.Added
	for _, f := range flips {
		if added, err := r.prepare(f); err != nil {
			r.queue(f.finish(r.notRun(f.Case, report.Error, err.Error()), false))
		} else {
			cases = append(cases, added)
		}
	}
	r.schedule.Add(cases...)
}

// prepare writes a flip's scenario, and returns its case for the scheduler.
func (r *run) prepare(f flip) (schedule.Added, error) {
	name, logs, pooled := f.gates[0].Name, f.gates[0].Name, len(f.gates) > 1
	file, known := r.out().Path(r.saved(name, r.Version)), failures(r.earlier(name)...)
	if pooled {
		name, logs = fmt.Sprintf("pool-of-%d", len(f.gates)), poolLogs
		file, known = name+".yaml", nil
	} else if name == checks.ControlName {
		logs = poolLogs
	}
	text, err := checks.Write(name, r.Version, f.gates, known)
	if err != nil {
		return schedule.Added{}, err
	}
	added, err := r.added(file, text, f.Case, logs)
	added.Finished = func(result report.Case, crowded bool) {
		finish := func(control report.Case) {
			next := f.finishBeside(control, result, crowded)
			if found := troubles(result); len(next) > 0 && len(found) > 0 {
				r.announce("%s did not pass, so its gates run again in smaller groups: %.200s", name, found[0].Message)
			}
			r.queue(next)
		}
		if f.needsControl(result) {
			r.afterControl(f.Case, finish)
		} else {
			finish(report.Case{})
		}
	}
	return added, err
}

// added returns one case of a scenario for the scheduler, without its Finished. logs names its folder of logs.
func (r *run) added(file string, text []byte, wanted matrix.Case, logs string) (schedule.Added, error) {
	s, err := parse(file, text)
	if err != nil {
		return schedule.Added{}, err
	}
	s.Cases = slices.DeleteFunc(s.Cases, func(c matrix.Case) bool { return c.ID != wanted.ID })
	return r.addedCase(s, logs, ""), nil
}

// addedCase is for a scenario's first case. prefix goes before the number of its cluster, in the name of the logs' folder.
func (r *run) addedCase(s *scenarios.Scenario, logs, prefix string) schedule.Added {
	return schedule.Added{
		Job: plan.NewJob(s, r.Version), Case: s.Cases[0],
		Logs: func(cluster int) string {
			return schedule.LogFolder(r.shard, logs, fmt.Sprint(r.Version, "-", prefix, cluster))
		},
	}
}

// settle takes a gate's final result for a case.
func (r *run) settle(p *checks.Gate, c matrix.Case, result report.Case) {
	if len(r.Gate(p.Name).Evidence) == 0 && result.Verdict == report.Pass {
		result = r.notRun(c, report.Skip, nothingSeen(p.Name))
	} else if len(p.FieldsNotRun) > 0 && result.Verdict != report.Skip {
		result = withFieldsNotRun(result, p.FieldsNotRun)
	}
	r.publish(p.Name, result)
}

func (r *run) publish(gate string, result report.Case) {
	if !r.schedule.Halted() {
		r.cases[gate][result.ID] = result
		r.schedule.Publish(harness.Event{Scenario: gate, Release: r.Version, Case: &result})
	}
}

func (r *run) announce(format string, args ...any) {
	r.schedule.Send(harness.Event{Release: r.Version, Activity: fmt.Sprintf(format, args...)})
}
