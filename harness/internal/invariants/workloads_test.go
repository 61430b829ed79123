package invariants

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

const slowProbe = "{periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3}"

// flipped tells of a pod p that runs with more in its spec, and of what happens after a flip.
func flipped(spec string, after func(*recording)) func(*recording) {
	return func(s *recording) { s.pod("p", spec); s.flip(); after(s) }
}

func TestWorkloadsUndisturbed(t *testing.T) {
	const restarted = `fail Pod/p: container main of Pod/p was restarted \(p-1 became p-2\), though no step touched it`
	const live, probed = "containers: [{name: main, livenessProbe: " + slowProbe + "}]", "containers: [{name: main, readinessProbe: " + slowProbe + "}]"
	stepThenRestart := func(verb scenarios.Verb, detail string) func(*recording) {
		return flipped("", func(s *recording) { s.step(verb, "p", detail); s.at(1, func() { s.restart("p") }) })
	}
	killedByProbe := func(well time.Duration) func(*recording) {
		return func(s *recording) {
			s.pod("p", live)
			s.event("p", "Unhealthy", "Liveness probe failed: connection refused")
			s.Now = s.Now.Add(well)
			s.flip()
			s.at(5, func() { s.event("p", "Killing", "failed liveness probe"); s.restart("p") })
		}
	}
	web := func(status string, before func(*recording)) func(*recording) {
		return func(s *recording) {
			s.add("Deployment/d", "spec: {replicas: 1, paused: true}, status: {"+status+"}")
			s.pod("p/d", "")
			s.Now = s.time(1)
			before(s)
		}
	}
	const steady, midway = "replicas: 1, updatedReplicas: 1, availableReplicas: 1", "replicas: 2, updatedReplicas: 1"
	patch := func(text string) func(*recording) { return func(s *recording) { s.step(scenarios.Patch, "d", text) } }
	const replaced = "fail Pod/p: .*its pod was deleted or replaced, though no step touched it: deleted by its-user"
	judgeCases(t, scenarios.WorkloadsUndisturbed, []testCase{
		{"it runs on", flipped("", nothing), "pass"},
		{"a restart", flipped("", func(s *recording) { s.restart("p") }), restarted},
		{"each pod has a result of its own", func(s *recording) { s.pod("p", ""); s.pod("q", ""); s.flip(); s.restart("p"); s.restart("q") }, restarted + "\nfail Pod/q: "},
		{"a late restart, in the kubelet's words", flipped(live, func(s *recording) {
			s.at(30, func() { s.event("p", "Killing", "failed liveness probe") })
			s.at(60, func() { s.restart("p") })
		}), restarted + ": failed liveness probe"},
		{"a probe that was failing when the flip came", killedByProbe(0), "skip Pod/p: container main of Pod/p ends by itself"},
		{"one that had recovered", killedByProbe(100 * time.Second), restarted + ": failed liveness probe"},
		{"an eviction", flipped("", func(s *recording) { s.set("p", "status: {phase: Failed, reason: Evicted, message: m}") }), `fail Pod/p: .*its pod failed \(Evicted m\)`},
		{"a stop that the status never explains", flipped("", func(s *recording) { s.stop("p") }), "fail Pod/p: container main of Pod/p was stopped, though"},
		{"restless by design", flipped("", func(s *recording) { s.objects["p"].Root.Restless = true; s.restart("p") }), ""},

		{"a kill excuses", stepThenRestart(scenarios.Kill, "main"), ""},
		{"so does a command", stepThenRestart(scenarios.Exec, "main"), ""},
		{"and a new image", stepThenRestart(scenarios.Patch, "spec: {containers: [{name: main, image: other}]}"), ""},
		{"not the kill of another container", stepThenRestart(scenarios.Kill, "side"), restarted},
		{"nor a label", stepThenRestart(scenarios.Patch, "metadata: {labels: {a: b}}"), restarted},
		{"nor a command that only reads", flipped("", func(s *recording) { s.step(scenarios.Exec, "p", "main").ReadOnly = true; s.restart("p") }), restarted},
		{"nor a step that comes after the stop", flipped("", func(s *recording) { s.restart("p"); s.step(scenarios.Exec, "p", "main") }), restarted},
		{"nor one while the kubelet is stopping it", flipped("", func(s *recording) {
			s.event("p", "Killing", "")
			s.at(1, func() { s.step(scenarios.Kill, "p", "main"); s.restart("p") })
		}), restarted},

		{"a pod is replaced", deleted("p", web(steady, nothing), nothing), replaced},
		{"after its owner was scaled up", deleted("p", web(steady, nothing), patch("spec: {replicas: 2}")), replaced},
		{"after a rollout that had ended", deleted("p", web(steady, patch("spec: {template: {}}")), nothing), replaced},
		{"in a rollout that no step began", deleted("p", web(midway, nothing), nothing), replaced},
		{"in one that a step began before the flip", deleted("p", web(midway, patch("spec: {template: {}}")), nothing), ""},
		{"after its owner was scaled down", deleted("p", web(steady, nothing), patch("spec: {replicas: 0}")), ""},

		{"it finishes its work", flipped(batch, func(s *recording) { s.exit("p", 0) }), ""},
		{"and is removed", flipped(batch, func(s *recording) { s.exit("p", 0); s.remove("p") }), ""},
		{"with a sidecar that is then stopped", func(s *recording) {
			s.pod("p", batch+", initContainers: [{name: side, restartPolicy: Always}]")
			s.start("p", "side", "s-1")
			s.flip()
			s.exit("p", 0)
		}, ""},
		{"its deadline passes", flipped("activeDeadlineSeconds: 1", func(s *recording) { s.exit("p", 137); s.set("p", "status: {reason: DeadlineExceeded}") }), ""},
		{"the idle workload never finishes", flipped("restartPolicy: Never", func(s *recording) { s.exit("p", 0) }), `fail Pod/p: .*was stopped \(exit code 0\)`},
		{"work that is killed", flipped(batch, func(s *recording) { s.exit("p", 137) }), "fail Pod/p: "},
		{"work that the kubelet stops, and that exits 0", flipped(batch, func(s *recording) { s.event("p", "Killing", ""); s.exit("p", 0) }), "fail Pod/p: "},
		{"work that fails by itself", flipped(batch, func(s *recording) { s.exit("p", 1) }), "skip Pod/p: .*ends by itself"},
		{"a crash loop from before any flip", func(s *recording) { s.pod("p", ""); s.restart("p"); s.flip(); s.stop("p") }, "skip Pod/p: .*ends by itself"},

		{"unready for a moment", flipped(probed, func(s *recording) { s.set("p", unready); s.at(40, func() { s.set("p", running) }) }), "pass"},
		{"unready for good", flipped(probed, func(s *recording) { s.at(30, func() { s.set("p", unready); s.event("p", "Unhealthy", "timed out") }) }),
			"fail Pod/p: Pod/p was Ready before the flip, and is not 59 s after it: Unhealthy: timed out"},
		{"by a step's command", flipped(probed, func(s *recording) { s.step(scenarios.Exec, "p", "main"); s.at(30, func() { s.set("p", unready) }) }), "pass"},
		{"probes that take too long", flipped("containers: [{name: main, livenessProbe: {periodSeconds: 600, failureThreshold: 1}}]", nothing), "skip Pod/p: .*may take 603 s"},

		{"unschedulable", func(s *recording) {
			s.add("Pod/p", `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]}`)
		}, "skip Pod/p: Pod/p never started: Unschedulable: no room"},
		{"a missing volume", func(s *recording) {
			s.add("Pod/p", "spec: {nodeName: node}")
			s.event("p", "FailedMount", "not found")
			s.flip()
		}, "skip Pod/p: .*FailedMount: not found"},
		{"a pod that is not meant to run", func(s *recording) { s.add("Pod/p", "spec: {schedulingGates: [{name: g}]}") }, ""},
	})
}

func TestCrowded(t *testing.T) {
	for message, want := range map[string]bool{"1 Insufficient memory": true, "1 node(s) didn't match Pod's node affinity": false} {
		s := newRecording(t)
		s.add("Pod/p", `status: {conditions: [{type: PodScheduled, status: "False", message: "`+message+`"}]}`)
		assert.Equal(t, want, Crowded(s.settle()), message)
	}
}

func TestWorkloadsRestart(t *testing.T) {
	tried := func(started bool, status string, before func(*recording)) func(*recording) {
		return flipped("initContainers: [{name: init}]", func(s *recording) {
			before(s)
			pod := s.objects["p"]
			s.set("p", "status: {conditions: [], "+status+"}")
			s.Restarts = []record.Restart{{Pod: pod, Tried: pod, After: s.objects["p"], Started: started, Waited: 30 * time.Second, Events: s.Events}}
			s.set("p", running)
		})
	}
	const waiting = "containerStatuses: [{name: main, state: {waiting: {reason: "
	judgeCases(t, scenarios.WorkloadsRestart, []testCase{
		{"it starts", tried(true, "", nothing), "pass"},
		{"no sandbox", tried(false, "", func(s *recording) { s.event("p", "FailedCreatePodSandBox", "no") }),
			"fail Pod/p: Pod/p ran before the flip, but does not start again in the 30 s after its sandbox is killed: FailedCreatePodSandBox: no"},
		{"no container", tried(false, waiting+"CreateContainerError, message: no-can-do}}}]", nothing), "fail Pod/p: .*container main: CreateContainerError: no-can-do"},
		{"it starts and crashes", tried(false, waiting+"CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}}]", nothing), "fail Pod/p: "},
		{"it backs off from earlier kills", tried(false, waiting+"CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137}}}]", nothing), "skip Pod/p: "},
		{"a slow init container", tried(false, "initContainerStatuses: [{name: init, state: {running: {}}}]", nothing), "skip Pod/p: .*an init container"},
	})
}
