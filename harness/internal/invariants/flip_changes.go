package invariants

import (
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// This file finds the values that have changed on things that were at rest.

// change is a value that is not as it was before the flip.
type change struct {
	subject
	path          fields.Path
	before, after value
	// passing says that the object has left the value behind again.
	passing bool
	// seen is when it changed.
	seen time.Time
}

func (c change) under(name string) bool { return c.path[0].Field == name }

// compareValues lists where an object's values are like those of none of its predecessors.
func compareValues(now subject, predecessors []values) (all []change) {
	paths := values{}
	for _, other := range append(slices.Clip(predecessors), now.values) {
		maps.Copy(paths, other)
	}
	for _, key := range slices.Sorted(maps.Keys(paths)) {
		if after := now.values[key]; !slices.ContainsFunc(predecessors, func(before values) bool { return before[key].equal(after) }) {
			all = append(all, change{subject: now, path: paths[key].path, before: predecessors[0][key], after: after, seen: now.Seen})
		}
	}
	return all
}

// changesAtRest returns what has changed since the end of the phase before, and whether anything was at rest then.
func (v *view) changesAtRest() (all []change, atRest bool) {
	own, ofRole := map[types.UID][]values{}, map[string][]values{}
	for _, s := range subjectsOf(v.Previous) {
		if !s.Leaving() {
			before := v.valuesBeforeFlip(s)
			own[s.Lineage[0]], ofRole[s.role] = before, append(ofRole[s.role], before...)
		}
	}
	var passing []change
	ended := v.promisedEnds()
	for i, s := range subjectsOf(v.Phase) {
		root, _ := v.last(rootOf(s.Object))
		unowned := root.Unstructured == nil
		predecessors := ofRole[s.role] // A new object takes the place of one that has gone.
		if before := own[s.Lineage[0]]; before != nil {
			predecessors = before
		} else if unowned {
			continue
		}
		if _, meantToEnd := ended.Find(s.Lineage[0]); meantToEnd || len(predecessors) == 0 || s.Leaving() || s.Root.Restless || !unowned && root.Leaving() {
			continue
		}
		atRest = atRest || i > 0
		found := slices.DeleteFunc(compareValues(s, predecessors), func(c change) bool { return !v.mayBeTheFlips(c, unowned) })
		var left []change
		if own[s.Lineage[0]] != nil {
			left = v.passingValues(s, predecessors)
		}
		// This goes through all versions, so it is asked last.
		if len(found)+len(left) > 0 && !v.repeatsByDesign(s.Object, !unowned) {
			all, passing = append(all, found...), append(passing, left...)
		}
	}
	// Other objects report on pods. Which of a pod's steps they show depends on timing, and on the order of their creation.
	if slices.ContainsFunc(passing, func(c change) bool { return c.Pod != nil }) {
		passing = slices.DeleteFunc(passing, func(c change) bool { return c.Pod == nil })
	}
	return append(all, passing...), atRest
}

// valuesBeforeFlip returns an object's values at the end of the phase before. If it has changed
// while the cluster waited for other checks or for its turn to flip, the later values come first.
func (v *view) valuesBeforeFlip(s subject) []values {
	last, _, changed := lo.FindLastIndexOf(v.copies[s.Lineage[0]], func(o record.Object) bool { return o.Seen.Before(v.Stopping) })
	if !changed || last.GetResourceVersion() == s.GetResourceVersion() {
		return []values{s.values}
	}
	noFields := lo.OmitByKeys(s.values, lo.Keys(fieldValues(s.Object)))
	return []values{lo.Assign(noFields, fieldValues(last)), s.values}
}

// mayBeTheFlips is false for what could not be seen both times, and for what follows from a step of this phase.
func (v *view) mayBeTheFlips(c change, unowned bool) bool {
	uid := c.Lineage[0]
	switch {
	case c.Pod != nil && c.Ended() && !c.after.exists() && (c.path.Within(fields.Of("status", "podIP")) || c.path.Within(fields.Of("status", "podIPs"))):
		// A pod that has ended has given its address back. The kubelet stops reporting it when it next asks the runtime.
		return false
	case c.under(gaugesPath):
		// A container's gauges go when it ends.
		_, read := v.Gauges[matrix.Component(c.path[1].Field)]
		if !read || c.after.exists() || len(v.ContainersOf(uid)) < len(v.Previous.ContainersOf(uid)) {
			return false
		}
	case c.under(runtimePath):
		_, ran := v.Previous.ContainersOf(uid)[c.path[1].Value]
		if _, runs := v.ContainersOf(uid)[c.path[1].Value]; !ran || !runs {
			return false
		}
	}
	// An object that a step patches or kills is not at rest. It must still not lose what controllers derive from it.
	edited := slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		if unowned {
			return writes(a)
		}
		target, known := v.last(a.UID)
		if !known || rootOf(target) != rootOf(c.Object) {
			return false
		}
		// A container that is killed must come back as it was, though its pod's status changes.
		return a.Verb == scenarios.Kill && !c.under(runtimePath) || slices.ContainsFunc(a.Changes, func(d fields.Difference) bool {
			return d.Path[0].Field != "metadata" || a.UID == uid && c.under("metadata")
		})
	})
	return !edited || c.under(dependentsPath) && c.after.number() < c.before.number()
}

// passingValues returns those that an object's fields took, and left again, before any step of this phase changed something.
func (v *view) passingValues(s subject, before []values) (all []change) {
	told := map[string]bool{}
	for _, version := range v.copies[s.Lineage[0]][min(1, len(v.copies[s.Lineage[0]])):] {
		if slices.ContainsFunc(v.Actions, func(a record.Action) bool {
			return writes(a) && a.Verb != scenarios.Create && !a.Time.After(version.Seen)
		}) {
			break
		} else if version.Seen.Before(v.Stopping) {
			continue
		}
		for _, c := range compareValues(subject{version, s.role, fieldValues(version)}, append(slices.Clip(before), s.values)) {
			key := c.path.String() + fields.JSON(c.after.items)
			if c.passing = true; !told[key] && !c.under(dependentsPath) && !c.under(runtimePath) && !c.under(gaugesPath) {
				told[key], all = true, append(all, c)
			}
		}
	}
	return all
}

// writes reports whether a step may have changed something.
func writes(a record.Action) bool { return !a.ReadOnly }

// changesByRestart returns where the containers that the last phase restarted are not set up as they were.
func (v *view) changesByRestart() (all []change) {
	order := rolesOf(v.Phase)
	for _, r := range v.Restarts {
		before, after := values{}, values{}
		before.addContainers(r.Old)
		after.addContainers(r.New)
		all = append(all, slices.DeleteFunc(compareValues(subject{r.Pod, order.of(r.Pod), after}, []values{before}), func(c change) bool {
			_, ran := r.Old[c.path[1].Value]
			_, runs := r.New[c.path[1].Value]
			return !ran || !runs
		})...)
	}
	return all
}
