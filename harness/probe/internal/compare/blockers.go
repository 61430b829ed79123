package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/probe/internal/config"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/matrix"
)

// The checks that the results for blockers name.
const (
	manifestsCheck = "the manifests deploy and run"
	settingsCheck  = "the components take the cluster's settings"
)

// The faults of a blocker, unless an invariant has found it.
const (
	isRefused      = "is refused"
	getsNoPods     = "gets no new pods"
	doesNotRun     = "does not run"
	losesVolume    = "has a volume that the kubelet can no longer mount"
	stopsComponent = "keeps a component from starting"
)

// blocker is what went wrong with one object or setting, in one phase of one case.
type blocker struct {
	report.Result
	phase int
	// manifest is what was sent or watched. It is nil for a setting, a component or the node.
	manifest *manifests.Manifest
	// reason is in Kubernetes' words, and redacted.
	fault, reason string
	// settings are the refusals of one setting.
	settings []config.Refusal
}

func newBlocker(check string, m *manifests.Manifest, s *Snapshot, fault, reason string) blocker {
	words, message := report.GeneralWords(reason, m.Name), m.Label+" "+fault+": "+reason
	return blocker{phase: len(s.history) - 1, manifest: m, fault: fault, reason: reason, Result: report.Result{
		Check: check, Verdict: report.Fail, Object: m.Label, Message: message, Detail: message, Cause: fault + ": " + words,
		TypedCause: report.Cause{Check: check, Kind: m.Source().Kind, Fault: fault, Words: words},
	}}
}

// asError is for what proves nothing against the gate or the release.
func (b blocker) asError() blocker {
	b.Verdict, b.TypedCause = report.Error, report.Cause{}
	return b
}

// blockers returns, for each phase of one case, the user's objects that are refused, that do not run, or whose type of volume is gone.
// The manifests that stand for one object mostly share a fault, so only the first of them is told.
func (r *Recorder) blockers(own []*Snapshot) []blocker {
	var all []blocker
	for _, s := range own {
		var refused, idle []blocker
		for _, m := range r.App.Manifests {
			if refusal := s.answers[m.Key]; refusal != "" {
				fault := lo.Ternary(m.Role == manifests.WrittenPod && (len(s.history) > 1 || !m.Original.Is("Pod")), getsNoPods, isRefused)
				refused = append(refused, newBlocker(manifestsCheck, m, s, fault, r.Redact(refusal)))
			} else if len(runOutcomes(m, []*Snapshot{s}).Failed) > 0 {
				idle = append(idle, newBlocker(manifestsCheck, m, s, doesNotRun, r.Redact(whyNotRunning(m, s))))
			} else if warning := r.removedVolume(m, s, own); warning != "" {
				idle = append(idle, newBlocker(manifestsCheck, m, s, losesVolume, r.Redact(warning)))
			}
		}
		slices.SortStableFunc(refused, func(a, b blocker) int {
			return slices.Index(refusalOrder, a.manifest.Role) - slices.Index(refusalOrder, b.manifest.Role)
		})
		all = append(all, lo.UniqBy(append(refused, idle...), func(b blocker) *manifests.Manifest { return b.manifest.Source() })...)
	}
	return all
}

// refusalOrder puts first the refusals whose words are nearest to what the user wrote.
var refusalOrder = []manifests.Role{"", manifests.Written, manifests.WrittenPod, manifests.Rolled, manifests.CronJobsJob, manifests.WrittenTemplate}

// refusedSettings returns a blocker for each setting that a component refuses, in the first phase of a case that has that release.
func (r *Recorder) refusedSettings(release string, c matrix.Case) []blocker {
	phaseOf := func(refusal config.Refusal) int {
		return slices.IndexFunc(c.Phases, func(p matrix.Phase) bool {
			emulated := p[matrix.APIServer].Emulates != "" && refusal.OfLockedGate()
			return !emulated && cmp.Or(p[refusal.Component()].Release, p[matrix.APIServer].Release, release) == refusal.Release
		})
	}
	var all []blocker
	for _, group := range lo.PartitionBy(lo.Filter(r.Refusals, func(refusal config.Refusal, _ int) bool { return phaseOf(refusal) >= 0 }), config.Refusal.Object) {
		first := group[0]
		group = lo.Filter(group, func(refusal config.Refusal, _ int) bool { return refusal.Release == first.Release })
		programs := lo.Uniq(lo.Map(group, func(refusal config.Refusal, _ int) string { return refusal.Component().Info().Program }))
		message := fmt.Sprintf("%s keeps %s %s from starting: %s", first.Object(), textutil.JoinAnd(programs), first.Release, first.Words)
		all = append(all, blocker{phase: phaseOf(first), fault: stopsComponent, reason: first.Words, settings: group, Result: report.Result{
			Check: settingsCheck, Verdict: report.Fail, Object: first.Object(), Message: message, Detail: message, Cause: first.Words,
			TypedCause: report.Cause{Check: settingsCheck, Fault: stopsComponent, Component: string(first.Component()), Words: first.Words},
		}})
	}
	return all
}

// Redact joins texts on one line, without the values of Secrets.
func (r *Recorder) Redact(reasons ...string) string {
	return oneLine(r.secrets.Text(strings.Join(reasons, "; ")))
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

// addTo gives the blocker's case a result for it.
func (b blocker) addTo(c *report.Case) {
	c.Phases[b.phase].Results = append(slices.Clip(c.Phases[b.phase].Results), b.Result)
	c.Verdict = report.Worst(c.Verdict, b.Verdict)
}

// removeBlockers leaves the case's verdict, since each blocker comes back as a failure or an error.
func removeBlockers(c report.Case) {
	for i, phase := range c.Phases {
		c.Phases[i].Results = slices.DeleteFunc(slices.Clone(phase.Results), func(r report.Result) bool { return r.Check == manifestsCheck || r.Check == settingsCheck })
	}
}

// refusedFixture adds the snapshot of a case that ended because a fixture from the input was refused, and
// takes back the engine's error for it, since the refusal is a blocker. It returns nil for any other case.
func (r *Recorder) refusedFixture(c *judge.Case) *Snapshot {
	failed, ok := errors.AsType[*steps.FixtureError](c.Fault)
	if !ok || !kube.Refused(failed.Err) {
		return nil
	}
	m := r.App.ByKey[failed.Key]
	if m = cmp.Or(m.FixtureOf, m); m.Position == "" {
		return nil
	}
	s := r.addSnapshot(c, 0)
	s.FixtureRefused, s.answers[m.Key] = true, NamespaceName.ReplaceAllString(c.Secrets.Text(failed.Err.Error()), AnyNamespace)
	c.Result.Verdict, c.Result.Reason, c.Result.Phases[0].Results = report.Fail, "", nil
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
	refused := lo.Filter(r.App.Manifests, func(m *manifests.Manifest, _ int) bool { return r.alwaysRefused(m) })
	var errs []error
	for _, m := range lo.UniqBy(refused, (*manifests.Manifest).Source) {
		text := fmt.Sprintf("%s: %s is refused %s: %s", m.Source().Position, m.Label, where, r.Redact(CreateOutcomes(m, r.AllSnapshots()).Reasons[0]))
		errs = append(errs, errors.New(strings.TrimPrefix(text, ": ")))
	}
	return errors.Join(errs...)
}
