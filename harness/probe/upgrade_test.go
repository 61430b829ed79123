package probe

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/probe/internal/compare"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {" + podTemplate + "}}"

// sent is what became of one manifest in one phase. At first it is accepted, and has one pod that runs.
type sent struct {
	*manifests.Manifest
	release string
	phase   int
	step    report.Step
	pod     manifests.Mapping
	broken  []report.Result
}

// answerOf makes the records of every case of a probe, with what edit changes in them, and returns the answer.
func answerOf(t *testing.T, p *Probe, recorder *compare.Recorder, edit func(*sent)) *compare.Answer {
	t.Helper()
	ran := report.Scenario{Kubernetes: "1.33.4"}
	for _, planned := range p.scenario.Cases {
		c := &judge.Case{Case: planned, Job: &plan.Job{Release: ran.Kubernetes}, Result: report.Case{ID: planned.ID, Verdict: report.Pass}}
		deployedIn := 0
		for i := range planned.Phases {
			if i > 0 && fmt.Sprint(planned.Phases[i]) == fmt.Sprint(planned.Phases[i-1]) {
				deployedIn = i
			}
			records, results := recordPhase(t, p, planned, i, deployedIn, edit)
			c.Records, c.Result.Phases = append(c.Records, records), append(c.Result.Phases, report.Phase{Results: results})
		}
		recorder.AddCase(c)
		ran.Cases = append(ran.Cases, c.Result)
	}
	return recorder.Answer(&ran)
}

func recordPhase(t *testing.T, p *Probe, c matrix.Case, phase, deployedIn int, edit func(*sent)) (records []*record.Phase, results []report.Result) {
	for _, check := range p.scenario.Checks {
		if check.If != nil && len(c.Phases) == 1 {
			continue
		}
		seen, result := &record.Phase{Check: check.Name}, report.Result{Check: check.Name, Verdict: report.Pass}
		for i, step := range slices.Concat(check.Setup, check.Each) {
			if step.Object == "" {
				continue
			}
			rendered, err := p.scenario.Objects[step.Object].Render(scenarios.Vars{Phase: deployedIn})
			require.NoError(t, err)
			object := manifests.Mapping(rendered.(map[string]any))
			s := &sent{Manifest: p.app.ByKey[step.Object], release: c.Phases[phase][matrix.APIServer].Release, phase: phase, step: report.Step{Object: step.Object}}
			s.pod = manifests.Mapping{"kind": "Pod", "status": map[string]any{"phase": "Running"}, "metadata": map[string]any{
				"name": "p", "annotations": map[string]any(object.At("spec", "template", "metadata", "annotations")),
			}}
			edit(s)
			inSetup := i < len(check.Setup)
			if inSetup && phase == 0 || !inSetup && (step.If == nil || phase > 0 && phase == deployedIn) {
				result.Steps = append(result.Steps, s.step)
			}
			if !inSetup || step.DryRun {
				continue
			}
			add := func(ref kube.Ref, content manifests.Mapping, lineage ...types.UID) {
				o := record.NewObject(ref, &unstructured.Unstructured{Object: content}, time.Time{})
				o.Root, o.Lineage = &record.Root{Name: s.Key}, lineage
				seen.Objects = append(seen.Objects, o)
			}
			if add(kube.Ref{}, object, "root"); s.Runs() {
				add(kube.Ref{Resource: kube.Pods}, s.pod, "pod", "root")
			}
			for _, broken := range s.broken {
				broken.Check = check.Name
				results = append(results, broken)
			}
		}
		records, results = append(records, seen), append(results, result)
	}
	return records, results
}

func rehearsed(t *testing.T, o Options, edit func(*sent)) *compare.Answer {
	t.Helper()
	p, err := Load(o)
	require.NoError(t, err)
	return answerOf(t, p, p.newRecorder(), edit)
}

func unsafeStages(a *compare.Answer) (names []string) {
	for _, stage := range a.Probe.Stages {
		if stage.Verdict != report.Pass {
			names = append(names, stage.Name)
		}
	}
	return names
}

func TestAPodIsJudgedAsWrittenUnderItsNamespacesLabels(t *testing.T) {
	o := upgradeOf(fromCases(t, "pod-security"))
	p, err := Load(o)
	require.NoError(t, err)
	namespace, pod := p.sent(t, p.scenario.Fixtures[0]).At("metadata"), p.sent(t, "deployment-web-pod-as-written")
	assertYAML(t, "{pod-security.kubernetes.io/enforce: baseline}", namespace["labels"], "the namespace is made before anything in it")
	assert.Equal(t, namespace["name"], pod.At("metadata")["namespace"])
	assert.NotNil(t, pod.At("spec").Items("containers")[0].At("livenessProbe", "httpGet")["host"])

	answer := rehearsed(t, o, func(s *sent) {
		if s.Role == manifests.WrittenPod && s.release == "1.34.3" {
			s.step.Refusal = "it violates PodSecurity"
		}
	})
	assert.Equal(t, []string{"upgrade to 1.34.3", "deploy again on 1.34.3", "fresh install on 1.34.3"}, unsafeStages(answer))
	require.Len(t, answer.Probe.Blockers, 1)
	assert.Equal(t, "it gets no new pods: it violates PodSecurity", answer.Probe.Blockers[0].What)
	assert.Contains(t, answer.Probe.Blockers[0].Advice, "enforce-version=v1.33")
}

func TestARolloutThatKeepsOnlyOldPodsIsABlocker(t *testing.T) {
	keepsOldPod := func(s *sent) {
		if s.Role == manifests.Rolled {
			s.pod.At("metadata")["annotations"] = map[string]any{manifests.DeployedIn: "0"}
		}
	}
	assert.Empty(t, unsafeStages(rehearsed(t, upgradeOf(deployment), func(*sent) {})))
	assert.Equal(t, []string{"deploy again on 1.34.3"}, unsafeStages(rehearsed(t, upgradeOf(deployment), keepsOldPod)))
	onDelete := rehearsed(t, upgradeOf(object("apps/v1", "DaemonSet", "name: a", "spec: {updateStrategy: {type: OnDelete}, "+podTemplate+"}")), keepsOldPod)
	assert.Empty(t, unsafeStages(onDelete))
	assert.Contains(t, onDelete.Probe.NotJudged, report.ProbeNote{Object: "DaemonSet/a", Text: "its update strategy keeps old pods when it is deployed again"})
}

func TestAWorkloadThatRunsInNoStatePointsToTheTestNode(t *testing.T) {
	for rejectedOn, advice := range map[string]string{"1.": "the test node lacks", "1.34": "Mend what the message names"} {
		answer := rehearsed(t, upgradeOf(deployment), func(s *sent) {
			if s.Role != manifests.Plain && strings.HasPrefix(s.release, rejectedOn) {
				s.pod["status"] = map[string]any{"phase": "Failed", "message": "this node does not support it"}
			}
		})
		require.Len(t, answer.Probe.Blockers, 1)
		assert.Contains(t, answer.Probe.Blockers[0].Advice, advice)
	}
}

func TestABrokenInvariantIsToldByTheUsersNameWithItsBug(t *testing.T) {
	o := upgradeOf(fromCases(t, "statefulset"))
	o.AndBack = true
	answer := rehearsed(t, o, func(s *sent) {
		if s.Role == manifests.Rolled && s.phase == 5 {
			cause := report.Cause{Invariant: scenarios.WorkloadsUndisturbed, Fault: "was stopped: its pod was deleted or replaced", Words: "deleted by statefulset-controller"}
			s.broken = []report.Result{{Invariant: cause.Invariant, Verdict: report.Fail, Object: "Pod/p", Cause: cause.Fault, TypedCause: cause}}
		}
	})
	assert.Equal(t, []string{"roll back to 1.33.4"}, unsafeStages(answer))
	assert.Equal(t, "StatefulSet/db", answer.Probe.Blockers[0].Object)
	assert.Contains(t, answer.Probe.Blockers[0].URL, "134773")
	assert.Empty(t, answer.Findings(), "a known bug needs no trials")
}

func TestARemovedAPINamesItsSuccessor(t *testing.T) {
	answer := rehearsed(t, upgradeOf(object("apps/v1beta9", "Gadget", "name: g", "")), func(s *sent) {
		if s.step.Warnings = []string{"apps/v1beta9 Gadget is deprecated in v1.30+, unavailable in v1.34+; use apps/v1 Gadget"}; s.release == "1.34.3" {
			s.step = report.Step{Object: s.Key, Refusal: `no matches for kind "Gadget" in version "apps/v1beta9"`}
		}
	})
	assert.Equal(t, []string{"deploy again on 1.34.3", "fresh install on 1.34.3"}, unsafeStages(answer))
	assert.Equal(t, "1.34 no longer serves v1beta9; use apps/v1.", answer.Probe.Blockers[0].Advice)
	assert.Len(t, answer.Probe.Warnings, 1)
}

func TestAVolumeThatTheUpgradeTakesAwayIsABlocker(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c}], volumes: [{name: v, floppy: {}}]}}"
	const volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {floppy: {}}}"
	lost := []string{"upgrade to 1.34.3", "deploy again on 1.34.3", "fresh install on 1.34.3"}
	for _, test := range []struct {
		manifest, warning string
		unsafe            []string
	}{
		{pod, "spec.volumes[0].floppy: deprecated in v1.31, non-functional in v1.34+", lost},
		{volume, "spec.floppy: deprecated in v1.31, non-functional in v1.34+", lost},
		{pod, "spec.volumes[0].floppy: deprecated in v1.31, non-functional in v1.35+", nil},
		{pod, "spec.volumes[0].floppy: deprecated in v1.31, non-functional in v1.33+", nil},
		{pod, "spec.hint: non-functional in v1.34+", nil},
	} {
		o := upgradeOf(test.manifest)
		o.AndBack = true
		answer := rehearsed(t, o, func(s *sent) {
			if s.Source().Role != manifests.Plain {
				s.step.Warnings = []string{test.warning}
			}
		})
		assert.Equal(t, test.unsafe, unsafeStages(answer), test.warning)
		assert.Empty(t, answer.Findings(), "no gate brings a plugin back")
		if test.unsafe != nil {
			require.Len(t, answer.Probe.Blockers, 1)
			assert.Equal(t, "it has a volume that the kubelet can no longer mount: "+test.warning, answer.Probe.Blockers[0].What)
		} else {
			assert.Contains(t, answer.Probe.NotJudged, report.ProbeNote{Text: "whether a kubelet mounts your volumes of type floppy: an emptyDir stood in"})
		}
	}
}

func TestADifferenceThatAPlainDeploymentHasIsToldOnceAndFailsNothing(t *testing.T) {
	o := upgradeOf(deployment, fromCases(t, "statefulset"))
	o.FailOn = FailOnDifference
	for _, own := range []bool{false, true} {
		answer := rehearsed(t, o, func(s *sent) {
			if s.release == "1.34.3" {
				s.pod.At("status")["conditions"] = []any{map[string]any{"type": "A", "seen": int64(1)}, map[string]any{"type": s.Kind, "seen": int64(1)}}
				if own && s.Role != manifests.Plain {
					s.pod.At("status")["own"] = true
				}
			}
		})
		var told []string
		for _, d := range answer.Probe.Differences {
			told = append(told, fmt.Sprint(d.Object, ": ", d.Path, " ", d.OfRelease))
		}
		want := []string{"Deployment/web, its Pod; StatefulSet/db, its Pod: status.own false", "a plain Deployment, its Pod: status.conditions[type=*].seen true"}
		assert.Equal(t, want[map[bool]int{false: 1}[own]:], told)
		assert.Equal(t, own, answer.Probe.Summary[:6] == "Failed", answer.Probe.Summary)
	}
}

func TestAnAnnotationThatHoldsATimeIsNoDifference(t *testing.T) {
	answer := rehearsed(t, upgradeOf(deployment), func(s *sent) {
		if delete(s.pod.At("metadata"), "annotations"); s.release == "1.33.4" {
			s.pod.At("metadata")["annotations"] = map[string]any{"example.com/changed": "2026-01-02T03:04:05Z"}
		}
	})
	assert.Empty(t, answer.Probe.Differences)
}

func TestAGateIsNamedOnlyIfATrialOfItAloneShowsIt(t *testing.T) {
	older := map[string]bool{"PodSeenTracking": false, "PodSeenElsewhere": false}
	for i := range 30 {
		older[fmt.Sprint("Gate", i)] = false
	}
	for _, test := range []struct {
		words, behind string
		trials        int
	}{
		{"Pod status.seen", "PodSeenElsewhere", 1},
		{"Pod status.seen", "PodSeenTracking", 2},
		{"Service spec.family", "Gate17", 7},
		{"Service spec.family", "", 1},
	} {
		var named string
		var reverted []string
		trials := 0
		finding := compare.Finding{
			Words: test.words, GoneIn: func(*compare.Answer) bool { return slices.Contains(reverted, test.behind) }, Explain: func(gate string, _ bool) { named = gate },
		}
		require.NoError(t, explainFindings([]compare.Finding{finding}, older, func(gates []string, _ int, _ bool) (*compare.Answer, error) {
			reverted, trials = gates, trials+1
			return &compare.Answer{}, nil
		}))
		assert.Equal(t, test.behind, named)
		assert.LessOrEqual(t, trials, test.trials, test.behind)
	}
}
