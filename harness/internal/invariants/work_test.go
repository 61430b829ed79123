package invariants

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// given tells of objects that stay as they are: pairs of an id and its content.
func given(pairs ...string) func(*recording) {
	return func(s *recording) {
		for i := 0; i < len(pairs); i += 2 {
			s.add(pairs[i], pairs[i+1])
		}
	}
}

func TestWorkFinishes(t *testing.T) {
	const behind, job = "metadata: {generation: 2}, status: {observedGeneration: 1}", "spec: {completions: 1, parallelism: 1, backoffLimit: 1}"
	const gone, succeeded, failed = `metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"`, "status: {phase: Succeeded}", "status: {phase: Failed}"
	const placed, unplaced = "spec: {nodeName: node}", "spec: {schedulerName: default-scheduler}"
	const ended = "containerStatuses: [{name: main, state: {terminated: {exitCode: 0}}}]"
	service := func(ready string) []string {
		return []string{
			"Service/s", "spec: {selector: {a: b}}", "Pod/p", "metadata: {labels: {a: b}}, " + running,
			"EndpointSlice/e/s", "endpoints: [{targetRef: {uid: p}, conditions: {ready: " + ready + "}}]",
		}
	}
	besideSidecar := func(started, status string) func(*recording) {
		return func(s *recording) {
			s.add("Pod/p", "spec: {nodeName: node, restartPolicy: Always, containers: [{name: main}], initContainers: [{name: side, restartPolicy: Always}]}")
			s.set("p", "status: {initContainerStatuses: [{name: side, started: "+started+"}], "+status+"}")
			s.start("p", "side", "s-1")
		}
	}
	judgeCases(t, scenarios.WorkFinishes, []testCase{
		{"an owner that catches up in time", func(s *recording) {
			s.add("ReplicaSet/r", behind)
			s.at(50, func() { s.set("r", "status: {observedGeneration: 2}") })
		}, "pass"},
		{"one that does not", given("DaemonSet/d", behind), `fail DaemonSet/d: DaemonSet/d has not caught up with its generation \(1 of 2\), and controllerManager has done nothing about it for 60 s`},
		{"one that a refusal blocks", func(s *recording) {
			s.add("ReplicaSet/r", behind)
			s.write("controllerManager create pods", 403, `pods "r-" is forbidden: exceeded quota`)
		}, "pass"},
		{"one that a loop keeps behind", func(s *recording) {
			s.add("Deployment/d", behind)
			s.every(1, 900, func() { s.write("controllerManager update deployments/status d") })
		}, "pass"},
		{"a kind that no controller owns", given("Widget/w", behind), ""},
		{"missing pods", given("ReplicaSet/r", "spec: {replicas: 2}"), `fail ReplicaSet/r: .*pods that it asks for \(0 of 2\)`},
		{"a StatefulSet that waits for its first pod", func(s *recording) {
			s.add("StatefulSet/s", "spec: {replicas: 2}")
			s.pod("p/s", "readinessGates: [{conditionType: a}]")
			s.set("p", unready)
		}, "pass"},
		{"and one that need not", func(s *recording) { s.add("StatefulSet/s", "spec: {replicas: 2}"); s.pod("p/s", "") }, "fail StatefulSet/s: "},
		{"a rollout that has stopped", given("Deployment/d", "spec: {replicas: 2}, status: {updatedReplicas: 1}"), `fail Deployment/d: .*\(1 of 2 pods are up to date\)`},
		{"or is paused", given("Deployment/d", "spec: {replicas: 2, paused: true}"), "pass"},
		{"or partitioned", given("StatefulSet/s", "spec: {replicas: 1, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}, status: {replicas: 1}"), "pass"},

		{"a Job whose pod has succeeded", given("Job/j", job, "Pod/p/j", succeeded), `fail Job/j: Job/j has not ended, though its pods have \(1 succeeded, 0 failed\)`},
		{"whose pods have failed too often", given("Job/j", job, "Pod/p/j", failed, "Pod/q/j", failed), "fail Job/j: Job/j has not ended"},
		{"that never begins", given("Job/j", job), "fail Job/j: Job/j starts no pod"},
		{"that backs off", given("Job/j", job, "Pod/p/j", failed), "pass"},
		{"that is at work", func(s *recording) { s.add("Job/j", job); s.pod("p/j", batch) }, "pass"},
		{"that another controller manages", given("Job/j", "spec: {parallelism: 1, managedBy: other}"), "pass"},
		{"past its time to live", given("Job/j", `spec: {ttlSecondsAfterFinished: 5}, status: {completionTime: "2029-12-31T23:59:00Z", conditions: [{type: Complete, status: "True"}]}`), "fail Job/j: .*time to live"},

		{"a deleted pod stays", given("Pod/p", gone+"}, "+placed), "fail Pod/p: Pod/p was deleted, but is still there, and kubelet"},
		{"within its grace period", given("Pod/p", `metadata: {deletionTimestamp: "2030-01-01T01:00:00Z"}, `+placed), "pass"},
		{"for someone's finalizer", given("ConfigMap/c", gone+", finalizers: [example.com/keep]}"), "pass"},
		{"for Kubernetes' own", given("Job/j", "spec: {suspend: true}", "Pod/p/j", gone+", finalizers: [batch.kubernetes.io/job-tracking]}"), `fail Pod/p: .*finalizers \[batch`},
		{"for a dependent that someone keeps", given("ConfigMap/c", gone+", finalizers: [foregroundDeletion]}", "Secret/s/c", gone+", finalizers: [keep]}"), "pass"},
		{"a dependent outlives its owner", func(s *recording) { given("ConfigMap/c", "", "Secret/s/c", "")(s); s.remove("c") }, "fail Secret/s: .*deleted owner ConfigMap/c"},

		{"a namespace", given("Namespace/n", gone+"}"), "fail Namespace/n: "},
		{"in which someone keeps an object", given("Namespace/n", gone+`}, status: {conditions: [{type: NamespaceFinalizersRemaining, status: "True"}]}`), "pass"},

		{"a count that is stale", given("ReplicaSet/r", "status: {readyReplicas: 1}"), `fail ReplicaSet/r: .*miscounts its Ready pods \(1 for 0\)`},
		{"an endpoint that is not ready", given(service("false")...), `fail Service/s: .*no ready endpoint for a Ready pod \(Pod/p\)`},
		{"one that is", given(service("true")...), "pass"},
		{"a Service without a slice", given("Service/s", "spec: {selector: {a: b}}"), "fail Service/s: "},
		{"a claim that does not bind", given("PersistentVolume/v", "", "PersistentVolumeClaim/c", "spec: {volumeName: v}, status: {phase: Pending}", "Service/s", ""), "skip PersistentVolumeClaim/c: .*is not bound"},
		{"a pod that the scheduler ignores", given("Pod/p", unplaced), "fail Pod/p: .*and scheduler has done nothing"},
		{"or calls unschedulable", given("Pod/p", unplaced+`, status: {conditions: [{type: PodScheduled, status: "False"}]}`), "pass"},
		{"a pod that the kubelet ignores", given("Pod/p", placed), "fail Pod/p: .*neither starts nor says why"},
		{"or complains about", func(s *recording) { s.add("Pod/p", placed); s.event("p", "FailedMount", "") }, "pass"},
		{"a pod whose containers have ended", given("Pod/p", "spec: {restartPolicy: Never}, status: {phase: Running, "+ended+"}"), "fail Pod/p: .*though its containers have"},
		{"a container that is not restarted", besideSidecar("true", "phase: Running, "+ended), `fail Pod/p: .*does not restart a container that has ended \(main\)`},
		{"while the kubelet backs off", func(s *recording) { besideSidecar("true", "phase: Running, "+ended)(s); s.event("p", "BackOff", "") }, "pass"},
		{"one that never follows its sidecar", besideSidecar("true", "phase: Pending"), "fail Pod/p: .*neither starts nor says why"},
		{"which is still starting", besideSidecar("false", "phase: Pending"), "pass"},
		{"a pod that is not Ready for no reason", func(s *recording) { s.pod("p", ""); s.set("p", unready) }, "fail Pod/p: .*has no probe"},
		{"work that was refused before the flip", func(s *recording) {
			s.add("ReplicaSet/r", "spec: {replicas: 1}")
			s.write("controllerManager create pods", 403, `pods "r-" is forbidden: exceeded quota`)
			s.flip()
		}, "pass"},
	})
}

func seen(cluster record.Cluster) func(*recording) {
	return func(s *recording) { s.Cluster = &cluster }
}

func TestClusterWorks(t *testing.T) {
	stuck := func(canary record.Canary, build func(*recording)) func(*recording) {
		return func(s *recording) {
			own := newRecording(s.T)
			own.add("Deployment/canary", "")
			build(own)
			own.Objects, canary.Record = own.snapshot(), &own.Phase
			s.Cluster = &record.Cluster{Canary: &canary, Complaints: map[matrix.Component]string{matrix.Scheduler: "failed to list"}}
		}
	}
	const pod = "Pod/p/canary"
	testCases := []testCase{
		{"it comes and goes", stuck(record.Canary{Ready: true, Removed: true}, nothing), "pass"},
		{"refused", stuck(record.Canary{Refusal: "no"}, nothing), `fail is refused \(apiserver\): no`},
		{"no pod", stuck(record.Canary{}, func(s *recording) { s.write("controllerManager create pods", 500, "broken") }), `fail gets no pod \(controllerManager\): broken`},
		{"not scheduled", stuck(record.Canary{}, given(pod, "")), `fail not scheduled \(scheduler\): failed to list`},
		{"not Ready", stuck(record.Canary{}, given(pod, "spec: {nodeName: node}")), `fail does not become Ready \(kubelet\)`},
		{"not removed", stuck(record.Canary{Ready: true}, given(pod, `metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}`)), `fail cannot be deleted \(kubelet\)`},
		{"the scenario's own policy", stuck(record.Canary{Refusal: `admission webhook "w" denied`}, nothing), "skip admission webhook"},
		{"a node that the scenario has filled", stuck(record.Canary{}, given(pod, `status: {conditions: [{type: PodScheduled, status: "False", message: Too many pods}]}`)), "skip Too many pods"},
	}
	for i := range testCases {
		testCases[i].want = strings.Replace(testCases[i].want, " ", " Deployment/canary: .*", 1)
	}
	judgeCases(t, scenarios.ClusterWorks, testCases)
}

func TestComponentsStart(t *testing.T) {
	refuses := func(refusal clusters.StartError) func(*recording) {
		refusal.Component, refusal.Reason = matrix.Kubelet, "why"
		return seen(record.Cluster{Refusal: &refusal})
	}
	judgeCases(t, scenarios.ComponentsStart, []testCase{
		{"all start", seen(record.Cluster{}), "pass"},
		{"one exits", refuses(clusters.StartError{}), "fail kubelet: kubelet exits: why"},
		{"one is never ready", refuses(clusters.StartError{Unready: true}), "fail kubelet: kubelet never becomes ready: why"},
		{"a flag that it lacks is not its fault", refuses(clusters.StartError{UnknownFlag: "x"}), "error kubelet: "},
	})
}

func TestNoPanics(t *testing.T) {
	panics := []record.Panic{{Component: matrix.Kubelet, Text: "nil map", Frame: "k8s.io/x.F"}}
	exit := func(code int) []clusters.Exit {
		return []clusters.Exit{{Component: matrix.Kubelet, Code: code, Reason: "why"}}
	}
	configured := func(code int) func(*recording) {
		return func(s *recording) {
			s.add("Node/node", "spec: {}")
			s.step(scenarios.Patch, "node", "spec: {configSource: {}}")
			s.Cluster = &record.Cluster{Exits: exit(code)}
		}
	}
	judgeCases(t, scenarios.NoPanics, []testCase{
		{"none", seen(record.Cluster{}), "pass"},
		{"one that is recovered", seen(record.Cluster{Panics: panics}), "fail kubelet: kubelet panics: nil map, in k8s.io/x.F"},
		{"one without a stack", seen(record.Cluster{Panics: []record.Panic{{Component: matrix.APIServer, Text: "x"}}}), "fail apiserver: apiserver panics: x"},
		{"its exit is no second result", seen(record.Cluster{Panics: panics, Exits: exit(2)}), "fail kubelet: kubelet panics"},
		{"one that ends the phase", seen(record.Cluster{Panics: panics, Refusal: &clusters.StartError{Component: matrix.Kubelet}}), "fail kubelet: kubelet panics"},
		{"a clean exit that nobody asked for", seen(record.Cluster{Exits: exit(0)}), "fail kubelet: kubelet exits unasked, with code 0: why"},
		{"one that a step asked for", configured(0), "pass"},
		{"but not an unclean one", configured(1), "fail kubelet: "},
	})
}

func TestAPhaseWaitsOutAnObstacleThatPasses(t *testing.T) {
	for message, waits := range map[string]bool{
		"no relationship found between node 'node' and this object": true,
		"failed to sync secret cache":                               true,
		`secret "s" not found`:                                      false,
	} {
		s := newRecording(t)
		s.add("Pod/p", "spec: {nodeName: node}")
		s.event("p", "FailedMount", message)
		began := s.Now
		assert.Equal(t, waits, s.settle().Now.Sub(began) >= softTimeout, message)
	}
}
