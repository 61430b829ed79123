package invariants

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (s *recording) try(name string, request record.Request, refusal string) {
	s.Trials = append(s.Trials, record.Trial{Request: request, Server: matrix.APIServer, Object: s.objects[name], Refusal: refusal})
}

func TestObjectsStayValid(t *testing.T) {
	refuses := func(refusal string, requests ...record.Request) func(*recording) {
		return func(s *recording) {
			s.add("Job/j", "spec: {suspend: true}")
			for _, request := range requests {
				s.try("j", request, refusal)
			}
		}
	}
	judgeCases(t, scenarios.ObjectsStayValid, []testCase{
		{"all are accepted", refuses("", record.Read, record.List, record.UpdateLabel, record.UpdateStatus), "pass"},
		{"a label", refuses("no", record.UpdateStatus, record.UpdateLabel, record.UpdateLabel), "fail Job/j: Job/j refuses an update of one label: no"},
		{"the status", refuses("no", record.UpdateStatus), "fail Job/j: Job/j refuses an update of its status that changes nothing: no"},
		{"through the second server", func(s *recording) { refuses("no", record.UpdateLabel)(s); s.Trials[0].Server = matrix.APIServer2 },
			"fail Job/j: Job/j refuses an update of one label through apiserver2: no"},
		{"a read", refuses("no", record.Read), "fail Job/j: Job/j cannot be read: no"},
		{"a list", refuses("no", record.List), "fail jobs: jobs cannot be listed: no"},
		{"the check's own webhook", refuses(`admission webhook "w" denied`, record.UpdateLabel), "skip Job/j: "},
		{"an API that is not served", func(s *recording) { s.add("Job/j", ""); s.Unserved = s.snapshot(); clear(s.objects) }, "skip Job/j: .*not served"},
	})
}

// deleted tells of an object that a controller deletes after a flip, once before and after have been told.
func deleted(name string, before, after func(*recording)) func(*recording) {
	return func(s *recording) {
		before(s)
		s.flip()
		after(s)
		s.at(1, func() {
			s.write("controllerManager delete " + s.objects[name].Ref.Resource.Resource + " " + name)
			s.remove(name)
		})
	}
}

func nothing(*recording) {}

func TestStoredFieldsSurvive(t *testing.T) {
	config := func(s *recording) { s.add("ConfigMap/c", "data: {a: b}") }
	history := func(s *recording) {
		s.add("Deployment/d", "spec: {paused: true}")
		s.add("ControllerRevision/old/d", "")
	}
	rewritten := func(patch string, then func(*recording)) func(*recording) {
		return func(s *recording) { config(s); s.flip(); s.set("c", patch); s.AfterFlip = s.snapshot(); then(s) }
	}
	judgeCases(t, scenarios.StoredFieldsSurvive, []testCase{
		{"a default is added", rewritten("data: {more: c}", nothing), "pass"},
		{"a controller changes a field", rewritten("data: {a: c}", func(s *recording) { s.at(1, func() { s.write("controllerManager update configmaps c") }) }), "pass"},
		{"a step does", func(s *recording) { config(s); s.flip(); s.step(scenarios.Patch, "c", "data: null") }, "pass"},
		{"a controller writes a workload back without a field", func(s *recording) {
			s.add("Job/j", "spec: {suspend: true, new: 1}")
			s.flip()
			s.write("controllerManager update jobs j")
			s.set("j", "spec: {new: null}")
		}, `fail Job/j: after a write by controllerManager, Job/j loses spec.new \(was 1\)`},
		{"a field goes", rewritten("data: null", nothing), `fail ConfigMap/c: after the flip, ConfigMap/c loses data \(was {"a":"b"}\)`},
		{"a field changes with a write of the status", rewritten("data: {a: c}", func(s *recording) { s.write("kubelet patch configmaps/status c") }), `fail ConfigMap/c: .*changes data.a from "b" to "c"`},
		{"an update drops a field", func(s *recording) {
			config(s)
			s.try("c", record.UpdateLabel, "")
			s.Trials[0].Answer = s.objects["c"].DeepCopy()
			delete(s.Trials[0].Answer.Object, "data")
		}, "fail ConfigMap/c: on an update of one label, ConfigMap/c loses data"},

		{"the object goes", deleted("c", config, nothing), `fail ConfigMap/c: ConfigMap/c was deleted by controllerManager \(as its-user\)`},
		{"after a step that only labels it", deleted("c", config, func(s *recording) { s.step(scenarios.Patch, "c", "metadata: {labels: {a: b}}") }), "fail ConfigMap/c: "},
		{"with all that it owns", deleted("d", history, func(s *recording) { s.at(2, func() { s.remove("old") }) }), "fail Deployment/d: "},
		{"a step deletes it", deleted("c", config, func(s *recording) { s.step(scenarios.Delete, "c", "") }), "pass"},
		{"or its owner", deleted("old", history, func(s *recording) { s.step(scenarios.Delete, "d", "") }), "pass"},
		{"or changes its owner", deleted("old", history, func(s *recording) { s.step(scenarios.Patch, "d", "spec: {revisionHistoryLimit: 0}") }), "pass"},
		{"its time to live is up", deleted("j", func(s *recording) {
			s.add("Job/j", `spec: {ttlSecondsAfterFinished: 1}, status: {conditions: [{type: Complete, status: "True"}]}`)
		}, nothing), "pass"},
		{"a finished Job has none", deleted("j", func(s *recording) { s.add("Job/j", `status: {conditions: [{type: Complete, status: "True"}]}`) }, nothing), "fail Job/j: "},
		{"a CronJob trims its history", deleted("j", func(s *recording) {
			s.add("CronJob/c", "")
			s.add("Job/j/c", `status: {conditions: [{type: Complete, status: "True"}]}`)
		}, nothing), "pass"},
		{"a volume goes with its claim", deleted("v", func(s *recording) {
			s.add("PersistentVolumeClaim/c", "")
			s.add("PersistentVolume/v", "spec: {claimRef: {name: c}}")
		}, func(s *recording) { s.step(scenarios.Delete, "c", "") }), "pass"},
		{"a pod is on no node", deleted("p", func(s *recording) { s.add("Pod/p", "spec: {nodeName: other}") }, nothing), "pass"},
	})
}

func TestASecretsLossShowsNoValue(t *testing.T) {
	lost := losses(map[string]any{"kind": "Secret", "data": map[string]any{"k": "YQ=="}}, map[string]any{"kind": "Secret"})
	assert.Equal(t, "loses data (was <redacted>)", lost[0].text)
}

func TestStatusHolds(t *testing.T) {
	turns := func(id, from, to string) func(*recording) {
		return func(s *recording) { s.add(id+"/x", from); s.flip(); s.set("x", to) }
	}
	const complete, bound = `status: {succeeded: 2, conditions: [{type: Complete, status: "True"}]}`, "spec: {volumeName: v}, status: {phase: Bound}"
	judgeCases(t, scenarios.StatusHolds, []testCase{
		{"a pod ends", func(s *recording) { s.pod("p", batch); s.exit("p", 0) }, "pass"},
		{"a gate's own field goes", turns("Pod", "status: {phase: Pending, observedGeneration: 1}", "status: {observedGeneration: null}"), "pass"},
		{"a watch delivers an old copy late", func(s *recording) { s.pod("p", batch); s.exit("p", 0); s.Versions = append(s.Versions, s.Versions[0]) }, "pass"},
		{"a step rewrites the status", func(s *recording) { s.add("Job/j", complete); s.step(scenarios.Patch, "j", "status: null") }, "pass"},
		{"a claim loses the volume that a step deleted", func(s *recording) {
			s.add("PersistentVolume/v", "")
			s.add("PersistentVolumeClaim/c", bound)
			s.step(scenarios.Delete, "v", "")
			s.set("c", "status: {phase: Lost}")
		}, "pass"},
		{"a pod that succeeded fails", turns("Pod", "status: {phase: Succeeded}", "status: {phase: Failed, message: rejected}"),
			"fail Pod/x: Pod/x changes status.phase, which was final, from Succeeded to Failed: rejected"},
		{"for a moment", func(s *recording) { s.pod("p", batch); s.exit("p", 0); s.set("p", running); s.exit("p", 0) }, "fail Pod/p: .*from Succeeded to Running"},
		{"an exit code changes", func(s *recording) { s.pod("p", batch); s.exit("p", 1); s.exit("p", 137) }, "fail Pod/p: .*exit code of container main, which was final, from 1 to 137"},
		{"a Job is no longer complete", turns("Job", complete, "status: {conditions: []}"), "fail Job/x: .*the condition Complete"},
		{"a Job counts down", turns("Job", "metadata: {generation: 1}, "+complete, "status: {succeeded: 1}"), "fail Job/x: .*from 2 to 1"},
		{"a claim is unbound", turns("PersistentVolumeClaim", bound, "status: {phase: Pending}"), "fail PersistentVolumeClaim/x: .*from Bound to Pending"},
		{"a field of every pod goes in its first phase", func(s *recording) {
			s.add("Pod/p", "status: {phase: Pending, qosClass: BestEffort}")
			s.set("p", "status: {phase: Failed, qosClass: null}")
		}, "fail Pod/p: Pod/p loses status.qosClass"},
		{"a running pod loses its address", turns("Pod", running, "status: {podIP: null}"), "fail Pod/x: Pod/x loses status.podIP"},
		{"one that is restless may", func(s *recording) {
			turns("Pod", running, "status: {podIP: null}")(s)
			s.objects["x"].Root.Restless = true
		}, "pass"},
		{"a Node loses its capacity", turns("Node", "status: {capacity: {cpu: a}}", "status: {capacity: null}"), "fail Node/x: "},
	})
}
