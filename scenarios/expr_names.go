package scenarios

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// FieldPath is a chain of fields that an expression selects from an object.
type FieldPath struct {
	// Root is "self", or "saved." and a name.
	Root string
	// Fields has "[]" for an index, a computed key, or a loop's variable.
	Fields []string
	// Member says that the last of Fields is looked for, as with `in`. In a list it is a value, and no field.
	Member bool
}

// expressions returns each of a template's expressions once.
func (t *Template) expressions() []*Expr {
	var all []*Expr
	seen := map[*Expr]bool{}
	t.visit(func(part any) {
		if e, ok := part.(*Expr); ok && !seen[e] {
			all, seen[e] = append(all, e), true
		}
	})
	return all
}

// visit calls see for each part of a template, which may be nil, and for each member of its mappings.
func (t *Template) visit(see func(part any)) {
	var visit func(parts ...any)
	visit = func(parts ...any) {
		for _, part := range parts {
			see(part)
			switch part := part.(type) {
			case text:
				visit(part...)
			case []any:
				visit(part...)
			case object:
				for _, m := range part {
					see(m)
					visit(m.key, m.value)
				}
			}
		}
	}
	if t != nil {
		visit(t.root)
	}
}

// names are the fields, conditions and metrics that an expression asks for. CEL gives no error if one does not exist.
type names struct {
	chains     []*chain
	conditions []conditionType
	metrics    []MetricRead
}

// chain is a path that an expression selects. An extended one is the start of a longer one.
type chain struct {
	FieldPath
	extended bool
}

// conditionType is a type that is looked for among the conditions somewhere in an object.
type conditionType struct{ root, name string }

// origin is one thing that a part of an expression can stand for: a part of an object, or else a literal string.
type origin struct {
	chain   *chain
	literal string
	// lists counts the lists that the expression has put around it.
	lists int
}

// The limits keep the work linear in the length of an expression.
const maxOrigins, maxNames = 64, 4096

// loopVariables maps each variable of the enclosing loops to what it stands for.
type loopVariables map[string][]origin

func findNames(e ast.Expr) *names {
	n := &names{}
	n.follow(e, nil)
	return n
}

// paths returns the longest chains of fields that the expression selects from self and from saved objects.
func (n *names) paths() []FieldPath {
	var all []FieldPath
	for _, c := range n.chains {
		if !c.extended {
			all = append(all, c.FieldPath)
		}
	}
	return all
}

// follow notes the names in an expression, and returns what its value can stand for.
func (n *names) follow(e ast.Expr, bound loopVariables) []origin {
	if e.Kind() == ast.ComprehensionKind {
		loop, inner := e.AsComprehension(), loopVariables{}
		maps.Copy(inner, bound)
		inner[loop.IterVar()] = n.items(n.follow(loop.IterRange(), bound))
		inner[loop.AccuVar()] = n.follow(loop.AccuInit(), bound)
		inner[loop.AccuVar()] = mergeOrigins(inner[loop.AccuVar()], n.follow(loop.LoopStep(), inner))
		return n.follow(loop.Result(), inner)
	}
	var parts [][]origin
	for _, child := range children(e) {
		parts = append(parts, n.follow(child, bound))
	}
	switch e.Kind() {
	case ast.IdentKind:
		name := identifier(e)
		if origins, isBound := bound[name]; isBound {
			return origins
		} else if name == "self" || name == "saved" {
			return []origin{{chain: &chain{FieldPath: FieldPath{Root: name}}}}
		}
	case ast.LiteralKind:
		if literal, ok := e.AsLiteral().(types.String); ok {
			return []origin{{literal: string(literal)}}
		}
	case ast.SelectKind:
		if selected := n.selectField(parts[0], e.AsSelect().FieldName(), false); !e.AsSelect().IsTestOnly() {
			return selected
		}
	case ast.ListKind:
		list := mergeOrigins(parts...)
		for i := range list {
			list[i].lists++
		}
		return list
	case ast.CallKind:
		return n.call(e, parts)
	}
	return nil
}

// call is follow for a function or an operator. The target of a method is the first of args.
func (n *names) call(e ast.Expr, args [][]origin) []origin {
	switch e.AsCall().FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		var selected []origin
		for _, field := range literals(args[1]) {
			selected = mergeOrigins(selected, n.selectField(args[0], field, false))
		}
		if len(literals(args[1])) == 0 {
			return n.items(args[0])
		}
		return selected
	case operators.In:
		for _, field := range literals(args[0]) {
			n.selectField(args[1], field, true)
		}
		n.compare(args[0], itemsOfOwnLists(args[1]))
	case operators.Equals, operators.NotEquals:
		n.compare(args[0], args[1])
	case "sets.contains", "sets.intersects", "sets.equivalent":
		n.compare(itemsOfOwnLists(args[0]), itemsOfOwnLists(args[1]))
	case operators.Conditional:
		return mergeOrigins(args[1:]...)
	case operators.Add: // Two lists keep their items, but two strings make another.
		return slices.DeleteFunc(mergeOrigins(args...), func(o origin) bool { return o.chain == nil && o.lists == 0 })
	case "orValue", "or":
		return mergeOrigins(args...)
	case "value", "dyn", "string", "optional.of", "optional.ofNonZeroValue", "distinct", "reverse", "slice", "sort", "@sortByAssociatedKeys":
		return args[0]
	case "first", "last":
		return n.items(args[0])
	case "flatten":
		return slices.DeleteFunc(itemsOfOwnLists(args[0]), func(o origin) bool { return len(args) > 1 || o.chain == nil && o.lists == 0 })
	case "condition":
		for _, object := range args[0] {
			n.addConditions(object, literals(args[1]))
		}
	case metricFunction:
		n.addMetrics(literals(args[1]), children(e)[len(args)-1])
	}
	return nil
}

// selectField returns a field of each origin that is a part of an object.
func (n *names) selectField(from []origin, field string, member bool) (selected []origin) {
	for _, o := range from {
		switch {
		case o.chain == nil || o.lists > 0 || len(n.chains) >= maxNames:
		case o.chain.Root != "saved":
			longer := &chain{FieldPath: FieldPath{o.chain.Root, append(slices.Clip(o.chain.Fields), field), member}}
			o.chain.extended, n.chains, selected = true, append(n.chains, longer), append(selected, origin{chain: longer})
		case field != "[]":
			selected = append(selected, origin{chain: &chain{FieldPath: FieldPath{Root: "saved." + field}}})
		}
	}
	return selected
}

// items returns what the items of a list can stand for.
func (n *names) items(list []origin) []origin {
	return mergeOrigins(itemsOfOwnLists(list), n.selectField(list, "[]", false))
}

// compare notes the names that one side of a comparison looks for in the other.
func (n *names) compare(a, b []origin) {
	for _, sides := range [][2][]origin{{a, b}, {b, a}} {
		for _, o := range sides[0] {
			if o.chain == nil || o.lists > 0 {
				continue
			}
			fields := o.chain.Fields
			if slices.Equal(fields[max(len(fields)-3, 0):], []string{"conditions", "[]", "type"}) {
				n.addConditions(o, literals(sides[1]))
			} else if last := len(fields) - 1; last >= 0 && fields[last] == "[]" { // A loop over an object gives the names of its fields.
				parent := origin{chain: &chain{FieldPath: FieldPath{Root: o.chain.Root, Fields: fields[:last]}}}
				for _, field := range literals(sides[1]) {
					n.selectField([]origin{parent}, field, true)
				}
			}
		}
	}
}

func (n *names) addConditions(in origin, conditionTypes []string) {
	for _, name := range conditionTypes {
		if in.chain != nil && name != "" && len(n.conditions) < maxNames {
			n.conditions = append(n.conditions, conditionType{in.chain.Root, name})
		}
	}
}

// addMetrics takes the call's last argument, which may be the labels.
func (n *names) addMetrics(metrics []string, last ast.Expr) {
	var labels []string
	for _, entry := range last.AsMap().Entries() {
		if label, ok := entry.AsMapEntry().Key().AsLiteral().(types.String); ok {
			labels = append(labels, string(label))
		}
	}
	for _, name := range metrics {
		n.metrics = append(n.metrics, MetricRead{name, labels})
	}
}

// mergeOrigins returns a new slice with all the origins.
func mergeOrigins(choices ...[]origin) (all []origin) {
	for _, o := range slices.Concat(choices...) {
		if len(all) < maxOrigins && !slices.Contains(all, o) {
			all = append(all, o)
		}
	}
	return all
}

// itemsOfOwnLists returns the items of those lists that the expression has made itself.
func itemsOfOwnLists(list []origin) (items []origin) {
	for _, o := range list {
		if o.lists--; o.lists >= 0 {
			items = append(items, o)
		}
	}
	return items
}

func literals(origins []origin) (all []string) {
	for _, o := range origins {
		if o.chain == nil && o.lists == 0 {
			all = append(all, o.literal)
		}
	}
	return all
}
