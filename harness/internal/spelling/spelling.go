// Package spelling finds the names that a check asks for and that do not exist. Such a field
// or condition is always absent, and such a metric always 0, so `!has(self.typo)` would pass for ever.
//
// OpenAPI lists every field, so any other is a fault. Nothing lists every metric or type of
// condition, so one of those is a fault only if it is a near miss of one that exists.
package spelling

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/scenarios"
)

// Check follows the names of one check through the phases of one case. It learns nothing from other cases.
type Check struct {
	scenario *scenarios.Scenario
	reads    []*reads
	byStep   map[*scenarios.Step][]*reads
	// releases are those of the API servers so far.
	releases []string
	// metrics has the names of the labels of each metric that has been seen.
	metrics map[string]map[string]bool
	// conditions has the types that have been seen.
	conditions map[string]bool
}

// reads are those of a step, with what is known of them.
type reads struct {
	scenarios.Reads
	// reached says that they have been evaluated. A step that the case never runs may be meant for another release.
	reached bool
	// lookups has an entry for each of Fields.
	lookups []lookup
}

// lookup is what the API servers have said of a field.
type lookup struct {
	exists bool
	// missing is from the first server that has the kind and not the field, unless a later one shows it to be a typo.
	missing *unknownName
	// maybeOtherKind says that the field may belong to another of the object's kinds, which is not served. Only a near miss counts then.
	maybeOtherKind bool
}

// unknownName is a name that does not exist, with a sentence that says so, and the nearest that does, if any.
type unknownName struct{ name, message, nearest string }

// isTypo reports whether the name is a typo of its nearest one.
func (u *unknownName) isTypo() bool {
	return u != nil && u.nearest != "" && mistyped(u.name, u.nearest)
}

// Fault is the error of a step that asks for names which do not exist.
type Fault struct {
	Step    *scenarios.Step
	unknown []unknownName
}

func (f Fault) Error() string {
	var sentences, names []string
	for _, u := range f.unknown {
		sentence := u.message + "."
		if u.nearest != "" {
			sentence = fmt.Sprintf("%s; did you mean %s?", u.message, u.nearest)
		}
		if sentences = append(sentences, sentence); !slices.Contains(names, u.name) {
			names = append(names, u.name)
		}
	}
	return fmt.Sprintf("%s If you mean a name that the release lacks, add `absentNames: [%s]` to the scenario",
		strings.Join(sentences, " "), strings.Join(names, ", "))
}

// NewCheck returns a Check for one that has not started.
func NewCheck(s *scenarios.Scenario, check *scenarios.Check) *Check {
	c := &Check{scenario: s, byStep: map[*scenarios.Step][]*reads{}, metrics: map[string]map[string]bool{}, conditions: map[string]bool{}}
	for _, found := range s.ReadsOf(check) {
		r := &reads{Reads: found, lookups: make([]lookup, len(found.Fields))}
		c.reads, c.byStep[r.Step] = append(c.reads, r), append(c.byStep[r.Step], r)
	}
	return c
}

// Reach notes that a step's `if` has been judged, and whether the step is to run. vars gives the kinds that the file leaves open.
func (c *Check) Reach(step *scenarios.Step, runs bool, vars scenarios.Vars) {
	c.SeeConditions(vars.Self)
	for _, r := range c.byStep[step] {
		if !runs && !r.OfIf {
			continue
		}
		r.reached = true
		for i := range r.Fields {
			fillKinds(&r.Fields[i].Kinds, r.Fields[i].Root, vars)
		}
		for i := range r.Conditions {
			fillKinds(&r.Conditions[i].Kinds, r.Conditions[i].Root, vars)
		}
	}
}

func fillKinds(kinds *[]scenarios.ObjectKind, root string, vars scenarios.Vars) {
	object := vars.Self
	if name, saved := strings.CutPrefix(root, "saved."); saved {
		object = vars.Saved[name]
	}
	apiVersion, _ := object["apiVersion"].(string)
	if kind, _ := object["kind"].(string); *kinds == nil && kind != "" {
		*kinds = []scenarios.ObjectKind{{APIVersion: apiVersion, Kind: kind}}
	}
}

// LookUpFields asks a phase's API servers for the fields that no earlier phase has had.
func (c *Check) LookUpFields(ctx context.Context, servers []*Server) error {
	for _, server := range servers {
		if !slices.Contains(c.releases, server.release) {
			c.releases = append(c.releases, server.release)
		}
		for _, r := range c.reads {
			for i, field := range r.Fields {
				if err := r.lookups[i].ask(ctx, server, field); err != nil {
					return fmt.Errorf("reading the API server's OpenAPI, to check the spelling of fields: %w", err)
				}
			}
		}
	}
	return nil
}

// ask accepts a field that any of an object's possible kinds has. A server that does not serve a kind does not count.
func (l *lookup) ask(ctx context.Context, server *Server, field scenarios.FieldRead) error {
	for _, kind := range field.Kinds {
		if l.exists {
			break
		}
		doc, err := server.document(ctx, kind.APIVersion)
		if err != nil {
			return err
		}
		missing, described := doc.missingField(kind, field.FieldPath)
		if l.exists = described && missing == nil; l.missing == nil || missing.isTypo() && !l.missing.isTypo() {
			l.missing = missing
		}
		l.maybeOtherKind = l.maybeOtherKind || !described && len(field.Kinds) > 1
	}
	return nil
}

// Faults returns one for each step that has asked for a name which nothing so far has shown to exist.
func (c *Check) Faults() (faults []Fault) {
	for _, r := range c.reads {
		if !r.reached {
			continue
		}
		for _, u := range c.unknownNames(r) {
			if slices.Contains(c.scenario.AbsentNames, u.name) {
				continue
			}
			if len(faults) == 0 || faults[len(faults)-1].Step != r.Step {
				faults = append(faults, Fault{Step: r.Step})
			}
			if fault := &faults[len(faults)-1]; !slices.Contains(fault.unknown, u) {
				fault.unknown = append(fault.unknown, u)
			}
		}
	}
	return faults
}

func (c *Check) unknownNames(r *reads) (unknown []unknownName) {
	for _, l := range r.lookups {
		if !l.exists && l.missing != nil && (!l.maybeOtherKind || l.missing.isTypo()) {
			u := *l.missing
			u.message += " in Kubernetes " + strings.Join(c.releases, " or ")
			unknown = append(unknown, u)
		}
	}
	for _, read := range r.Metrics {
		unknown = append(unknown, c.unknownMetric(read)...)
	}
	for _, read := range r.Conditions {
		unknown = append(unknown, c.unknownCondition(read)...)
	}
	return unknown
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
