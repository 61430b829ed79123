package scenarios

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/gatematrix/gatematrix/matrix"
)

type compilation struct {
	expr *Expr
	err  error
}

// condition reads an expression that must be true or false.
func (p *parser) condition(n *node, what string, in scope) *Expr {
	text := p.text(n, what)
	if text == "" {
		return nil
	}
	if value, ok := parseBool(text); ok && !n.quoted {
		text = fmt.Sprint(value)
	}
	e, err := p.expression(n.pos, text, in)
	if err != nil {
		if strings.HasPrefix(text, "${") {
			err = errors.New("this is an expression already; leave out the ${ and }")
		}
		p.errorf(n.pos, "%s: %v", what, err)
		return nil
	}
	if t := e.ast.OutputType(); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
		p.errorf(n.pos, "%s must be true or false, but this expression is of type %s", what, t)
	}
	return e
}

func (p *parser) expression(pos Pos, text string, in scope) (*Expr, error) {
	c, done := p.compiled[text]
	if !done {
		if len(p.compiled) == maxExpressions {
			return nil, fmt.Errorf("the file has more expressions than the limit of %d", maxExpressions)
		}
		if p.stopped() {
			return nil, errors.New("not compiled")
		}
		p.timeCompiling(pos, func() { c.expr, c.err = compileCounting(text, &p.effort) })
		p.compiled[text] = c
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.expr, in.allows(c.expr)
}

var undeclared = regexp.MustCompile(`^undeclared reference to '([^']*)'`)

func compile(text string) (*Expr, error) { return compileCounting(text, new(0)) }

// compileCounting adds the effort of checking the expression to what its file has spent.
func compileCounting(text string, spent *int) (*Expr, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	if len(text) > maxExpressionBytes {
		return nil, fmt.Errorf("the expression is longer than the limit of %d bytes", maxExpressionBytes)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Parse(text)
	if issues.Err() == nil {
		effort := checkingEffort(checked.NativeRep().Expr())
		if effort > maxEffort {
			return nil, errTooComplex
		}
		*spent += effort
		checked, issues = env.Check(checked)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		if match := undeclared.FindStringSubmatch(first.Message); match != nil {
			return nil, unknownName(env, match[1])
		}
		return nil, fmt.Errorf("%s (at character %d of the expression)", shorten(first.Message), max(first.Location.Column(), 0)+1)
	}
	// cel-go gives a number near 2^64 for a size that it cannot estimate. Then only evaluation checks the cost.
	if cost, err := env.EstimateCost(checked, emptyInput{}); err == nil && cost.Max > maxCost && cost.Max < 1<<50 {
		return nil, fmt.Errorf("the expression can cost %d even on empty objects; the limit is %d", cost.Max, maxCost)
	}
	return newExpr(env, text, checked), nil
}

func unknownName(env *cel.Env, name string) error {
	names := slices.Concat(asStrings(matrix.Components()), sortedKeys(variables), sortedKeys(env.Functions()),
		[]string{"true", "false", "null", "has", "all", "exists", "exists_one", "filter", "map"})
	return fmt.Errorf("unknown variable or function %q%s", shorten(name), hint(name, names))
}

// emptyInput estimates cost as if every string, list and map from outside were empty.
type emptyInput struct{}

func (emptyInput) EstimateSize(checker.AstNode) *checker.SizeEstimate { return &checker.SizeEstimate{} }

func (emptyInput) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// scope says which variables an expression may use where it stands.
type scope struct {
	scenario *Scenario
	// statesOnly is for what is judged outside any step.
	statesOnly bool
}

func (in scope) allows(e *Expr) error {
	for _, u := range e.uses {
		axis := u.name
		switch u.name {
		case "phase", "minor", "last":
			continue
		case "first", "previous", "ever":
			if axis = u.field; axis == "" {
				continue
			}
		case "node2", "ns", "node", "self", "saved", "elapsed", "output", "outputs", "warnings", metricFunction:
			if in.statesOnly {
				return fmt.Errorf("%s is not known here, only the components' states, phase, last and minor; put the condition on a step", u.name)
			}
			if u.name == "node2" && !in.scenario.hasAxis(matrix.Kubelet2) {
				return errors.New("there is no node2: kubelet2 is not an axis of the matrix")
			}
			continue
		}
		// Without cases the matrix has an error of its own, and its axes are not all known.
		if len(in.scenario.Cases) > 0 && !in.scenario.hasAxis(matrix.Component(axis)) {
			var axes []string
			for _, a := range in.scenario.Axes {
				axes = append(axes, string(a.Component))
			}
			return fmt.Errorf("%s is not an axis of the matrix%s", shorten(axis), hint(axis, axes))
		}
	}
	return nil
}

// use is a variable that an expression reads, with the field that it selects, if that is fixed.
type use struct{ name, field string }

// checked leaves out a field of self, which nothing can check before a run.
func (u use) checked() use {
	if u.name == "self" {
		u.field = ""
	}
	return u
}

// usesOf leaves out the names that are bound, by a comprehension around e or in it.
func usesOf(e ast.Expr, bound []string) []use {
	if name := identifier(e); name == metricsVariable {
		return []use{{name: metricFunction}}
	} else if name != "" {
		_, declared := variables[name]
		declared = declared || slices.Contains(matrix.Components(), matrix.Component(name))
		if !declared || slices.Contains(bound, name) {
			return nil
		}
		return []use{{name: name}}
	}
	if e.Kind() == ast.ComprehensionKind {
		c := e.AsComprehension()
		inner := append(slices.Clone(bound), c.IterVar(), c.AccuVar())
		return slices.Concat(usesOf(c.IterRange(), bound), usesOf(c.AccuInit(), bound), usesOf(c.LoopStep(), inner), usesOf(c.Result(), inner))
	}
	var uses []use
	parts := children(e)
	for _, part := range parts {
		uses = append(uses, usesOf(part, bound)...)
	}
	if field := selectedField(e); field != "" && len(uses) > 0 && identifier(parts[0]) != "" {
		uses[0].field = field
	}
	return uses
}

func identifier(e ast.Expr) string { return strings.TrimPrefix(e.AsIdent(), ".") }

// selectedField returns the b of a.b, a.?b and a["b"].
func selectedField(e ast.Expr) string {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().FieldName()
	}
	if isIndex(e) {
		field, _ := e.AsCall().Args()[1].AsLiteral().(types.String)
		return string(field)
	}
	return ""
}

func isIndex(e ast.Expr) bool {
	name := e.AsCall().FunctionName()
	return name == operators.Index || name == operators.OptIndex || name == operators.OptSelect
}

// children returns a comprehension's range but not its loop, which has variables of its own.
func children(e ast.Expr) []ast.Expr {
	var parts []ast.Expr
	switch e.Kind() {
	case ast.SelectKind:
		parts = append(parts, e.AsSelect().Operand())
	case ast.CallKind:
		if e.AsCall().IsMemberFunction() {
			parts = append(parts, e.AsCall().Target())
		}
		parts = append(parts, e.AsCall().Args()...)
	case ast.ListKind:
		parts = e.AsList().Elements()
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.ComprehensionKind:
		parts = append(parts, e.AsComprehension().IterRange())
	}
	return parts
}
