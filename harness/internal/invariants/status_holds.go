package invariants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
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
			cause, detail := regress(before, after)
			if cause == "" || v.statusWasAsked(before, after) {
				continue
			}
			words := cmp.Or(after.Text("status", "message"), after.Text("status", "reason"))
			f.add(about(after, v.statusWriter(after), cause).quoting(words), "%s %s%s%s", after, cause, detail, colon(words))
			break
		}
	}
	slices.SortStableFunc(f.Breaches, func(a, b Breach) int { return cmp.Compare(a.Object, b.Object) })
}

// regress says what a newer copy has taken back.
func regress(before, after record.Object) (cause, detail string) {
	was, now := finals(before), finals(after)
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if was[name] != now[name] && (name == "status.phase" || !after.Leaving() || after.Pod == nil) {
			return fmt.Sprintf("changes %s, which was final", name), fmt.Sprintf(", from %s to %s", was[name], cmp.Or(now[name], current(after, name)))
		}
	}
	kept := constant[before.GetKind()]
	if running := func(o record.Object) bool { return o.Pod != nil && o.Pod.Status.Phase == v1.PodRunning && !o.Leaving() }; running(before) && running(after) {
		kept = slices.Concat(kept, whileRunning)
	}
	for _, field := range kept {
		if before.Field("status", field) != nil && after.Field("status", field) == nil {
			return "loses status." + field, ""
		}
	}
	if is(after, "Job") && after.Number("status", "succeeded") < before.Number("status", "succeeded") && after.GetGeneration() == 1 {
		return "counts fewer pods as succeeded", fmt.Sprintf(", from %d to %d", before.Number("status", "succeeded"), after.Number("status", "succeeded"))
	}
	return "", ""
}

func current(o record.Object, name string) string {
	if name == "status.phase" {
		return o.Text("status", "phase")
	}
	return "nothing"
}

// finals returns the facts about an object that can never change again.
func finals(o record.Object) map[string]string {
	facts := map[string]string{}
	note := func(name, value string) {
		if value != "" {
			facts[name] = value
		}
	}
	conditions := func(types ...string) {
		for _, t := range types {
			if holds(o, t) {
				note("the condition "+t, "True")
			}
		}
	}
	switch {
	case o.Ended():
		note("status.phase", string(o.Pod.Status.Phase))
		for _, c := range o.Pod.Status.ContainerStatuses {
			if end := c.State.Terminated; end != nil {
				note("the exit code of container "+c.Name, fmt.Sprint(end.ExitCode))
			}
		}
	case is(o, "Job"):
		conditions("Complete", "Failed")
		note("status.completionTime", o.Text("status", "completionTime"))
	case is(o, "PersistentVolumeClaim") && o.Text("status", "phase") == "Bound":
		note("status.phase", "Bound")
	case is(o, "CertificateSigningRequest"):
		conditions("Approved", "Denied", "Failed")
	}
	return facts
}

// statusWasAsked reports whether a step wrote that status, or took away what it stood on.
func (v *view) statusWasAsked(before, after record.Object) bool {
	return v.everActed(func(a record.Action) bool {
		if a.Time.After(after.Seen) {
			return false
		} else if a.UID == after.Lineage[0] {
			sandbox := a.Verb == scenarios.Kill && a.Container == "" && !before.Ended()
			return sandbox || slices.ContainsFunc(a.Changes, func(d fields.Difference) bool {
				// Of a pod's conditions, none is final.
				return d.Path[0].Field == "status" && (after.Pod == nil || len(d.Path) < 3 || d.Path[1].Field != "conditions")
			})
		}
		return a.Verb != scenarios.Create && a.Ref.Resource.Resource == "persistentvolumes" && a.Ref.Name == before.Text("spec", "volumeName")
	})
}

// statusWriter returns the component that last wrote an object's status before a copy was seen.
func (v *view) statusWriter(o record.Object) clusters.Component {
	writer := clusters.APIServer
	for _, w := range v.Writes {
		if o.Is(w) && w.Subresource == "status" && w.Code < 300 && w.Time.Before(o.Seen.Add(auditLag)) {
			writer = w.Component
		}
	}
	return writer
}
