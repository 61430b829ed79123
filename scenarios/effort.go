package scenarios

import (
	"errors"
	"slices"
	"time"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

var errTooComplex = errors.New("checking its types would take too long: it has too many operations, " +
	"or builds lists and maps out of each other too deeply; split it up")

// checkingEffort bounds the work of cel-go's type checker on a parsed expression, which
// cannot be interrupted and has no limit of its own. For each node the checker copies a table that
// grows with the calls and the empty lists and maps, and prints the node's type at each of its levels. A type grows by
// a level with each wrapping, and can double with each map whose key is computed.
func checkingEffort(root ast.Expr) int {
	nodes, table, typeSize, doublings := 0, 0, 2, 0
	computed := func(e ast.Expr) bool { return e.Kind() != ast.LiteralKind }
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		nodes++
		switch e.Kind() {
		case ast.CallKind:
			table++
			if slices.Contains(wrappers, e.AsCall().FunctionName()) {
				typeSize++
			}
		case ast.ListKind:
			if e.AsList().Size() == 0 {
				table += unknownType
			} else if slices.ContainsFunc(e.AsList().Elements(), computed) {
				typeSize++
			}
		case ast.MapKind:
			entries := e.AsMap().Entries()
			if len(entries) == 0 {
				table += 2 * unknownType
			} else if slices.ContainsFunc(entries, func(entry ast.EntryExpr) bool { return computed(entry.AsMapEntry().Key()) }) {
				doublings++
			} else if slices.ContainsFunc(entries, func(entry ast.EntryExpr) bool { return computed(entry.AsMapEntry().Value()) }) {
				typeSize += 2
			}
		}
	}))
	size := float64(typeSize) * float64(int(1)<<min(doublings, 30))
	return int(min(float64(nodes)*(float64(table)+size*float64(typeSize+doublings)), 2*maxFileEffort))
}

// unknownType is the measured weight, beside a call, of a type that the checker has to infer.
const unknownType = 5

// timeCompiling runs one part of compiling a file, and refuses the file once it passes the limit of effort or of time.
// The limit of time catches what checkingEffort cannot: text that the parser of CEL or of patterns is slow on.
func (p *parser) timeCompiling(pos Pos, work func()) {
	start := time.Now()
	work()
	if p.compiling += time.Since(start); p.compiling > maxCompileTime || p.effort > maxFileEffort {
		delete(p.noMoreErrorsAt, pos)
		p.errorf(pos, "the file's expressions and patterns together take too long to compile; split the file")
		p.overBudget = true
	}
}

// stopped reports whether the file is refused already, so that it is not worth looking for more errors.
func (p *parser) stopped() bool { return p.overBudget || len(p.problems) > maxErrors }

// wrappers are the functions whose result's type holds their argument's.
var wrappers = []string{"of", "ofNonZeroValue", overloads.TypeConvertType}

// searchCosts charges a search by the length of its text. cel-go charges text times pattern,
// the worst case, by which one ordinary pattern over an API server's metrics passes the limit.
// Only a pattern longer than an expression, and so not written by hand, is still charged that way.
func searchCosts() []interpreter.CostTrackerOption {
	linear := func(args []ref.Val, _ ref.Val) *uint64 {
		text, _ := args[0].(types.String)
		pattern, _ := args[1].(types.String)
		if len(pattern) > maxExpressionBytes {
			return nil
		}
		return new(uint64(1 + len(text)/100 + len(pattern)/4))
	}
	var options []interpreter.CostTrackerOption
	for _, id := range []string{overloads.Matches, overloads.MatchesString, overloads.ContainsString, "string_index_of_string", "string_last_index_of_string"} {
		options = append(options, interpreter.OverloadCostTracker(id, linear))
	}
	return options
}
