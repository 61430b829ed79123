package scenarios

import (
	"slices"
	"strings"
)

// FieldRead is a field of an object that an expression reads.
type FieldRead struct {
	Pos Pos
	FieldPath
	// Kinds are those that the object can have there.
	Kinds []ObjectKind
}

// ObjectKind is the kind of an object or, with List, of a list's items.
type ObjectKind struct {
	APIVersion, Kind string
	List             bool
}

// FieldReads lists the fields of self and of saved objects that the steps read, wherever the file says what kind those are.
func (s *Scenario) FieldReads() []FieldRead {
	var reads []FieldRead
	for _, check := range s.Checks {
		roots := map[string][]ObjectKind{}
		// The first pass through `each` only learns what it leaves for the next phase.
		for i, list := range [][]Step{check.Setup, check.Each, check.Each, check.Finally} {
			before := roots["self"]
			for _, step := range list {
				if found := s.readsOf(step, roots); i != 1 {
					reads = append(reads, found...)
				}
			}
			if i == 1 {
				roots["self"] = union(roots["self"], before)
			}
		}
	}
	return reads
}

// readsOf returns a step's reads, and takes roots past it.
func (s *Scenario) readsOf(step Step, roots map[string][]ObjectKind) (reads []FieldRead) {
	note := func(exprs []*Expr, templates ...*Template) {
		var paths []FieldPath
		for _, e := range exprs {
			if e != nil {
				paths = append(paths, e.Paths()...)
			}
		}
		for _, t := range templates {
			if t != nil {
				paths = append(paths, t.Paths()...)
			}
		}
		for _, path := range paths {
			if kinds := roots[path.Root]; len(kinds) > 0 && !slices.ContainsFunc(kinds, ObjectKind.unknown) {
				reads = append(reads, FieldRead{step.Pos, path, kinds})
			}
		}
	}
	note([]*Expr{step.If, step.Rejected, step.Expr}, step.Arg, step.With)
	if chosen := step.chooses; chosen != nil && step.If == nil && step.Rejected == nil && !step.Optional {
		roots["self"] = []ObjectKind{*chosen}
	} else if chosen != nil {
		roots["self"] = union(roots["self"], []ObjectKind{*chosen})
	}
	note([]*Expr{step.Until}, step.Says)
	if step.Save != "" {
		roots["saved."+step.Save] = union(roots["saved."+step.Save], roots["self"])
	}
	return reads
}

func (k ObjectKind) unknown() bool {
	return k.Kind == "" || strings.Contains(k.APIVersion+k.Kind, "${")
}

// union gives up on an object that can be of many kinds, which keeps the work linear.
func union(a, b []ObjectKind) []ObjectKind {
	const most = 8
	all := slices.Clone(a)
	for _, k := range b {
		if !slices.Contains(all, k) {
			all = append(all, k)
		}
	}
	if len(all) > most {
		return []ObjectKind{{}}
	}
	return all
}
