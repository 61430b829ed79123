package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/matrix"
)

func TestCausesAreReadFromEarlierMessages(t *testing.T) {
	for _, test := range []struct{ invariant, object, fault, message, kind, words string }{
		{"objects-stay-valid", "Ingress/web", "refuses an update of one label",
			`Ingress/web refuses an update of one label through apiserver2: Ingress.networking.k8s.io "web" is invalid: spec.x: Forbidden`,
			"Ingress", `Ingress.networking.k8s.io "*" is invalid: spec.x: Forbidden`},
		{"objects-stay-valid", "pods", "cannot be listed", "pods cannot be listed: no decoder in check-0007", "pods", "no decoder in *"},
		{"stored-fields-survive", "Pod/a", "loses spec.x", `after the flip, Pod/a loses spec.x (was "a: b")`, "Pod", ""},
		{"work-finishes", "Job/a", "has no pod", "Job/a has no pod, and controllerManager has done nothing about it for 30 s: the last warning", "Job", ""},
		{"cluster-works", "Deployment/canary", "is refused", "after 3 s, a plain new Deployment is refused (apiserver): no: never", "Deployment", "no: never"},
		{"components-start", "kubelet", "kubelet exits", "kubelet exits: bad checkpoint: x", "", "bad checkpoint: x"},
		{"no-panics", "scheduler", "in queue.Pop", "scheduler panics: runtime error: nil map, in queue.Pop", "", "runtime error: nil map"},
		{"no-panics", "kubelet", "kubelet exits unasked", "kubelet exits unasked, with code 1", "", ""},
		{"status-holds", "Pod/a", "changes status.phase, which was final", "Pod/a changes status.phase, which was final, from Failed to Running: admitted", "Pod", "admitted"},
		{"workloads-undisturbed", "Pod/a", "was Ready before the flip, and is not", "Pod/a was Ready before the flip, and is not 9 s after it: probe failed", "Pod", ""},
		{"writes-accepted", "Pod/a", "kubelet's patch", "kubelet's patch for Pod/a stays refused (3 attempts in 20 s): status.x: Forbidden", "Pod", "status.x: Forbidden"},
		{"writes-accepted", "leases/a", "kubelet's patch", "kubelet's patch for leases/a stays refused (3 attempts in 20 s): 422 Invalid", "leases", ""},
		{"writes-settle", "Pod/a", "kubelet keeps writing pods", "kubelet keeps writing pods of a: 3 requests in 20 s, one every 10.0 s", "Pod", ""},
		{"writes-settle", "Pod/a", "kubelet keeps writing pods", "kubelet keeps writing pods of a: 3 requests in 20 s, one every 10.0 s, refused with 422", "Pod", "refused with *"},
	} {
		component := "kubelet"
		if test.object == "scheduler" {
			component = test.object
		}
		r := Result{Invariant: test.invariant, Verdict: Fail, Object: test.object, Cause: test.fault, Message: test.message, Component: component}
		assert.Equal(t, Cause{Invariant: test.invariant, Kind: test.kind, Fault: test.fault, Component: component, Words: test.words}, r.earlierCause(nil), test.message)
	}
}

func TestAnEarlierMessageSaysWhatHappenedToAContainer(t *testing.T) {
	for fault, detail := range map[string]string{
		"was restarted": " (0123456789ab became ba9876543210)", "was stopped": " (exit code 137)",
		"was stopped: its pod failed": " (Evicted low: memory)", "was stopped: its pod was deleted or replaced": "",
	} {
		r := Result{
			Invariant: "workloads-undisturbed", Object: "Pod/db-1", Cause: "though no step touched it",
			Message: "container c of Pod/db-1 " + fault + detail + ", though no step touched it: Stopping db-1",
		}
		assert.Equal(t, Cause{Invariant: "workloads-undisturbed", Kind: "Pod", Fault: fault, Words: "Stopping *"}, r.earlierCause(nil))
	}
}

func TestCausesOfEarlierStepsAndStaleEntries(t *testing.T) {
	r := Result{Check: "c", Verdict: Fail, Detail: "missing: no such key: x", Steps: []Step{
		{Text: "create: web", Verb: "create", Object: "web", Verdict: Pass}, {Text: "expect: self.x", Verb: "expect", Verdict: Fail},
	}}
	objects := []string{"Deployment/web-x7k2p", "Pod/web-x7k2p-5d9c-bcdfg"}
	assert.Equal(t, Cause{Check: "c", Step: "expect: self.x", Kind: "Deployment", Fault: "missing"}, r.earlierCause(objects))
	r.Steps = r.Steps[1:]
	assert.Empty(t, r.earlierCause(objects).Kind, "either object may be self")
	assert.Equal(t, "Pod", r.earlierCause(objects[1:]).Kind)
}

func TestOnlyAnEarlierCaseIsReadFromItsIDAndTexts(t *testing.T) {
	step := Step{Verb: "create", Text: "create: restless-pod", Says: "It took 1m2.5s, and then 20.4 s."}
	earlier := Case{ID: "apiserver=on,kubelet=off@1.33", Phases: []Phase{{Results: []Result{{Steps: []Step{step}}}}}}
	current := Case{ID: earlier.ID, Sequences: map[matrix.Component]string{"kubelet": "as stored"}, Phases: []Phase{{Results: []Result{{Steps: []Step{step}}}}}}
	earlier.migrate(false)
	current.migrate(false)
	assert.Equal(t, map[matrix.Component]string{"kubelet": "as stored"}, current.Sequences)
	assert.Equal(t, step, current.Phases[0].Results[0].Steps[0])

	step.Restless, step.Durations = true, []Duration{{"1m2.5s", 62.5}, {"20.4 s", 20.4}}
	assert.Equal(t, map[matrix.Component]string{"apiserver": "on", "kubelet": "off@1.33"}, earlier.Sequences)
	assert.Equal(t, step, earlier.Phases[0].Results[0].Steps[0])
}
