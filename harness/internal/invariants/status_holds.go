package invariants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// constant holds, by built-in kind, the status fields that every release keeps once it has set them.
var constant = map[string][]string{
	"Pod":                   {"phase", "qosClass", "startTime"},
	"Node":                  {"capacity", "allocatable", "addresses", "conditions", "nodeInfo", "daemonEndpoints"},
	"Deployment":            {"observedGeneration"},
	"ReplicaSet":            {"observedGeneration"},
	"ReplicationController": {"observedGeneration"},
	"StatefulSet":           {"observedGeneration", "currentRevision", "updateRevision"},
	"DaemonSet":             {"observedGeneration"},
	"PodDisruptionBudget":   {"observedGeneration"},
	"CronJob":               {"lastScheduleTime", "lastSuccessfulTime"},
	"Namespace":             {"phase"},
	"PersistentVolume":      {"phase"},
	"PersistentVolumeClaim": {"phase"},
}

// whileRunning are those that a pod keeps for as long as it runs.
var whileRunning = []string{"podIP", "hostIP", "conditions", "containerStatuses"}

func statusHolds(v *view, f *Finding) {
	for _, uid := range slices.Sorted(maps.Keys(v.copies)) {
		copies := v.copies[uid]
		if !kube.BuiltIn(copies[0].Ref.Resource.Group) || len(constant[copies[0].GetKind()])+len(finals(copies[len(copies)-1])) == 0 && !is(copies[0], "Job") {
			continue
		}
		f.Judged = true
		for i := 1; i < len(copies); i++ {
			before, after := copies[i-1], copies[i]
			for _, r := range regressions(before, after) {
				if !v.statusWasAsked(before, after, r.field) {
					words := cmp.Or(after.Text("status", "message"), after.Text("status", "reason"))
					b := about(after, v.statusWriter(after), r.cause).quoting(words).naming(report.Facts{Fields: []string{"status." + r.field}})
					f.addOnce(b, "%s %s%s%s", after, r.cause, r.detail, colon(words))
				}
			}
		}
	}
	slices.SortStableFunc(f.Breaches, func(a, b Breach) int { return cmp.Compare(a.Object, b.Object) })
}

// regression is something that a newer copy has taken back from a field of the status.
type regression struct{ field, cause, detail string }

func regressions(before, after record.Object) (all []regression) {
	was, now := finals(before), finals(after)
	for _, fact := range slices.SortedFunc(maps.Keys(was), func(a, b final) int { return cmp.Compare(a.name, b.name) }) {
		if was[fact] == now[fact] || fact != finalPhase && after.Leaving() && after.Pod != nil {
			continue
		}
		current := cmp.Or(now[fact], "nothing")
		if fact == finalPhase {
			current = after.Text("status", "phase")
		}
		all = append(all, regression{fact.field, fmt.Sprintf("changes %s, which was final", fact.name), fmt.Sprintf(", from %s to %s", was[fact], current)})
	}
	// A pod whose phase is no longer final has no final exit codes either. That is one fault.
	if i := slices.IndexFunc(all, func(r regression) bool { return r.field == finalPhase.field }); i >= 0 {
		all = all[i : i+1]
	}
	kept := constant[before.GetKind()]
	if running := func(o record.Object) bool { return o.Pod != nil && o.Pod.Status.Phase == v1.PodRunning && !o.Leaving() }; running(before) && running(after) && !after.Root.Restless {
		kept = slices.Concat(kept, whileRunning)
	}
	for _, field := range kept {
		if before.Field("status", field) != nil && after.Field("status", field) == nil {
			all = append(all, regression{field: field, cause: "loses status." + field})
		}
	}
	if was, now := before.Number("status", "succeeded"), after.Number("status", "succeeded"); is(after, "Job") && now < was && after.GetGeneration() == 1 {
		all = append(all, regression{"succeeded", "counts fewer pods as succeeded", fmt.Sprintf(", from %d to %d", was, now)})
	}
	return all
}

// final names a fact that can never change again, and the field of the status that holds it.
type final struct{ field, name string }

var finalPhase = final{"phase", "status.phase"}

// finals returns an object's final facts, with their values.
func finals(o record.Object) map[final]string {
	facts := map[final]string{}
	conditions := func(types ...string) {
		for _, t := range types {
			if holds(o, t) {
				facts[final{"conditions", "the condition " + t}] = "True"
			}
		}
	}
	switch {
	case o.Ended():
		facts[finalPhase] = string(o.Pod.Status.Phase)
		for _, c := range o.Pod.Status.ContainerStatuses {
			if end := c.State.Terminated; end != nil {
				facts[final{"containerStatuses", "the exit code of container " + c.Name}] = fmt.Sprint(end.ExitCode)
			}
		}
	case is(o, "Job"):
		conditions("Complete", "Failed")
		if completed := o.Text("status", "completionTime"); completed != "" {
			facts[final{"completionTime", "status.completionTime"}] = completed
		}
	case is(o, "PersistentVolumeClaim") && o.Text("status", "phase") == "Bound":
		facts[finalPhase] = "Bound"
	case is(o, "CertificateSigningRequest"):
		conditions("Approved", "Denied", "Failed")
	}
	return facts
}

// statusWasAsked reports whether a step wrote that field of the status, or took away what it stood on.
func (v *view) statusWasAsked(before, after record.Object, field string) bool {
	uid := after.Lineage[0]
	killed := slices.Contains(whileRunning, field) && slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		return a.UID == uid && a.Verb == scenarios.Kill && a.Container == "" && !a.Time.After(after.Seen)
	})
	return killed && !before.Ended() || v.EverActed(func(a record.Action) bool {
		switch {
		case a.Time.After(after.Seen):
			return false
		case a.UID == uid:
			// The rest of a pod's status follows its phase, and the rest of a Job's its conditions.
			return madeBy(a, before, after) || changes(a, "status", field) || changes(a, "status", "phase") || is(after, "Job") && changes(a, "status", "conditions")
		}
		return a.Ref.Resource.Resource == "persistentvolumes" && a.Ref.Name == before.Text("spec", "volumeName") && (a.Verb == scenarios.Delete || changes(a, "spec", "claimRef"))
	})
}

// statusWriter returns the component that last wrote an object's status before a copy was seen.
func (v *view) statusWriter(o record.Object) matrix.Component {
	writer := matrix.APIServer
	for _, w := range v.Writes {
		if o.Is(w) && w.Subresource == "status" && w.Code < 300 && w.Time.Before(o.Seen.Add(auditLag)) {
			writer = w.Component
		}
	}
	return writer
}
