package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// blockerCheck is the check that the results for blockers name.
const blockerCheck = "the manifests deploy and run"

// The faults of a blocker.
const (
	isRefused  = "is refused"
	doesNotRun = "does not run"
)

// blocker is what went wrong with a manifest in one phase of one case.
type blocker struct {
	*manifests.Manifest
	in *Snapshot
	// reason is in Kubernetes' words, and redacted.
	fault, reason string
}

// blockers returns the objects that were refused in one case, and the workloads that did not run in it.
func (r *Recorder) blockers(own []*Snapshot) []blocker {
	var all []blocker
	for _, m := range r.App.Manifests {
		if refusal := CreateOutcomes(m, own); len(refusal.Failed) > 0 && !repeatsOriginal(m, own) {
			all = append(all, blocker{m, refusal.Failed[0], isRefused, r.Redact(refusal.Reasons...)})
		} else if run := runOutcomes(m, own); len(run.Failed) > 0 {
			all = append(all, blocker{m, run.Failed[0], doesNotRun, r.Redact(whyNotRunning(m, run.Failed[0]))})
		}
	}
	return all
}

func (r *Recorder) Redact(reasons ...string) string {
	return oneLine(r.secrets.Text(strings.Join(reasons, "; ")))
}

// repeatsOriginal reports whether a template as written is refused just where its workload is.
func repeatsOriginal(m *manifests.Manifest, snapshots []*Snapshot) bool {
	return m.Original != nil && slices.Equal(CreateOutcomes(m, snapshots).Failed, CreateOutcomes(m.Original, snapshots).Failed)
}

// alwaysRefused reports whether the API server was tried in each of its states, and no release accepted the object in any.
func (r *Recorder) alwaysRefused(m *manifests.Manifest) bool {
	c := CreateOutcomes(m, r.AllSnapshots())
	notTried := func(planned matrix.Case) bool {
		return !slices.ContainsFunc(c.Failed, func(s *Snapshot) bool { return s.history[0][matrix.APIServer] == planned.Phases[0][matrix.APIServer] })
	}
	return len(c.Worked) == 0 && !slices.ContainsFunc(r.Cases, notTried)
}

// AllSnapshots returns those of all releases.
func (r *Recorder) AllSnapshots() []*Snapshot {
	return slices.Concat(slices.Collect(maps.Values(r.ByRelease))...)
}

func (b blocker) message() string { return b.Label + " " + b.fault + ": " + b.reason }

func (b blocker) result(check string, verdict report.Verdict) report.Result {
	words := report.GeneralWords(b.reason, b.Name)
	result := report.Result{Check: check, Verdict: verdict, Object: b.Label, Message: b.message(), Detail: b.message(), Cause: b.fault + ": " + words}
	if verdict == report.Fail {
		result.TypedCause = report.Cause{Check: check, Kind: b.Kind, Fault: b.fault, Words: words}
	}
	return result
}

// addTo gives the blocker's case a result for it.
func (b blocker) addTo(c *report.Case, verdict report.Verdict) {
	if b.in.FixtureRefused { // the result takes the place of the engine's error for the fixture
		c.Verdict, c.Reason, c.Phases[0].Results = verdict, "", nil
	}
	addResult(c, len(b.in.history)-1, b.result(blockerCheck, verdict))
}

// removeBlockers leaves the case's verdict, since each blocker comes back as a failure or an error.
func removeBlockers(c report.Case) {
	for i, phase := range c.Phases {
		c.Phases[i].Results = slices.DeleteFunc(slices.Clone(phase.Results), func(r report.Result) bool { return r.Check == blockerCheck })
	}
}

func addResult(c *report.Case, phase int, result report.Result) {
	c.Phases[phase].Results = append(slices.Clip(c.Phases[phase].Results), result)
	c.Verdict = report.Worst(c.Verdict, result.Verdict)
}

// refusedFixture adds the snapshot of a case that ended because a fixture was refused. It returns nil for any other case.
func (r *Recorder) refusedFixture(c *judge.Case) *Snapshot {
	failed, ok := errors.AsType[*steps.FixtureError](c.Fault)
	if !ok || !kube.Refused(failed.Err) || r.App.ByKey[failed.Key] == nil || r.App.ByKey[failed.Key].FixtureOf == nil {
		return nil
	}
	s := r.addSnapshot(c, 0)
	s.FixtureRefused, s.refusals[r.App.ByKey[failed.Key].FixtureOf.Key] = true, c.Secrets.Text(failed.Err.Error())
	return s
}

// Err names the manifests that were refused in every state. That is a fault of the
// input and not of a gate or a release, so their cases have the verdict error.
func (r *Recorder) Err() error {
	releases := slices.Sorted(maps.Keys(r.ByRelease))
	where := "on " + strings.Join(releases, " and ") + " whatever the gate's state"
	if r.Change.IsUpgrade() {
		where = "on " + r.Change.Upgrade[0] + " and on " + r.Change.Target()
	}
	var errs []error
	for _, m := range r.App.Manifests {
		if !r.alwaysRefused(m) || m.Original != nil && r.alwaysRefused(m.Original) {
			continue
		}
		text := fmt.Sprintf("%s: %s is refused %s: %s", cmp.Or(m.Original, m).Position, m.Label, where, r.Redact(CreateOutcomes(m, r.AllSnapshots()).Reasons[0]))
		errs = append(errs, errors.New(strings.TrimPrefix(text, ": ")))
	}
	return errors.Join(errs...)
}
