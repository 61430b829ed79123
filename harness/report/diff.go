package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/internal/textutil"
)

// Difference is a case whose outcome differs between two reports.
type Difference struct {
	Scenario string
	// Case is empty for a gate of which two sweeps level more or less.
	Case string
	// OldKubernetes and Old are empty for a case that came, NewKubernetes and New for one that went.
	OldKubernetes, NewKubernetes string
	Old, New                     Verdict
	// NewFailure says that the case fails, and that before it did not, was not
	// there, or failed only in other checks and invariants, or for other causes.
	NewFailure bool
	// NewError says that the case had a verdict, and that now the harness could not tell.
	NewError bool

	evidence     string
	newlyFailing []string
}

// String is one line, safe for a terminal.
func (d Difference) String() string {
	release := cmp.Or(d.NewKubernetes, d.OldKubernetes)
	if d.OldKubernetes != "" && d.OldKubernetes != release {
		release = d.OldKubernetes + " -> " + release
	}
	if d.evidence != "" {
		return textutil.EscapeWorkflowCommands(textutil.OneLine(fmt.Sprintf("%s  %s  evidence: %s", d.Scenario, release, d.evidence)))
	}
	line := fmt.Sprintf("%s  %s  %s  %s -> %s", d.Scenario, release, d.Case, cmp.Or(d.Old, "not run"), cmp.Or(d.New, "not run"))
	if d.NewFailure {
		line += "  NEW FAILURE"
		if len(d.newlyFailing) > 0 {
			line += ": " + textutil.JoinFirst(d.newlyFailing, 3)
		}
	} else if d.NewError {
		line += "  NEW ERROR"
	}
	return textutil.EscapeWorkflowCommands(textutil.OneLine(line))
}

// Diff lists the cases that changed their verdict, fail in a new way, came or
// went. A scenario is compared with itself on the same release or, failing
// that, on the same minor release or any other: a nightly job's release moves.
// For sweeps it also lists the gates that gained or lost a witness or all evidence.
func Diff(older, newer *Report) []Difference {
	partners := pairScenarios(older.Scenarios, newer.Scenarios)
	var differences []Difference
	paired := map[*Scenario]bool{}
	for i := range newer.Scenarios {
		paired[partners[i]] = true
		differences = append(differences, diffScenario(cmp.Or(partners[i], &Scenario{}), &newer.Scenarios[i])...)
	}
	for i := range older.Scenarios {
		if s := &older.Scenarios[i]; !paired[s] {
			differences = append(differences, diffScenario(s, &Scenario{Name: s.Name})...)
		}
	}
	return differences
}

// NoLongerTested reports whether the newer report says nothing of what the older one tested:
// all cases that had a verdict are now skipped or gone, or all are skipped and were not before.
func NoLongerTested(older, newer *Report) bool {
	before, now := older.Counts(), newer.Counts()
	judged, lost := before[Pass]+before[Fail]+before[Known], 0
	for _, d := range Diff(older, newer) {
		if d.Old.judged() && (d.New == Skip || d.New == "") {
			lost++
		}
	}
	return judged > 0 && lost == judged || before[Error] > 0 && now[Pass]+now[Fail]+now[Known]+now[Error] == 0
}

// judged reports whether a verdict says something about Kubernetes.
func (v Verdict) judged() bool { return v == Pass || v == Fail || v == Known }

// pairScenarios returns, for each newer scenario, the older one to compare it with, or nil.
func pairScenarios(older, newer []Scenario) []*Scenario {
	free := map[string][]*Scenario{}
	for i := range older {
		free[older[i].Name] = append(free[older[i].Name], &older[i])
	}
	partners := make([]*Scenario, len(newer))
	for _, key := range []func(string) string{
		func(release string) string { return release },
		minorRelease,
		func(string) string { return "" },
	} {
		for i, s := range newer {
			at := slices.IndexFunc(free[s.Name], func(o *Scenario) bool { return key(o.Kubernetes) == key(s.Kubernetes) })
			if partners[i] == nil && at >= 0 {
				partners[i] = free[s.Name][at]
				free[s.Name] = slices.Delete(free[s.Name], at, at+1)
			}
		}
	}
	return partners
}

func minorRelease(release string) string {
	if minor, err := version.ParseMajorMinor(release); err == nil {
		return minor.String()
	}
	return release
}

func diffScenario(older, newer *Scenario) []Difference {
	before := lo.KeyBy(lo.ToSlicePtr(older.Cases), func(c *Case) string { return c.ID })
	differences := diffEvidence(older, newer)
	for i := range newer.Cases {
		c := &newer.Cases[i]
		d := Difference{Scenario: newer.Name, Case: c.ID, NewKubernetes: newer.Kubernetes, New: newer.ShownVerdict(c)}
		old := before[c.ID]
		delete(before, c.ID)
		if old != nil {
			d.OldKubernetes, d.Old = older.Kubernetes, older.ShownVerdict(old)
		}
		d.NewError = d.Old.judged() && d.New == Error
		if c.Fails() {
			old = cmp.Or(old, &Case{})
			d.newlyFailing = newlyFailing(old, c)
			d.NewFailure = !old.Fails() || len(d.newlyFailing) > 0
		}
		if d.Old != d.New || d.NewFailure {
			differences = append(differences, d)
		}
	}
	for i := range older.Cases {
		if c := &older.Cases[i]; before[c.ID] != nil {
			differences = append(differences, Difference{Scenario: older.Name, Case: c.ID, OldKubernetes: older.Kubernetes, Old: older.ShownVerdict(c)})
		}
	}
	return differences
}

func diffEvidence(older, newer *Scenario) []Difference {
	level := func(s *Scenario) string {
		if s.Sweep == nil || !s.Swept() {
			return "not swept"
		}
		return s.EvidenceLevel()
	}
	if level(older) == level(newer) {
		return nil
	}
	return []Difference{{
		Scenario: newer.Name, OldKubernetes: older.Kubernetes, NewKubernetes: newer.Kubernetes,
		evidence: level(older) + " -> " + level(newer),
	}}
}

// failure is what makes two failures the same in different runs. Messages hold names and times, which do not.
type failure struct {
	subject string
	cause   Cause
}

func (c *Case) failures() []failure {
	var failures []failure
	for _, p := range c.Phases {
		for i := range p.Results {
			if result := &p.Results[i]; c.Fails() && result.Verdict == Fail && result.Subject() != "" {
				failures = append(failures, failure{result.Subject(), result.FailureCause()})
			}
		}
	}
	return failures
}

// newlyFailing names what fails only in the newer case.
func newlyFailing(older, newer *Case) []string {
	failed, subjects := map[failure]bool{}, map[string]bool{}
	for _, f := range older.failures() {
		failed[f], subjects[f.subject] = true, true
	}
	var names []string
	for _, f := range newer.failures() {
		switch {
		case !subjects[f.subject]:
			names = append(names, f.subject)
		case !failed[f]:
			// The subject has named these.
			f.cause.Invariant, f.cause.Check = "", ""
			names = append(names, f.subject+" ("+textutil.Shorten(f.cause.String(), 200)+")")
		}
	}
	return lo.Uniq(names)
}
