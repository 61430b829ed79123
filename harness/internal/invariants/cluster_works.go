package invariants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

func clusterWorks(v *view, f *Finding) {
	if v.Cluster == nil || v.Cluster.Canary == nil {
		return
	}
	canary := v.Cluster.Canary
	if f.Judged = canary.Removed; f.Judged {
		return
	}
	component, cause, words := stuckAt(canary)
	b := Breach{Verdict: report.Fail, Object: "Deployment/canary", Component: component, Cause: cause}
	if b.Kind, b.Words = "Deployment", words; words == "" {
		b.LastWarning = v.complaint(component)
	}
	if kube.ByPolicy(words) || v.nodesAreFull(words) {
		f.add(b.unjudged(), "a plain new Deployment %s, for what the scenario has made: %s", cause, words)
		return
	}
	f.add(b, "after %s, a plain new Deployment %s (%s)%s", seconds(canary.Waited), cause, component, colon(b.Words+b.LastWarning))
}

// nodesAreFull reports whether the scheduler found no place for a pod that requests nothing, on nodes that do take pods.
func (v *view) nodesAreFull(schedulerSays string) bool {
	return strings.Contains(schedulerSays, "Too many pods") && !slices.ContainsFunc(v.Objects, func(o record.Object) bool {
		return is(o, "Node") && cmp.Or(o.Text("status", "allocatable", "pods"), "0") == "0"
	})
}

// stuckAt says how far a canary came, which component was next, and what it said.
func stuckAt(canary *record.Canary) (component matrix.Component, cause, words string) {
	if canary.Refusal != "" {
		return matrix.APIServer, "is refused", canary.Refusal
	}
	v := newView(canary.Record)
	for _, refused := range v.standingRefusals() {
		words = v.answer(refused.last())
	}
	i := slices.IndexFunc(v.Objects, func(o record.Object) bool { return o.Pod != nil && o.Leaving() == canary.Ready })
	if i < 0 {
		return matrix.ControllerManager, "gets no pod", words
	}
	pod := v.Objects[i]
	why, _ := v.Obstacle(pod.Lineage[0])
	switch words = cmp.Or(words, why); {
	case canary.Ready:
		return v.kubeletOf(pod.Pod), "gets a pod that cannot be deleted", words
	case pod.Pod.Spec.NodeName == "":
		return matrix.Scheduler, "gets a pod that is not scheduled", words
	}
	return v.kubeletOf(pod.Pod), "gets a pod that does not become Ready", words
}
