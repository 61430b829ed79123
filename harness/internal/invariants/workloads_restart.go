package invariants

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

func workloadsRestart(v *view, f *Finding) {
	for _, r := range v.Restarts {
		if r.Started {
			f.Judged = true
			continue
		}
		tried := ""
		if r.Tried.Lineage[0] != r.Pod.Lineage[0] {
			tried = " (tried on its equal, " + r.Tried.String() + ")"
		}
		words, _ := (&record.Phase{Objects: record.Snapshot{r.After}, Events: r.Events}).Obstacle(r.After.Lineage[0])
		b := about(r.Pod, v.kubeletOf(r.Pod.Pod), "does not start again").quoting(words)
		lacksDeletedObject := v.EverActed(func(a record.Action) bool {
			return a.Verb == scenarios.Delete && a.Ref.Resource != kube.Pods && strings.Contains(words, `"`+a.Ref.Name+`" not found`)
		})
		if lacksDeletedObject || stillStarting(r.After.Pod) {
			f.add(b.unjudged(), "%s had not started again %s after its sandbox was killed%s: %s", r.Pod, seconds(r.Waited), tried, cmp.Or(words, "an init container is at work"))
			continue
		}
		f.add(b, "%s ran before the flip, but does not start again in the %s after its sandbox is killed%s%s", r.Pod, seconds(r.Waited), tried, colon(words))
	}
}

// stillStarting reports whether a pod only needs more time: for an init container, or for the back-off that earlier restarts have earned.
func stillStarting(pod *v1.Pod) bool {
	return slices.ContainsFunc(statusesOf(pod), func(c v1.ContainerStatus) bool {
		initialising := c.State.Running != nil && !sidecar(pod, c.Name) &&
			slices.ContainsFunc(pod.Spec.InitContainers, func(init v1.Container) bool { return init.Name == c.Name })
		// The kill ends a container with 137. Any other code is from an attempt after it.
		last := c.LastTerminationState.Terminated
		return initialising || c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff" && last != nil && last.ExitCode == 137 && last.Reason != "OOMKilled"
	})
}
