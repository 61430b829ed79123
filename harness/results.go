package harness

import (
	"slices"
	"time"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

const interrupted = "the run was interrupted before this case finished"

func seconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

func (r *run) report(started time.Time, wasInterrupted bool) *report.Report {
	out := &report.Report{
		FormatVersion: report.FormatVersion, Version: r.options.Version, Started: started.UTC().Truncate(time.Second),
		Interrupted: wasInterrupted, Shard: r.shard, Stats: r.stats,
	}
	out.Stats.Seconds = seconds(time.Since(started))
	for _, j := range r.jobs {
		out.Scenarios = append(out.Scenarios, r.scenarioReport(j))
	}
	out.Summarize()
	return out
}

func (r *run) scenarioReport(j *job) report.Scenario {
	s := j.scenario
	out := report.Scenario{
		Name: s.Name, Title: s.Title, KEP: s.KEP, Source: s.Source, Gates: s.Gates,
		File: s.Pos.File, Bundled: s.Bundled, Digest: s.Digest,
		Kubernetes: j.release, Provider: r.options.Provider.Name(),
		Reason: j.reason, NotInRelease: j.lacksGate, Defaults: j.defaults, Notes: j.notes,
	}
	for _, axis := range s.Axes {
		names := make([]string, len(axis.Sequences))
		for i, sequence := range axis.Sequences {
			names[i] = sequence.Name
		}
		out.Axes = append(out.Axes, report.Axis{Component: string(axis.Component), Sequences: names})
	}
	for _, c := range j.selected {
		result := r.caseReport(j, c)
		if r.options.Again != nil && j.skipped[c.ID] == "" {
			result.Again = r.options.Again(s, j.asked, c.ID)
		}
		out.Cases = append(out.Cases, result)
	}
	return out
}

func (r *run) caseReport(j *job, c matrix.Case) report.Case {
	done := j.finished[c.ID]
	if done == nil {
		result := newCaseRun(j, c).result
		result.Verdict, result.Reason = report.Error, interrupted
		if reason := j.skipped[c.ID]; reason != "" {
			result.Verdict, result.Reason = report.Skip, reason
		}
		result.Phases[0].Results = []report.Result{{Verdict: result.Verdict, Message: result.Reason}}
		return result
	}
	for i, suspects := range done.suspects {
		for _, suspect := range suspects {
			phase := &done.result.Phases[i]
			phase.Leftovers = slices.Concat(phase.Leftovers, j.leftovers.Of(suspect))
		}
	}
	// Again, for the Secrets that later cases have shown.
	r.secrets.Case(&done.result)
	return done.result
}
