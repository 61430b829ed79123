package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Difference is a case whose outcome differs between two reports.
type Difference struct {
	Scenario string
	Case     string
	// OldKubernetes and Old are empty for a case that came, NewKubernetes and New for one that went.
	OldKubernetes, NewKubernetes string
	Old, New                     Verdict
	// NewFailure says that the case fails, and that before it did not, was not
	// there, or failed only in other checks and invariants.
	NewFailure bool

	newlyFailing []string
}

// String is one line, safe for a terminal.
func (d Difference) String() string {
	release := cmp.Or(d.NewKubernetes, d.OldKubernetes)
	if d.OldKubernetes != "" && d.OldKubernetes != release {
		release = d.OldKubernetes + " -> " + release
	}
	line := fmt.Sprintf("%s  %s  %s  %s -> %s", d.Scenario, release, d.Case, cmp.Or(d.Old, "not run"), cmp.Or(d.New, "not run"))
	if d.NewFailure {
		line += "  NEW FAILURE"
		if len(d.newlyFailing) > 0 {
			line += ": " + some(d.newlyFailing, 3)
		}
	}
	return inert(oneLine(line))
}

// Diff lists the cases that changed their verdict, fail in a new way, came or
// went. A scenario is compared with itself on the same release or, failing
// that, on the same minor release or any other: a nightly job's release moves.
func Diff(older, newer *Report) []Difference {
	partners := pair(older.Scenarios, newer.Scenarios)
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

// pair returns, for each newer scenario, the older one to compare it with, or nil.
func pair(older, newer []Scenario) []*Scenario {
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
	parts := strings.Split(bareRelease(release), ".")
	return strings.Join(parts[:min(2, len(parts))], ".")
}

func diffScenario(older, newer *Scenario) []Difference {
	before := make(map[string]*Case, len(older.Cases))
	for i := range older.Cases {
		before[older.Cases[i].ID] = &older.Cases[i]
	}
	var differences []Difference
	stayed := map[string]bool{}
	for i := range newer.Cases {
		c := &newer.Cases[i]
		stayed[c.ID] = true
		d := Difference{Scenario: newer.Name, Case: c.ID, NewKubernetes: newer.Kubernetes, New: newer.shown(c)}
		var oldNews []string
		if old := before[c.ID]; old != nil {
			d.OldKubernetes, d.Old = older.Kubernetes, older.shown(old)
			if d.Old == Fail {
				oldNews = old.failing()
			}
		}
		if d.New == Fail {
			d.newlyFailing = slices.DeleteFunc(c.failing(), func(name string) bool { return slices.Contains(oldNews, name) })
			d.NewFailure = d.Old != Fail || len(d.newlyFailing) > 0
		}
		if d.Old != d.New || d.NewFailure {
			differences = append(differences, d)
		}
	}
	for i := range older.Cases {
		if c := &older.Cases[i]; !stayed[c.ID] {
			differences = append(differences, Difference{Scenario: older.Name, Case: c.ID, OldKubernetes: older.Kubernetes, Old: older.shown(c)})
		}
	}
	return differences
}

// failing names what fails. Messages are left out: they hold names and times that differ in every run.
func (c *Case) failing() []string {
	var names []string
	for _, p := range c.Phases {
		for i := range p.Results {
			if result := &p.Results[i]; result.Verdict == Fail && result.subject() != "" {
				names = appendNew(names, result.subject())
			}
		}
	}
	return names
}
