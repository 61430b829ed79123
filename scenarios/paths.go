package scenarios

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
)

// FieldPath is a chain of fields that an expression selects from an object.
type FieldPath struct {
	// Root is "self", or "saved." and a name.
	Root string
	// Fields has "[]" for an index, a computed key, or a loop's variable.
	Fields []string
}

// Paths returns the longest chains of fields that the expression selects from self and from saved objects.
func (e *Expr) Paths() []FieldPath { return pathsIn(e.ast.NativeRep().Expr(), nil) }

// Paths returns those of all the template's expressions.
func (t *Template) Paths() []FieldPath {
	var all []FieldPath
	seen := map[*Expr]bool{}
	var visit func(parts ...any)
	visit = func(parts ...any) {
		for _, part := range parts {
			switch part := part.(type) {
			case *Expr:
				if !seen[part] {
					all, seen[part] = append(all, part.Paths()...), true
				}
			case text:
				visit(part...)
			case []any:
				visit(part...)
			case object:
				for _, m := range part {
					visit(m.key, m.value)
				}
			}
		}
	}
	visit(t.root)
	return all
}

// loopVariables maps each variable of the enclosing loops to the items that it stands for, or to nil if they are no object's.
type loopVariables map[string]*FieldPath

func pathsIn(e ast.Expr, bound loopVariables) []FieldPath {
	var all []FieldPath
	if path := pathOf(e, bound); path != nil && (e.Kind() == ast.SelectKind || isIndex(e)) {
		if len(path.Fields) > 0 {
			all = append(all, *path)
		}
		// An index, or a default for a part of the chain, has paths of its own.
		for ; e.Kind() != ast.IdentKind; e = children(e)[0] {
			for _, argument := range children(e)[1:] {
				all = append(all, pathsIn(argument, bound)...)
			}
		}
		return all
	}
	for _, child := range children(e) {
		all = append(all, pathsIn(child, bound)...)
	}
	if e.Kind() == ast.ComprehensionKind {
		loop, inner := e.AsComprehension(), loopVariables{}
		maps.Copy(inner, bound)
		inner[loop.AccuVar()], inner[loop.IterVar()] = nil, pathOf(loop.IterRange(), bound).with("[]")
		all = slices.Concat(all, pathsIn(loop.AccuInit(), bound), pathsIn(loop.LoopStep(), inner), pathsIn(loop.Result(), inner))
	}
	return all
}

// pathOf returns nil unless the expression is itself a part of an object.
func pathOf(e ast.Expr, bound loopVariables) *FieldPath {
	name, function := identifier(e), e.AsCall().FunctionName()
	if path, isBound := bound[name]; isBound {
		return path
	}
	switch {
	case name == "self" || name == "saved":
		return &FieldPath{Root: name}
	case e.AsCall().IsMemberFunction() && (function == "orValue" || function == "value"):
		return pathOf(children(e)[0], bound)
	case e.Kind() != ast.SelectKind && !isIndex(e):
		return nil
	}
	path, field := pathOf(children(e)[0], bound), selectedField(e)
	switch {
	case field == "":
		return path.with("[]")
	case path != nil && path.Root == "saved":
		return &FieldPath{Root: "saved." + field}
	}
	return path.with(field)
}

// with returns nil for no path, and for a saved object whose name is not known.
func (p *FieldPath) with(field string) *FieldPath {
	if p == nil || p.Root == "saved" {
		return nil
	}
	return &FieldPath{p.Root, append(slices.Clip(p.Fields), field)}
}
