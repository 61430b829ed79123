package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/probe/internal/change"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Answer is the answer for one release, with what it was made from.
type Answer struct {
	*Recorder
	// Probe is also in the scenario's report.
	Probe     *report.Probe
	scenario  *report.Scenario
	snapshots []*Snapshot
	// sightings has an entry for each of Probe.Blockers, and differences for each of Probe.Differences.
	sightings   [][]sighting
	differences []shownDifference
}

// sighting is a blocker with the case that had it.
type sighting struct {
	blocker
	in     matrix.Case
	stages []string
}

// id is the same for one fault of one object, in every phase and case.
func (s sighting) id() [3]string { return [3]string{s.object(), s.Invariant, s.fault} }

func (s sighting) object() string {
	if s.manifest == nil {
		return cmp.Or(s.Object, "the cluster")
	}
	return s.manifest.Label
}

func (s sighting) history() change.History { return s.in.Phases[:s.phase+1] }

// Answer sets the scenario's Probe, and adds the results for blockers and for --fail-on.
func (r *Recorder) Answer(scenario *report.Scenario) *Answer {
	scenario.Probe = &report.Probe{StandIns: r.App.Changes(), LeftOut: r.App.LeftOut}
	a := &Answer{Recorder: r, Probe: scenario.Probe, snapshots: slices.Clone(r.ByRelease[scenario.Kubernetes]), scenario: scenario}
	// Cases finish in any order, and the answer must not depend on it.
	slices.SortStableFunc(a.snapshots, func(x, y *Snapshot) int {
		return cmp.Or(len(x.history)-len(y.history), cmp.Compare(x.caseID, y.caseID))
	})
	for _, c := range scenario.Cases {
		removeBlockers(c)
	}
	for _, m := range r.App.Manifests {
		for _, s := range markChance(m, a.snapshots) {
			newBlocker(manifestsCheck, m, s, "did not run here, but did in another case with the same history", a.Redact(whyNotRunning(m, s))).asError().addTo(a.caseOf(s))
		}
	}
	var seen []sighting
	for i := range scenario.Cases {
		seen = append(seen, a.judgeCase(&scenario.Cases[i])...)
	}
	a.addStages(seen)
	a.addBlockers(seen)
	a.addWarnings()
	a.addNotTested()
	a.addDifferences()
	a.Probe.Summary = a.summary()
	return a
}

// NotTested adds to what the answer says nothing about.
func (a *Answer) NotTested(object, format string, args ...any) {
	if note := (report.ProbeNote{Object: object, Text: fmt.Sprintf(format, args...)}); !slices.Contains(a.Probe.NotJudged, note) {
		a.Probe.NotJudged = append(a.Probe.NotJudged, note)
	}
}

func (a *Answer) caseOf(s *Snapshot) *report.Case {
	return &a.scenario.Cases[slices.IndexFunc(a.scenario.Cases, func(c report.Case) bool { return c.ID == s.caseID })]
}

// judgeCase adds a case's blockers to its results, and returns them with the invariants that broke in it.
func (a *Answer) judgeCase(c *report.Case) (seen []sighting) {
	if c.Verdict == report.Skip {
		return nil
	}
	planned := a.Planned(c.ID)
	for i, phase := range c.Phases {
		for _, result := range phase.Results {
			if result.Verdict == report.Fail {
				b := blocker{Result: result, phase: i, manifest: a.roots[seenObject{result.Check, result.Object}], fault: result.FailureCause().Fault}
				move, again := a.Change.Stages(planned, i)
				// A flip is what stops a running pod, also in the copy that is deployed again after it.
				stage := lo.Ternary(a.secondChecks[result.Check] && result.Invariant != scenarios.WorkloadsUndisturbed, again, move)
				seen = append(seen, sighting{b, planned, []string{stage}})
			}
		}
	}
	own := lo.Filter(a.snapshots, func(s *Snapshot, _ int) bool { return s.caseID == c.ID })
	for _, b := range slices.Concat(a.refusedSettings(a.scenario.Kubernetes, planned), a.blockers(own)) {
		if b.manifest != nil && b.fault != doesNotRun && a.alwaysRefused(b.manifest) {
			b = b.asError()
		}
		b.addTo(c)
		seen = append(seen, sighting{b, planned, a.stagesOf(b, planned)})
	}
	return seen
}

// stagesOf tells a flip's own blockers from those of deploying again after it.
func (a *Answer) stagesOf(b blocker, c matrix.Case) []string {
	move, again := a.Change.Stages(c, b.phase)
	switch {
	case b.fault == getsNoPods:
		return []string{move, again}
	case b.fault == isRefused, b.manifest != nil && b.manifest.Role == manifests.Rolled:
		return []string{again}
	}
	return []string{move}
}

// addStages gives each stage that a selected case has the worst of what happened in it.
func (a *Answer) addStages(seen []sighting) {
	verdicts, names := map[string]report.Verdict{}, []string{}
	isError := func(r report.Result) bool { return r.Verdict == report.Error }
	for _, c := range a.scenario.Cases {
		for i, phase := range c.Phases {
			verdict := report.Skip
			if slices.ContainsFunc(phase.Results, isError) || c.Verdict == report.Error && !c.HasResult(isError) {
				verdict = report.Error
			} else if slices.ContainsFunc(a.snapshots, func(s *Snapshot) bool { return s.caseID == c.ID && len(s.history) == i+1 }) {
				verdict = report.Pass
			}
			move, again := a.Change.Stages(a.Planned(c.ID), i)
			for _, name := range []string{move, again} {
				names, verdicts[name] = append(names, name), report.Worst(cmp.Or(verdicts[name], report.Skip), verdict)
			}
		}
	}
	for _, s := range seen {
		for _, name := range s.stages {
			if s.Verdict == report.Fail {
				verdicts[name] = report.Fail
			}
		}
	}
	for _, name := range slices.SortedStableFunc(slices.Values(lo.Uniq(names)), change.StageOrder) {
		a.Probe.Stages = append(a.Probe.Stages, report.ProbeStage{Name: name, Verdict: verdicts[name]})
	}
}

// addBlockers tells each fault of each object once.
func (a *Answer) addBlockers(seen []sighting) {
	a.sightings = lo.PartitionBy(seen, sighting.id)
	for _, all := range a.sightings {
		first := all[0]
		b := report.ProbeBlocker{Object: first.object(), What: a.describe(first)}
		for _, stage := range a.Probe.Stages {
			if slices.ContainsFunc(all, func(s sighting) bool { return slices.Contains(s.stages, stage.Name) }) {
				b.Stages = append(b.Stages, stage.Name)
			}
		}
		if !a.Change.IsUpgrade() && first.settings == nil {
			b.When = a.when(all)
		}
		b.Advice, b.URL = a.advise(first)
		a.Probe.Blockers = append(a.Probe.Blockers, b)
	}
}

// describe says what happens, in words that follow the object's name and a colon.
func (a *Answer) describe(s sighting) string {
	text := s.Message
	if s.Invariant == scenarios.WorkloadsUndisturbed { // whose message speaks of containers' ids and of steps
		text = s.Object + " " + s.Cause
	}
	if rest, named := strings.CutPrefix(text, s.object()+" "); named {
		text = "it " + rest
	}
	return NamespaceName.ReplaceAllString(oneLine(text), AnyNamespace)
}

// when finds the states of the gates that a blocker needs. It is empty if no short condition tells them.
func (a *Answer) when(all []sighting) string {
	yes := lo.Map(all, func(s sighting, _ int) change.History { return s.history() })
	// A request that is refused at first may not be made again, so only such phases are held against each other.
	atCreation := !slices.ContainsFunc(yes, func(h change.History) bool { return len(h) > 1 })
	no := lo.Filter(histories(a.snapshots), func(h change.History, _ int) bool {
		return (!atCreation || len(h) == 1) && !slices.ContainsFunc(yes, func(other change.History) bool { return other.Key() == h.Key() })
	})
	if condition := change.FindCondition(a.Change.Terms(atCreation), yes, no); len(no) > 0 && len(condition) <= 2 {
		return condition.String()
	}
	return ""
}

// addWarnings tells each of the API server's warnings once. Those about a workload's pod repeat those about the workload.
func (a *Answer) addWarnings() {
	var all []report.ProbeNote
	for _, m := range a.App.Manifests {
		if m.StandIn || !m.DryRun() && (m.Role != "" || m.PodSpec() != nil) || m.Role == manifests.WrittenPod && !m.Original.Is("Pod") {
			continue
		}
		for _, s := range a.snapshots {
			for _, text := range s.warnings[m.Key] {
				all = append(all, report.ProbeNote{Object: m.Label, Text: NamespaceName.ReplaceAllString(a.Redact(text), AnyNamespace)})
			}
		}
	}
	for _, same := range lo.PartitionBy(all, func(n report.ProbeNote) string { return n.Text }) {
		objects := lo.Map(same, func(n report.ProbeNote, _ int) string { return n.Object })
		a.Probe.Warnings = append(a.Probe.Warnings, report.ProbeNote{Object: someOf(objects), Text: same[0].Text})
	}
}

// someOf reads "A; B; C; and 4 more".
func someOf(names []string) string { return textutil.JoinFirst(lo.Uniq(names), 3) }

func (a *Answer) runsPods() bool {
	return slices.ContainsFunc(a.App.Manifests, func(m *manifests.Manifest) bool { return m.Runs() && m.Role != manifests.Plain })
}

func (a *Answer) addNotTested() {
	if a.runsPods() {
		a.NotTested("", "your own programs, and what a kubelet does with the fields that stand-ins replace")
	}
	if kinds := a.App.ReplacedVolumes; len(kinds) > 0 {
		a.NotTested("", "whether a kubelet mounts your volumes of type %s: an emptyDir stood in", strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	for _, m := range a.App.Manifests {
		switch {
		case m.Role != "" || m.PodSpec() == nil:
		case m.Pods() == 0:
			a.NotTested(m.Label, "it asks for no pod")
		case m.Redeploys() && !m.ReplacesPods():
			a.NotTested(m.Label, "its update strategy keeps old pods when it is deployed again")
		}
	}
	if len(a.Change.Gates) > 0 {
		a.NotTested("", "the gate without --runtime-config=api/all=true; if it brings an API, your API server must serve that too")
	}
}

func (a *Answer) summary() string {
	subject := a.Change.Subject()
	if !a.Change.IsUpgrade() {
		subject = "flipping " + subject + " on " + a.scenario.Kubernetes
	}
	objects := func(verdict report.Verdict) []string {
		return lo.FilterMap(a.sightings, func(all []sighting, _ int) (string, bool) { return all[0].object(), all[0].Verdict == verdict })
	}
	counts, differences := a.scenario.Counts(), lo.CountBy(a.Probe.Differences, func(d report.ProbeDifference) bool { return !d.OfRelease })
	var text string
	switch blockers, badInput := objects(report.Fail), objects(report.Error); {
	case len(blockers) > 0:
		text = fmt.Sprintf("Not safe: %s has %s: %s.", subject, Count(len(blockers), "blocker"), someOf(blockers))
	case a.failOnDifference && differences > 0:
		text = fmt.Sprintf("Failed: %s has no blocker, but --fail-on difference counts %s.", subject, Count(differences, "difference"))
	case len(badInput) > 0:
		text = fmt.Sprintf("No answer: the fault is in the input, since every state refuses %s.", someOf(badInput))
	case counts[report.Error] > 0 || counts[report.Pass] == 0:
		text = fmt.Sprintf("No answer: gatematrix could not tell whether %s is safe.", subject)
	default:
		text = fmt.Sprintf("Safe: %s has no blocker.", subject)
	}
	if ran := len(a.scenario.Cases) - counts[report.Skip]; ran < len(a.Cases) {
		text += fmt.Sprintf(" Only %d of its %d cases ran.", ran, len(a.Cases))
	}
	if a.runsPods() {
		text += " BusyBox stood in for your programs."
	}
	return text
}

// Count reads "no pod", "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 0 {
		return "no " + noun
	}
	return textutil.Count(n, noun)
}

// FormatValue hides secrets before it cuts, so that no part of one is left.
func (r *Recorder) FormatValue(values ...string) string {
	return fmt.Sprintf("%.200s", cmp.Or(r.secrets.Text(strings.Join(values, " and ")), "absent"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
