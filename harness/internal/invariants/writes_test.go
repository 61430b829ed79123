package invariants

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/scenarios"
)

const status = "kubelet patch pods/status p"

// rewrite has the kubelet write a pod's status at a period; with changing, to a new value each time.
func (s *recording) rewrite(period, until float64, changing bool) {
	s.pod("p", "")
	s.every(period, until, func() {
		if s.write(status); changing {
			s.set("p", fmt.Sprintf("status: {message: m%d}", s.revision))
		}
	})
}

// complete has a Job finish a pod every five seconds.
func (s *recording) complete(pods int) {
	s.add("Job/j", fmt.Sprintf("spec: {completions: %d, suspend: true}", pods))
	for i := range pods {
		s.at(float64(5*i), func() {
			s.write("controllerManager create pods")
			s.write("controllerManager update jobs/status j")
			s.set("j", fmt.Sprintf("status: {succeeded: %d}", i))
		})
	}
}

func TestWritesSettle(t *testing.T) {
	judgeCases(t, scenarios.WritesSettle, []testCase{
		{"nothing at all", func(*recording) {}, ""},
		{"a pod that starts", func(s *recording) { s.rewrite(1, 2, true) }, "pass"},
		{"slow changes that end", func(s *recording) { s.rewrite(5, 30, true) }, "pass"},
		{"a burst that changes nothing", func(s *recording) { s.rewrite(1, 3, false) }, "pass"},
		{"slow writes whose changes a watch brings late", func(s *recording) {
			s.pod("p", "")
			for _, second := range []float64{2, 10, 18} {
				s.at(second, func() { s.write(status) })
			}
			s.StepsEnded = s.time(20)
			s.at(19, func() { s.set("p", "status: {message: a}"); s.set("p", "status: {message: b}") })
		}, "pass"},
		{"lost races", func(s *recording) { s.pod("p", ""); s.refuse(status, 409, "", 2, 10, 18) }, "pass"},
		{"restless by design", func(s *recording) { s.rewrite(1, 900, false); s.objects["p"].Root.Restless = true }, "pass"},
		{"work that makes progress", func(s *recording) { s.complete(40) }, "pass"},
		{"retries that the check's own quota refuses", func(s *recording) {
			s.add("ConfigMap/c", "")
			s.every(5, 900, func() { s.write("controllerManager create pods", 403, "exceeded quota: q") })
		}, "pass"},
		{"a loop that changes nothing", func(s *recording) { s.rewrite(10, 900, false) }, `fail Pod/p: kubelet keeps writing pods/status of p: 3 requests in 20 s, one every 10.0 s`},
		{"a loop that changes something", func(s *recording) { s.rewrite(10, 900, true) }, `fail Pod/p: kubelet keeps writing pods/status of p: 4 requests in 30 s`},
		{"a loop beside progress", func(s *recording) { s.rewrite(10, 900, true); s.complete(20) }, `fail Pod/p: kubelet keeps writing`},
		{"a loop during a hold, on an object that a step then deletes", func(s *recording) {
			s.rewrite(10, 40, false)
			s.StepsEnded = s.time(45)
			s.at(45, func() { s.step(scenarios.Delete, "p", ""); s.remove("p") })
		}, `fail Pod/p: kubelet keeps writing pods/status of p: 4 requests`},
		{"endless creating", func(s *recording) {
			s.add("ConfigMap/c", "")
			s.every(5, 900, func() { s.write("controllerManager create replicasets") })
		}, `fail replicasets: controllerManager keeps creating replicasets \(the last: a generated name\): 8 requests in 35 s`},
		{"too many objects", func(s *recording) {
			s.add("Deployment/d", "")
			s.write("controllerManager create replicasets d-1")
			s.Overflow = 201
		}, `fail Deployment/d: controllerManager keeps creating replicasets .*holds 201 objects, over the limit of 200`},
		{"giving up on writes that never repeat", func(s *recording) {
			s.pod("p", "")
			s.every(5, 900, func() { s.write(fmt.Sprint("kubelet patch pods other-", s.Now.Unix())) })
		}, `error : the components' writes got nowhere for 90 s`},
		{"giving up on progress without end", func(s *recording) { s.complete(130) }, `error : gave up waiting for the components' writes to stop, 600 s`},
	})
}

func TestHowLongAPhaseWaits(t *testing.T) {
	for want, build := range map[time.Duration]func(*recording){
		3 * time.Second:  func(s *recording) { s.add("Pod/p", "spec: {schedulingGates: [{name: g}]}") },
		12 * time.Second: func(s *recording) { s.add("Node/node", "") },
		13 * time.Second: func(s *recording) {
			s.add("ConfigMap/c", "")
			s.at(1, func() { s.write("controllerManager patch configmaps c") })
		},
		30 * time.Second: func(s *recording) { s.rewrite(10, 900, false) },
		34 * time.Second: func(s *recording) { s.pod("p", "containers: [{name: main, livenessProbe: "+slowProbe+"}]"); s.flip() },
	} {
		s := newRecording(t)
		build(s)
		assert.Equal(t, want, s.settle().Now.Sub(s.Resumed))
	}
}

func TestIdleWritesLeaveOutTheWork(t *testing.T) {
	working, looping := newRecording(t), newRecording(t)
	working.complete(4)
	looping.rewrite(10, 900, false)
	writes, rest := Idle(working.settle())
	assert.Equal(t, "0 10s", fmt.Sprint(writes, rest))
	writes, rest = Idle(looping.settle())
	assert.Equal(t, "3 28s", fmt.Sprint(writes, rest))
}

// refuse has a request refused at these times.
func (s *recording) refuse(request string, code int, words string, times ...float64) {
	for _, second := range times {
		s.at(second, func() { s.write(request, code, words) })
	}
}

func TestWritesAccepted(t *testing.T) {
	const create, invalid = "controllerManager create pods", `Pod "r-x7k2p" is invalid: env`
	backoff := []float64{0, 1, 3, 7, 15, 31, 63}
	owner := func(s *recording) { s.add("ReplicaSet/r", "spec: {replicas: 1}") }
	judgeCases(t, scenarios.WritesAccepted, []testCase{
		{"accepted writes", func(s *recording) { s.rewrite(1, 2, true) }, "pass"},
		{"a refusal that a retry overcomes", func(s *recording) {
			s.pod("p", "")
			s.refuse(status, 403, "no", 0, 5, 11)
			s.at(25, func() { s.write(status) })
		}, "pass"},
		{"lost races", func(s *recording) {
			s.pod("p", "")
			s.refuse(status, 409, "the object has been modified", 0)
			s.refuse(status, 422, "metadata.uid: Invalid value", 1)
			s.refuse(status, 500, "etcdserver: request timed out", 2)
		}, "pass"},
		{"a write to an object that then goes", func(s *recording) { s.pod("p", ""); s.refuse(status, 422, "no", 0); s.at(1, func() { s.remove("p") }) }, "pass"},
		{"a write that is overtaken", func(s *recording) {
			s.pod("p", "")
			s.refuse(status, 422, "no", 0)
			s.at(1, func() { s.set("p", "status: {message: m}") })
		}, "pass"},
		{"a step that takes the work away", func(s *recording) {
			owner(s)
			s.refuse(create, 422, invalid, 0, 1)
			s.at(2, func() { s.step(scenarios.Patch, "r", "spec: {replicas: 0}") })
		}, "pass"},
		{"a create that succeeds under a generated name", func(s *recording) {
			owner(s)
			s.refuse(create, 422, invalid, 0, 11)
			s.at(12, func() { s.write(create); s.pod("r-abcde/r", "") })
		}, "pass"},
		{"refusals from before the flip", func(s *recording) { s.pod("p", ""); s.write(status, 422, "no"); s.Flipped = s.time(1) }, ""},
		{"creates with a growing back-off", func(s *recording) { owner(s); s.refuse(create, 422, invalid, backoff...) },
			`fail ReplicaSet/r: controllerManager's create of pods for ReplicaSet/r stays refused \(5 attempts in 30 s\): Pod "r-x7k2p" is invalid`},
		{"beside another owner's that work", func(s *recording) {
			owner(s)
			s.add("ReplicaSet/other", "")
			s.refuse(create, 422, invalid, backoff...)
			s.at(16, func() { s.write(create); s.pod("other-abcde/other", "") })
		}, `fail ReplicaSet/r: `},
		{"one retry a minute", func(s *recording) { s.pod("p", ""); s.refuse(status, 500, "nil map", 0, 60) }, `fail Pod/p: kubelet's write of pods/status .*2 attempts in 72 s\): nil map`},
		{"no retry at all", func(s *recording) { s.pod("p", ""); s.refuse(status, 422, "no", 0) }, `fail Pod/p: .*1 attempt in 70 s`},
		{"during a hold, on an object that a step then deletes", func(s *recording) {
			s.pod("p", "")
			s.refuse(status, 422, "no", 0, 20)
			s.StepsEnded = s.time(25)
			s.at(25, func() { s.step(scenarios.Delete, "p", ""); s.remove("p") })
		}, `fail Pod/p: `},
		{"the check's own quota", func(s *recording) {
			owner(s)
			s.refuse(create, 403, `pods "r-" is forbidden: exceeded quota`, backoff...)
		}, `skip ReplicaSet/r: .*exceeded quota`},
		{"a missing account, on a release that logs no words", func(s *recording) {
			owner(s)
			s.refuse(create, 403, "", backoff...)
			s.event("r", "FailedCreate", `serviceaccount "x" not found`)
		}, `skip pods: .*serviceaccount "x" not found`},
	})
}
