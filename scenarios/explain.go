package scenarios

import (
	"errors"
	"slices"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	celparser "github.com/google/cel-go/parser"
)

// Explain returns what the expression saw: its variables, field selections and
// function calls, in order, each with its value or "<missing>". Long values are cut.
func (e *Expr) Explain(vars Vars) []Value {
	activation := vars.activation()
	var values []Value
	for _, part := range partsToShow(e.ast.NativeRep().Expr()) {
		text, err := celparser.Unparse(part, e.ast.NativeRep().SourceInfo(), celparser.WrapOnColumn(maxExpressionBytes))
		if err != nil || slices.ContainsFunc(values, func(v Value) bool { return v.Expr == text }) {
			continue
		}
		if compiled, err := compile(text); err == nil {
			values = append(values, Value{Expr: text, Value: shorten(compiled.show(activation))})
		}
	}
	return values
}

// partsToShow returns the parts of an expression whose values a reader cannot see in its text.
func partsToShow(e ast.Expr) []ast.Expr {
	if len(usesOf(e, nil)) == 0 {
		return nil
	}
	if e.Kind() == ast.IdentKind || e.Kind() == ast.SelectKind || isIndex(e) {
		return []ast.Expr{e}
	}
	var parts []ast.Expr
	_, operator := operators.FindReverse(e.AsCall().FunctionName())
	operator = operator || e.AsCall().FunctionName() == operators.Conditional
	isCall := e.Kind() == ast.ComprehensionKind || e.Kind() == ast.CallKind && !operator
	if isCall {
		parts = append(parts, e)
	}
	for _, child := range children(e) {
		// The first 200 characters of a whole object say nothing.
		if !isCall || identifier(child) != "self" {
			parts = append(parts, partsToShow(child)...)
		}
	}
	if e.Kind() == ast.ComprehensionKind {
		c := e.AsComprehension()
		parts = append(parts, variablesIn(c.LoopStep(), c.IterVar())...)
	}
	return parts
}

// variablesIn returns the plain variables that a loop reads from outside.
func variablesIn(loop ast.Expr, bound string) []ast.Expr {
	var parts []ast.Expr
	for _, u := range usesOf(loop, []string{bound}) {
		if t := variables[u.name]; t == nil || t.Kind() != types.MapKind {
			parts = append(parts, ast.NewExprFactory().NewIdent(0, u.name))
		}
	}
	return parts
}

func (e *Expr) show(activation map[string]any) string {
	value, err := e.value(activation)
	if optional, ok := value.(*types.Optional); errors.Is(err, ErrMissing) || ok && !optional.HasValue() {
		return "<missing>"
	}
	if err != nil {
		return "<" + oneLine(err.Error()) + ">"
	}
	if d, ok := value.(types.Duration); ok {
		// Rounding up could show 20s beside a failed `elapsed >= duration("20s")`.
		if d.Abs() < time.Second {
			return d.Truncate(time.Millisecond).String()
		}
		return d.Truncate(100 * time.Millisecond).String()
	}
	plain, err := plainValue(value)
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return jsonText(plain)
}
