package compare

import (
	"fmt"
	"slices"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// Finding is a blocker or a difference that an upgrade causes, and that a gate may be behind.
type Finding struct {
	// Words describe it, and may share some with the gate's name.
	Words string
	// Phases is how many phases of the upgrade it takes to show it, or 0 if a fresh install does.
	Phases int
	// OfRelease says that the plain Deployment shows it.
	OfRelease bool
	// GoneIn reports whether another run of those phases was without it.
	GoneIn func(trial *Answer) bool
	// Explain names, in the answer, the gate and the value with which it is gone.
	Explain func(gate string, on bool)
}

// Findings returns the blockers first. It leaves out what is explained already, and what the first release has too.
func (a *Answer) Findings() []Finding {
	var all []Finding
	for i, seen := range a.sightings {
		first, shown := seen[0], &a.Probe.Blockers[i]
		atStart := slices.ContainsFunc(seen, func(s sighting) bool { return s.phase == 0 && !a.Change.IsFresh(s.in) })
		if atStart || shown.URL != "" || first.settings != nil || first.unserved() || first.fault == losesVolume || first.Verdict != report.Fail {
			continue
		}
		f := Finding{Words: shown.What, Phases: first.phase + 1}
		if slices.ContainsFunc(seen, func(s sighting) bool { return a.Change.IsFresh(s.in) }) {
			f.Phases = 0
		}
		f.GoneIn = func(trial *Answer) bool {
			return trial.complete() && !slices.ContainsFunc(trial.sightings, func(other []sighting) bool { return other[0].object() == first.object() })
		}
		f.Explain = func(gate string, on bool) {
			shown.Gate = gate
			shown.Advice = fmt.Sprintf("Keep the gate %s %s, with --feature-gates=%[1]s=%[3]t: it did not happen then. Or: %s", gate, textutil.OnOff(on), on, shown.Advice)
		}
		all = append(all, f)
	}
	before, fresh := a.firstPhase(a.Change.Upgrade[0]), a.firstPhase(a.Change.Target())
	for i, d := range a.differences {
		valueIn := func(s *Snapshot) []string { return s.Values[d.m.Key][d.Field] }
		if before == nil || fresh == nil || fresh.Values[d.m.Key] == nil || slices.Equal(valueIn(before), valueIn(fresh)) {
			continue
		}
		all = append(all, Finding{
			Words: d.Kind + " " + d.m.Kind + " " + d.Path, OfRelease: d.m.Role == manifests.Plain,
			GoneIn: func(trial *Answer) bool {
				s := trial.firstPhase(a.Change.Target())
				return s != nil && s.Values[d.m.Key][d.holder()] != nil && slices.Equal(valueIn(s), valueIn(before))
			},
			Explain: func(gate string, _ bool) { a.Probe.Differences[i].Gate = gate },
		})
	}
	return all
}

// firstPhase returns the snapshot of the manifests as they were first deployed on a release, or nil.
func (a *Answer) firstPhase(release string) *Snapshot {
	for _, s := range a.snapshots {
		if len(s.history) == 1 && a.releaseIn(a.Planned(s.caseID), 0) == release {
			return s
		}
	}
	return nil
}

// complete reports whether every phase of every selected case was seen.
func (a *Answer) complete() bool {
	phases := 0
	for _, c := range a.scenario.Cases {
		phases += len(c.Phases)
	}
	return len(a.snapshots) == phases && !slices.ContainsFunc(a.snapshots, func(s *Snapshot) bool { return s.FixtureRefused })
}
