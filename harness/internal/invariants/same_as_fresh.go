package invariants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	// copiesNeeded is two, since what differs between two copies is noise.
	copiesNeeded = 2
	// longestAge is the oldest that a copy is waited for to become. It leaves time for making the copies within LongestWait.
	longestAge = 6 * time.Minute
	// mostLines is how many parts of an object a failure shows.
	mostLines = 10
	// longestValue is how many characters of a value it shows.
	longestValue = 200
)

// comparison is how the changes of a phase stand against the copies that have been made.
type comparison struct {
	copies freshCopies
	// unlike are the changes that no copy accounts for. lost are the gauges that the copies lack too.
	unlike, lost []change
}

func compareWith(changes []change, records []*record.Phase) comparison {
	c := comparison{copies: newFreshCopies(records)}
	for _, change := range changes {
		if !c.copies.have(change.role, change.path, change.after, change.passing) {
			c.unlike = append(c.unlike, change)
		} else if change.under(gaugesPath) {
			c.lost = append(c.lost, change)
		}
	}
	return c
}

// compareAtRest compares the objects as they are, and as they were on the way.
func (v *view) compareAtRest() (c comparison, atRest bool) {
	changes, atRest := v.changesAtRest()
	if len(changes) == 0 {
		return c, atRest
	}
	c = compareWith(changes, v.Fresh.Copies)
	// A step may move a leftover on. That is a value which the copies never had, not even before the step.
	if len(c.copies) == copiesNeeded && slices.ContainsFunc(v.Actions, writes) {
		c.unlike = slices.DeleteFunc(c.unlike, func(u change) bool { return u.after.exists() && !c.copies.have(u.role, u.path, u.before, true) })
	}
	return c, atRest
}

// sameAsFresh gets the findings of the other invariants, since a fault that they have found changes values too.
func sameAsFresh(v *view, f *Finding, others func() []Finding) {
	if v.Fresh == nil {
		return
	}
	atRest, judged := v.compareAtRest()
	restarted := compareWith(v.changesByRestart(), v.Fresh.Restarted)
	f.Judged = judged
	for _, c := range []comparison{atRest, restarted} {
		open := slices.Concat(c.unlike, c.lost)
		if len(open) == 0 {
			continue
		}
		first := open[0]
		switch why := v.cannotCompare(c, others); {
		case why != "":
			f.add(about(first.Object, v.writerOf(first), "has no fresh copy").unjudged(), "%s changes %s, but %s", first.Object, first.group(), why)
		case len(c.copies) == 0, len(c.unlike) > 0 && len(c.copies) < copiesNeeded:
			f.await("a fresh copy of %s", first.Object)
		case !first.under(runtimePath) && v.copyIsYounger(c):
			f.await("the fresh copy of %s to be as old as it was when it changed", first.Object)
		default:
			v.addUnlike(f, c)
		}
	}
}

// cannotCompare says why the copies can show nothing, or returns "".
func (v *view) cannotCompare(c comparison, others func() []Finding) string {
	for _, other := range others() {
		for _, b := range other.Breaches {
			if b.Verdict == report.Fail && v.changesValues(other.Invariant, b) || b.Cause == endsByItself {
				return fmt.Sprintf("that may follow from what %s has found of %s", other.Invariant, b.Object)
			}
		}
	}
	// It may take the flips to bring that end about, and a copy has been through none.
	if ended := v.promisedEnds(); len(ended) > 0 {
		return fmt.Sprintf("that may follow from the end of %s, which a step has announced", ended[0])
	}
	if len(c.copies) < copiesNeeded {
		if v.Fresh.Impossible != "" {
			return "no fresh copy can be made: " + v.Fresh.Impossible
		}
		return ""
	}
	acted := 0
	for p := v.Phase; p != nil; p = p.Previous {
		acted += lo.CountBy(p.Actions, writes)
	}
	if lo.CountBy(c.copies[0].Actions, writes) != acted {
		return "not all that was done to it can be done to a fresh copy"
	} else if v.ageNeeded(c) > longestAge {
		return "it is too old for a fresh copy to catch up with"
	}
	return v.storedDifferently(c)
}

// changesValues reports whether a failure of another invariant is one that leaves objects changed.
func (v *view) changesValues(invariant string, b Breach) bool {
	if invariant != scenarios.WritesSettle {
		return invariant != scenarios.ObjectsStayValid && invariant != scenarios.WorkFinishes
	}
	// Most loops write the same again and again.
	return slices.ContainsFunc(v.Versions, func(o record.Object) bool { return v.Now.Sub(o.Seen) < quiet })
}

// storedDifferently names a field that the API server has kept in a root and dropped from its copy, or the reverse.
// Kubernetes honours stored fields, so such a copy rightly behaves differently.
func (v *view) storedDifferently(c comparison) string {
	for _, root := range subjectsOf(v.Phase)[1:] {
		copied := c.copies[0].now[root.role]
		if _, created := v.last(root.Lineage[0]); !created || len(root.Lineage) > 1 || len(copied) == 0 {
			continue
		}
		paths := maps.Clone(copied[0])
		maps.Copy(paths, root.values)
		for _, key := range slices.Sorted(maps.Keys(paths)) {
			path := paths[key].path
			changed := slices.ContainsFunc(c.unlike, func(u change) bool { return u.Lineage[0] == root.Lineage[0] && slices.Equal(u.path, path) })
			if path[0].Field == "spec" && !changed && !c.copies.have(root.role, path, root.values[key], false) {
				return fmt.Sprintf("a fresh copy of %s is stored with another %s", root.Object, path)
			}
		}
	}
	return ""
}

// ageNeeded is how long the newest copy must be watched after its steps. A value may change by itself some time
// after an object was made, flip or no flip. And a gauge may take as long to come back as it took to come.
func (v *view) ageNeeded(c comparison) (age time.Duration) {
	for _, u := range slices.Concat(c.unlike, c.lost) {
		born, changed := u.Born, u.seen
		if root, known := v.last(rootOf(u.Object)); known {
			born = root.Born
		}
		switch {
		case u.under(gaugesPath):
			age = max(age, min(v.Previous.Now.Sub(born), longestAge), slowestRetry)
		case u.under(dependentsPath):
			changed = v.lastChange(rootOf(u.Object))
			fallthrough
		default:
			age = max(age, changed.Sub(born)+grace)
		}
	}
	return age
}

// lastChange returns when an object of a root last changed. For the namespace, any object counts.
func (v *view) lastChange(root types.UID) time.Time {
	_, known := v.last(root)
	last := v.Resumed
	for _, o := range v.Versions {
		if !known || rootOf(o) == root {
			last = latest(last, o.Seen)
		}
	}
	return last
}

func (v *view) copyIsYounger(c comparison) bool {
	newest := c.copies[len(c.copies)-1]
	created := newest.Resumed
	for _, a := range newest.Actions {
		if a.Verb == scenarios.Create {
			created = a.Time
		}
	}
	return newest.Now.Sub(created) < min(v.ageNeeded(c), longestAge)
}

// addUnlike adds one failure for each object that is like neither its old self nor a copy, with a line for each part in which it is so.
func (v *view) addUnlike(f *Finding, c comparison) {
	for _, ofObject := range lo.PartitionBy(c.unlike, func(u change) types.UID { return u.Lineage[0] }) {
		// Which values an object is seen to pass through depends on timing, so they are told only if it ends well.
		first, cause := ofObject[0], "changes "
		if ofObject = lo.Filter(ofObject, func(u change, _ int) bool { return u.passing == first.passing }); first.passing {
			cause = "briefly changes "
		}
		cause += strings.Join(lo.Uniq(lo.Map(ofObject, func(u change, _ int) string { return u.group() })), ", ")
		paths := lo.UniqMap(ofObject, func(u change, _ int) string { return u.path[:min(len(u.path), 2)].String() })
		var lines []string
		for _, part := range lo.PartitionBy(ofObject, func(u change) string { return u.path[:min(len(u.path), 3)].String() }) {
			lines = append(lines, c.sideBySide(part))
		}
		b := about(first.Object, v.writerOf(first), cause).naming(report.Facts{Fields: paths})
		f.add(b, "%s %s, and no fresh copy is like that:\n%s", first.Object, cause, strings.Join(textutil.AtMost(lines, mostLines), "\n"))
	}
}

// sideBySide reads "status.reason  before: nothing | after: "Evicted" | fresh: nothing".
func (c comparison) sideBySide(changes []change) string {
	shared := changes[0].path
	for _, u := range changes {
		for len(u.path) < len(shared) || !slices.Equal(u.path[:len(shared)], shared) {
			shared = shared[:len(shared)-1]
		}
	}
	column := func(of func(change) value) string {
		var parts []string
		for _, u := range changes {
			if text := textutil.Shorten(strings.Join(of(u).items, " and "), longestValue); text != "" {
				parts = append(parts, strings.TrimPrefix(u.path[len(shared):].String()+"="+text, "="))
			}
		}
		return cmp.Or(strings.Join(lo.Uniq(parts), ", "), "nothing")
	}
	return fmt.Sprintf("%s  before: %s | after: %s | fresh: %s", shared,
		column(func(u change) value { return u.before }), column(func(u change) value { return u.after }), column(c.copies.shown))
}

// group names the part of an object that a value is in, with no name that differs between runs.
func (c change) group() string {
	switch path := c.path; {
	case c.under(dependentsPath):
		return "its number of " + path[1].Field + " objects"
	case c.under(gaugesPath):
		return "the gauge " + path[2].Field
	case c.under(runtimePath):
		return "a container's " + path[2].Field
	case len(path) > 1 && path[1].Field != "":
		return path[:2].String()
	}
	return fields.Path{c.path[0]}.String()
}

// writerOf returns the component that most likely made a change.
func (v *view) writerOf(c change) matrix.Component {
	switch {
	case c.under(gaugesPath):
		return matrix.Component(c.path[1].Field)
	case c.under(runtimePath):
		return v.kubeletOf(c.Pod)
	case c.under("status"):
		return v.statusWriter(c.Object)
	}
	return matrix.ControllerManager
}

// WantsCopy reports whether same-as-fresh needs one more fresh copy for a record.
func WantsCopy(p *record.Phase) bool {
	if len(p.Fresh.Copies) >= copiesNeeded {
		return false
	}
	v := newView(p)
	// The first copy can be made while the objects settle, unless steps keep them busy. All else waits until they have.
	early := len(p.Fresh.Copies) == 0 && !slices.ContainsFunc(v.Actions, func(a record.Action) bool { return writes(a) && a.Verb != scenarios.Create }) &&
		slices.ContainsFunc(p.Versions, func(o record.Object) bool { return o.Born.Before(p.Previous.Now) })
	if !early && (v.apply(scenarios.WritesSettle).Awaits != "" || slices.ContainsFunc(v.ruleFindings(), func(f Finding) bool { return f.Awaits != "" })) {
		return false
	}
	c, _ := v.compareAtRest()
	return len(c.unlike) > 0 && v.cannotCompare(c, v.ruleFindings) == ""
}

// WantsRestartedCopy is WantsCopy for the restarts at the end of a case.
func WantsRestartedCopy(p *record.Phase) bool {
	if p.Fresh == nil || len(p.Fresh.Restarted) >= copiesNeeded {
		return false
	}
	v := newView(p)
	c := compareWith(v.changesByRestart(), p.Fresh.Restarted)
	return len(c.unlike) > 0 && v.cannotCompare(c, v.ruleFindings) == ""
}

// LostMetrics returns the gauges that a flip took from a record's objects, and that a fresh copy lacks too.
func LostMetrics(p *record.Phase) (all []report.LostMetric) {
	if p.Fresh == nil || len(p.Fresh.Copies) == 0 {
		return nil
	}
	c, _ := newView(p).compareAtRest()
	for _, lost := range c.lost {
		all = append(all, report.LostMetric{Check: p.Check, Object: lost.String(), Component: lost.path[1].Field, Metric: lost.path[2].Field})
	}
	return all
}
