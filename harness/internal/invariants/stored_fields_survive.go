package invariants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/scenarios"
)

// auditLag is how long after a write shows in an object its request may reach the audit log.
const auditLag = 2 * time.Second

func storedFieldsSurvive(v *view, f *Finding) {
	for _, o := range v.AfterFlip {
		if before, ok := v.before.Find(o.Lineage[0]); ok {
			v.compare(f, before, o)
		}
	}
	for _, o := range v.Objects {
		patched := slices.ContainsFunc(v.Actions, func(a record.Action) bool { return a.Verb == scenarios.Patch && a.UID == o.Lineage[0] })
		if before, ok := v.AfterFlip.Find(o.Lineage[0]); ok && !patched {
			v.compare(f, before, o)
		}
	}
	for _, trial := range v.Trials {
		if trial.Answer == nil {
			continue
		}
		f.Judged = true
		if cause, losses := lost(trial.Object.Object, trial.Answer.Object); losses != "" && !f.has(trial.Object) {
			f.add(about(trial.Object, trial.Server, cause), "on an update of one label%s, %s %s", through(trial), trial.Object, losses)
		}
	}
	for _, before := range v.before {
		v.survives(f, before)
	}
}

// compare holds an object against an earlier copy, unless a component has written to it in between.
func (v *view) compare(f *Finding, before, after record.Object) {
	if before.GetAPIVersion() != after.GetAPIVersion() {
		return
	}
	f.Judged = true
	cause, losses := lost(before.Object, after.Object)
	if losses == "" || f.has(after) {
		return
	}
	// An unchanged resource version shows that nobody wrote: the server reads the object differently.
	if before.Revision() != after.Revision() {
		if i := slices.IndexFunc(v.Writes, func(w clusters.Write) bool { return after.Is(w) && w.Subresource != "status" && w.Code < 300 }); i >= 0 {
			dropped(f, before, after, v.Writes[i].Component)
			return
		} else if v.Now.Sub(after.Seen) < auditLag {
			f.await("the write that changed %s", after)
			return
		}
	}
	f.add(about(after, clusters.APIServer, cause), "after the flip, %s %s", after, losses)
}

// dropped judges a component's write to a workload that a step made. It may set and change fields,
// but one that goes was the user's: the component has written back an object that it did not know in full.
func dropped(f *Finding, before, after record.Object, writer clusters.Component) {
	if len(after.GetOwnerReferences()) > 0 || !is(after, "Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob", "Service", "PersistentVolumeClaim") {
		return
	}
	for _, d := range fields.Diff(before.Object, after.Object) {
		if d.Path[0].Field == "spec" && d.After == nil {
			cause := "loses " + d.Path.String()
			f.add(about(after, writer, cause), "after a write by %s, %s %s (was %s)", writer, after, cause, fields.Brief(d.Before))
			return
		}
	}
}

// survives judges an object that had outlasted a whole phase. One that goes in the
// phase of its creation is a kind of object that the cluster does not keep, flip or no flip.
func (v *view) survives(f *Finding, before record.Object) {
	f.Judged = true
	now, _ := v.last(before.Lineage[0])
	// The end of a pod that ran is for workloads-undisturbed; of one that an owner took along, for the owner.
	ownerLeft := slices.ContainsFunc(v.owners(before)[1:], func(uid types.UID) bool { return !v.leftAt(uid).IsZero() })
	if !now.Leaving() || before.Leaving() || before.Root.Restless || runs(v.Previous.Containers, before) || ownerLeft || v.endWasAsked(before, "") {
		return
	}
	b, by := about(before, clusters.ControllerManager, "was deleted"), ""
	if i := slices.IndexFunc(v.Writes, func(w clusters.Write) bool { return before.Is(w) && w.Verb == "delete" && w.Code < 300 }); i >= 0 {
		w := v.Writes[i]
		b.Component, by = w.Component, fmt.Sprintf(" by %s (as %s)", w.Component, w.User)
	}
	f.add(b, "%s was deleted%s, though no step deleted it or its owner", before, by)
}

// lost describes the fields that went or changed. It covers all but metadata and
// status, since some kinds keep their content outside spec.
func lost(before, after map[string]any) (cause, losses string) {
	const shown = 5
	content := func(object map[string]any) map[string]any {
		object = maps.Clone(object)
		delete(object, "metadata")
		delete(object, "status")
		return object
	}
	kind, _ := before["kind"].(string)
	var all []string
	for _, d := range fields.Diff(content(before), content(after)) {
		what, was := "loses "+d.Path.String(), redact.Field(kind, d.Path, d.Before)
		switch {
		case d.Before == nil:
			continue
		case d.After == nil:
			all = append(all, fmt.Sprintf("%s (was %s)", what, was))
		default:
			what = "changes " + d.Path.String()
			all = append(all, fmt.Sprintf("%s from %s to %s", what, was, redact.Field(kind, d.Path, d.After)))
		}
		cause = cmp.Or(cause, what)
	}
	return cause, strings.Join(all[:min(len(all), shown)], ", ")
}
