package invariants

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

func TestRuntimeAgrees(t *testing.T) {
	// The runtime has container p-1 of a pod whose container has this status.
	pod := func(status string, details clusters.ContainerDetails, then func(*recording)) func(*recording) {
		return func(s *recording) {
			s.pod("p", "")
			s.set("p", "status: {containerStatuses: [{name: main, "+status+"}]}")
			s.Details = map[string]record.Details{"p-1": {ContainerDetails: details, Since: s.Now}}
			s.every(1, 600, func() { s.Inspected = s.Now })
			then(s)
		}
	}
	const runs = `containerID: "containerd://p-1", state: {running: {}}`
	const limits = runs + ", resources: {limits: {memory: 1Ki, cpu: 500m}}"
	var plain clusters.ContainerDetails
	limited := func(memory, quota int64) clusters.ContainerDetails {
		return clusters.ContainerDetails{Limits: &clusters.Limits{MemoryBytes: memory, CPUQuota: quota, CPUPeriod: 100_000}}
	}
	judgeCases(t, scenarios.RuntimeAgrees, []testCase{
		{"they agree", pod(limits, limited(1024, 50_000), nothing), "pass"},
		{"the kubelet sets no quota", pod(limits, limited(1024, 0), nothing), "pass"},
		{"another memory limit", pod(limits, limited(2048, 50_000), nothing), "fail Pod/p: Pod/p disagrees with the runtime on a memory limit, and has for 100 s: main is limited to 2Ki, not 1Ki"},
		{"another CPU limit", pod(limits, limited(1024, 70_000), nothing), "fail Pod/p: .*main is limited to 700m, not 500m"},
		{"the status has no limits, and the spec others", pod(runs, limited(2048, 0), func(s *recording) {
			s.set("p", "spec: {containers: [{name: main, resources: {limits: {memory: 1Ki}}}]}")
		}),
			"fail Pod/p: .*not 1Ki"},
		{"which a step has changed", pod(runs, limited(2048, 0), func(s *recording) {
			s.step(scenarios.Patch, "p", "spec: {containers: [{name: main, resources: {limits: {memory: 1Ki}}}]}")
		}), "pass"},
		{"another id", pod(`containerID: "containerd://p-0", state: {running: {}}`, plain, nothing), "fail Pod/p: .*main is p-1, not p-0"},
		{"another restart count", pod(runs, clusters.ContainerDetails{Attempt: 2}, nothing), "fail Pod/p: .*main has been restarted 2 times, not 0"},
		{"the status catches up", pod(runs, clusters.ContainerDetails{Attempt: 2}, func(s *recording) {
			s.at(80, func() { s.set("p", "status: {containerStatuses: [{name: main, restartCount: 2, "+runs+"}]}") })
		}), "pass"},
		{"the status says that it waits", pod("state: {waiting: {}}", plain, nothing), "fail Pod/p: .*main runs, though the status denies it"},
		{"which the kubelet may not correct", pod("state: {waiting: {}}", plain, func(s *recording) { s.write("kubelet patch pods/status p", 422, "invalid") }), "pass"},
		{"it has stopped", pod(runs, plain, func(s *recording) { s.stop("p") }), "fail Pod/p: .*main does not run, though"},
		{"its pod is gone", pod(runs, plain, func(s *recording) { s.remove("p"); s.start("p", "main", "p-1") }), "fail Pod/p: .*main runs, though the pod is gone"},
	})
}

func TestReadsAnswered(t *testing.T) {
	refused := func(group string, seconds ...float64) func(*recording) {
		return func(s *recording) {
			s.Check = ""
			read := clusters.RefusedRead{Component: matrix.ControllerManager, Verb: "list", Group: group, Version: "v1", Resource: "things", Code: 404, Message: "not found", First: s.Now, Last: s.Now}
			for _, second := range seconds {
				s.at(second, func() {
					read.Attempts, read.LongestPause, read.Last = read.Attempts+1, max(read.LongestPause, s.Now.Sub(read.Last)), s.Now
					s.RefusedReads = []clusters.RefusedRead{read}
				})
			}
		}
	}
	judgeCases(t, scenarios.ReadsAnswered, []testCase{
		{"it keeps asking", refused("apps", 0, 1, 4, 10, 22, 47), `fail controllerManager: controllerManager's list of things.apps \(v1\) stays refused \(6 attempts in 47 s\): 404: not found`},
		{"it stops asking", refused("apps", 0, 1, 4, 10, 22), "pass"},
		{"it is answered after all", func(s *recording) { refused("apps", 0, 1, 4, 10, 22)(s); s.at(45, func() { s.RefusedReads = nil }) }, "pass"},
		{"the kind is a scenario's own", refused("example.com", 0, 1, 4, 10, 22, 47), "pass"},
	})
}

func TestEvictionsAndMirrors(t *testing.T) {
	// The node was tainted 100 s before the flip.
	tainted := func(node, tolerations string, evictedAt float64) func(*recording) {
		return func(s *recording) {
			s.pod("p", "tolerations: "+tolerations)
			s.flip()
			s.Last, s.Taints = true, []record.Taint{{Taint: v1.Taint{Key: "k", Effect: v1.TaintEffectNoExecute}, Node: node, Since: s.Now.Add(-100 * time.Second)}}
			s.StepsEnded = s.time(60)
			s.at(evictedAt, func() { s.remove("p") })
		}
	}
	const twoMinutes, late = "[{key: k, operator: Exists, tolerationSeconds: 120}]", "fail Pod/p: Pod/p stays on a tainted node for longer than it tolerates"
	mirrored := func(service, labels string, addresses ...string) func(*recording) {
		return func(s *recording) {
			s.add("Service/service", service)
			s.add("Endpoints/db", "metadata: {labels: {"+labels+"}}, subsets: [{addresses: [{ip: 192.0.2.1}]}]")
			s.set("service", "metadata: {name: db}")
			for _, address := range addresses {
				s.add("EndpointSlice/"+address+"/db", `metadata: {labels: {kubernetes.io/service-name: db, endpointslice.kubernetes.io/managed-by: endpointslicemirroring-controller.k8s.io}},
					endpoints: [{addresses: [`+address+`]}]`)
			}
		}
	}
	judgeCases(t, scenarios.WorkFinishes, []testCase{
		{"it is evicted on time", tainted("node", twoMinutes, 22), "pass"},
		{"late, while the steps still run", tainted("node", twoMinutes, 55), late + ": 35 s after"},
		{"never", tainted("node", twoMinutes, 1000), late},
		{"it tolerates the taint for good", tainted("node", "[{operator: Exists}]", 1000), "pass"},
		{"it tolerates only another", tainted("node", "[{key: other, operator: Exists}]", 1000), late},
		{"another node is tainted", tainted("other", twoMinutes, 1000), "pass"},

		{"Endpoints are mirrored", mirrored("spec: {}", "", "192.0.2.1"), "pass"},
		{"they are not", mirrored("spec: {}", ""), "fail Endpoints/db: Endpoints/db has an address that no EndpointSlice mirrors"},
		{"an old address stays", mirrored("spec: {}", "", "192.0.2.1", "192.0.2.9"), `fail Endpoints/db: .*still has \(192.0.2.9\)`},
		{"they ask not to be", mirrored("spec: {}", `endpointslice.kubernetes.io/skip-mirror: "true"`), "pass"},
		{"their Service has a selector", mirrored("spec: {type: ExternalName, selector: {a: b}}", ""), "pass"},
	})
}

func TestFaultCounters(t *testing.T) {
	counted := func(before, now float64, restarted ...matrix.Component) func(*recording) {
		return func(s *recording) {
			s.Detections = []record.Detection{{Server: matrix.APIServer, Metric: "mismatch_total", Count: before}}
			s.flip()
			s.Cluster, s.Restarted, s.Detections = &record.Cluster{}, restarted, []record.Detection{{Server: matrix.APIServer, Metric: "mismatch_total", Count: now}}
		}
	}
	afterOurs := func(excused, now float64) func(*recording) {
		return func(s *recording) {
			counted(1, now)(s)
			s.ExcusedDetections = []record.Detection{{Server: matrix.APIServer, Metric: "mismatch_total", Count: excused}}
		}
	}
	const fault = "fail apiserver: apiserver counts a fault of its own in mismatch_total"
	judgeCases(t, scenarios.NoPanics, []testCase{
		{"it rises", counted(1, 2), fault},
		{"it stays from an earlier phase", counted(1, 1), "pass"},
		{"our own dry runs raise it", afterOurs(3, 3), "pass"},
		{"it rises further", afterOurs(3, 4), fault},
		{"a new process reaches the same count", counted(1, 1, matrix.APIServer), fault},
	})
}
