// Package invariants judges what must hold under any gate. Each invariant is a pure
// function of a phase's record, with a file of its own and an entry in rules.
package invariants

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// rules is the one list of what the invariants do, apart from same-as-fresh, which comes after them. Their names are in package scenarios.
var rules = map[string]func(*view, *Finding){
	scenarios.ClusterWorks:         clusterWorks,
	scenarios.ComponentsStart:      componentsStart,
	scenarios.NoPanics:             noPanics,
	scenarios.ObjectsStayValid:     objectsStayValid,
	scenarios.ReadsAnswered:        readsAnswered,
	scenarios.RuntimeAgrees:        runtimeAgrees,
	scenarios.StatusHolds:          statusHolds,
	scenarios.StoredFieldsSurvive:  storedFieldsSurvive,
	scenarios.WorkFinishes:         workFinishes,
	scenarios.WorkloadsRestart:     workloadsRestart,
	scenarios.WorkloadsUndisturbed: workloadsUndisturbed,
	scenarios.WritesAccepted:       writesAccepted,
	scenarios.WritesSettle:         writesSettle,
}

// LongestWait is how long after the steps an invariant may stay undecided.
const LongestWait = 10 * time.Minute

// Finding is what one invariant makes of one record.
type Finding struct {
	Invariant string
	// Judged says that there was something to judge.
	Judged bool
	// Awaits says what the invariant must see before it can decide. It is empty once it has.
	Awaits   string
	Breaches []Breach
}

// Breach is what is wrong with one object, or what kept it from being judged.
type Breach struct {
	// Verdict is fail; skip for "not judged"; or error.
	Verdict report.Verdict
	// Object reads "Pod/sleeper", or names a component. Lineage is as in record.Object.
	Object  string
	Kind    string
	Lineage []types.UID
	// Component is the one most likely to have the cause in its log.
	Component matrix.Component
	// Cause is the part of Message that is the same in every run and for every object.
	Message, Cause string
	// Words are the part of Message that Kubernetes gave as the reason. They belong to the cause.
	Words string
	// LastWarning stands in Message where Kubernetes gave no reason. It may differ between runs.
	LastWarning string
	Facts       report.Facts
}

// Judge applies every invariant. One that is still undecided gives an error, never a pass.
func Judge(p *record.Phase) []Finding {
	v := newView(p)
	var findings []Finding
	for _, invariant := range scenarios.Invariants() {
		f := v.apply(invariant.Name)
		if f.Awaits != "" && p.Overflow == 0 {
			f.add(Breach{Verdict: report.Error, Cause: "gave up"}, "gave up waiting for %s, %s after the steps", f.Awaits, seconds(p.Now.Sub(p.StepsEnded)))
		}
		if f.Judged || len(f.Breaches) > 0 {
			findings = append(findings, f)
		}
	}
	dropExplainedErrors(findings)
	return findings
}

// Decided reports whether watching longer could no longer change a verdict, or the longest wait is up.
func Decided(p *record.Phase) bool {
	if p.Overflow > 0 || p.Now.Sub(p.StepsEnded) >= LongestWait {
		return true
	}
	v := newView(p)
	// It is nearly always the writes that are awaited, so the others are seldom asked.
	if v.apply(scenarios.WritesSettle).Awaits != "" {
		return false
	}
	return !slices.ContainsFunc(scenarios.Invariants(), func(i scenarios.Invariant) bool { return v.apply(i.Name).Awaits != "" })
}

func (v *view) apply(invariant string) Finding {
	if f, done := v.applied[invariant]; done {
		return f
	}
	f := Finding{Invariant: invariant}
	switch {
	// A phase that a component has ended shows nothing of the objects.
	case v.Cluster != nil && v.Cluster.Refusal != nil && invariant != scenarios.ComponentsStart && invariant != scenarios.NoPanics:
	case invariant == scenarios.SameAsFresh:
		sameAsFresh(v, &f, v.ruleFindings)
	default:
		rules[invariant](v, &f)
	}
	v.applied[invariant] = f
	return f
}

// ruleFindings applies every invariant but same-as-fresh.
func (v *view) ruleFindings() (all []Finding) {
	for _, invariant := range scenarios.Invariants() {
		if rule := rules[invariant.Name]; rule != nil {
			all = append(all, v.apply(invariant.Name))
		}
	}
	return all
}

// about starts a failure of an object.
func about(o record.Object, component matrix.Component, cause string) Breach {
	return Breach{Verdict: report.Fail, Object: o.String(), Kind: o.GetKind(), Lineage: o.Lineage, Component: component, Cause: cause}
}

func (b Breach) warned(lastWarning string) Breach {
	b.LastWarning = lastWarning
	return b
}

func (b Breach) quoting(words string) Breach {
	b.Words = words
	return b
}

func (b Breach) naming(facts report.Facts) Breach {
	b.Facts = facts
	return b
}

// unjudged makes it a result that says why the object could not be judged.
func (b Breach) unjudged() Breach {
	b.Verdict = report.Skip
	return b
}

func (f *Finding) add(b Breach, format string, args ...any) {
	b.Message = fmt.Sprintf(format, args...)
	f.Breaches = append(f.Breaches, b)
}

// has reports whether an object has a breach already, so that one cause gives one result.
func (f *Finding) has(o record.Object) bool {
	return slices.ContainsFunc(f.Breaches, func(b Breach) bool { return len(b.Lineage) > 0 && b.Lineage[0] == o.Lineage[0] })
}

// addOnce adds a breach unless its object has one with that cause.
func (f *Finding) addOnce(b Breach, format string, args ...any) {
	if !slices.ContainsFunc(f.Breaches, func(old Breach) bool { return old.Object == b.Object && old.Cause == b.Cause }) {
		f.add(b, format, args...)
	}
}

func (f *Finding) await(format string, args ...any) { f.Awaits = fmt.Sprintf(format, args...) }

func seconds(d time.Duration) string { return fmt.Sprintf("%.0f s", d.Seconds()) }

// colon appends words, if there are any.
func colon(words string) string {
	if words == "" {
		return ""
	}
	return ": " + words
}
