package scenarios

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// ErrMissing is wrapped by the error of an expression that reads a field, key or
// index that is not there, or self or a saved object that no step has set.
var ErrMissing = errors.New("missing")

// Expr is a compiled CEL expression. It is safe for concurrent use.
type Expr struct {
	text string
	ast  *cel.Ast
	uses []use
	// program is built on first use, which keeps loading the catalogue quick.
	program func() (cel.Program, error)
	// names are found on first use too.
	names func() *names
}

func newExpr(env *cel.Env, text string, checked *cel.Ast) *Expr {
	var uses []use
	for _, u := range usesOf(checked.NativeRep().Expr(), nil) {
		if !slices.Contains(uses, u.checked()) {
			uses = append(uses, u.checked())
		}
	}
	return &Expr{text: text, ast: checked, uses: uses,
		names: sync.OnceValue(func() *names { return findNames(checked.NativeRep().Expr()) }),
		program: sync.OnceValues(func() (cel.Program, error) {
			return env.Program(checked, cel.CostLimit(maxCost), cel.CostTrackerOptions(searchCosts()...), cel.InterruptCheckFrequency(100))
		})}
}

// String returns the expression as written, on one line.
func (e *Expr) String() string { return oneLine(e.text) }

// Reads reports whether the expression uses a variable, such as "output". A loop's variable of that name does not count.
func (e *Expr) Reads(variable string) bool {
	return slices.ContainsFunc(e.uses, func(u use) bool { return u.name == variable })
}

// ReadsSaved reports whether the expression reads the object that was saved under a name.
func (e *Expr) ReadsSaved(name string) bool { return slices.Contains(e.uses, use{"saved", name}) }

// Eval judges the expression.
func (e *Expr) Eval(vars Vars) (bool, error) {
	value, err := e.value(vars.activation())
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the expression must be true or false, but is of type %s", value.Type().TypeName())
	}
	return bool(result), nil
}

// cel-go exports no types for these errors. TestEvalMissing pins their wording.
var missingError = regexp.MustCompile(`^(no such key|no such attribute|index out of (bounds|range)|index '-?\d+' out of range|optional\.none\(\) dereference)`)

func (e *Expr) value(activation map[string]any) (ref.Val, error) {
	program, err := e.program()
	if err != nil {
		return nil, err
	}
	// The cost model counts some work too low, so time is bounded as well.
	ctx, cancel := context.WithTimeout(context.Background(), maxEvalTime)
	defer cancel()
	value, _, err := program.ContextEval(ctx, activation)
	if err != nil && strings.Contains(err.Error(), "*types.Err is not traits.Lister") {
		// The cost tracker of distinct() and sort() panics on an argument that is an error, and hides it.
		value, err = e.evalWithoutCostLimit(ctx, activation)
	}
	switch {
	case err == nil:
		return value, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the expression ran past the limit of %s", maxEvalTime)
	case missingError.MatchString(err.Error()):
		return nil, fmt.Errorf("%w: %w", ErrMissing, err)
	}
	return nil, err
}

func (e *Expr) evalWithoutCostLimit(ctx context.Context, activation map[string]any) (ref.Val, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	program, err := env.Program(e.ast, cel.InterruptCheckFrequency(100))
	if err != nil {
		return nil, err
	}
	value, _, err := program.ContextEval(ctx, activation)
	return value, err
}
