package scenarios

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/gatematrix/gatematrix/matrix"
)

var (
	statesType = cel.MapType(cel.StringType, cel.BoolType)
	objectType = cel.MapType(cel.StringType, cel.DynType)

	// variables are those beside the components' own.
	variables = map[string]*cel.Type{
		"first": statesType, "previous": statesType, "ever": statesType,
		"phase": cel.IntType, "minor": cel.IntType, "last": cel.BoolType,
		"ns": cel.StringType, "node": cel.StringType, "node2": cel.StringType,
		"self": objectType, "saved": cel.MapType(cel.StringType, objectType),
		"elapsed": cel.DurationType, "output": cel.StringType,
		"outputs": cel.MapType(cel.StringType, cel.StringType), "warnings": cel.ListType(cel.StringType),
	}
)

// environment declares every variable. A scope narrows them for one place in a scenario.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Sets(),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableMacroCallTracking(),
		cel.ParserRecursionLimit(maxDepth),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		cel.Function("condition", cel.Overload("condition_object_string",
			[]*cel.Type{objectType, cel.StringType}, cel.StringType, cel.BinaryBinding(conditionStatus))),
		cel.Function("fromJson", cel.Overload("fromJson_string",
			[]*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(fromJSON))),
		cel.Function("toJson", cel.Overload("toJson_dyn",
			[]*cel.Type{cel.DynType}, cel.StringType, cel.UnaryBinding(toJSON))),
	}
	for name, t := range variables {
		options = append(options, cel.Variable(name, t))
	}
	for _, component := range matrix.Components() {
		options = append(options, cel.Variable(string(component), cel.BoolType))
	}
	return cel.NewEnv(append(options, functionsOfVariables()...)...)
})

func (v Vars) activation() map[string]any {
	states := func(m map[matrix.Component]bool) map[string]any {
		out := make(map[string]any, len(m))
		for component, on := range m {
			out[string(component)] = on
		}
		return out
	}
	saved := make(map[string]any, len(v.Saved))
	for name, object := range v.Saved {
		if object != nil {
			saved[name] = object
		}
	}
	a := states(v.Now)
	a["first"], a["previous"], a["ever"] = states(v.First), states(v.Previous), states(v.Ever)
	a["phase"], a["minor"], a["last"] = v.Phase, v.Minor, v.Last
	a["ns"], a["node"], a["node2"] = v.Namespace, v.Node, v.Node2
	a["saved"], a["elapsed"], a["output"] = saved, v.Elapsed, v.Output
	a["outputs"], a["warnings"], a[metricsVariable] = v.Outputs, v.Warnings, samples(v.Metrics)
	if v.Self != nil {
		a["self"] = v.Self
	}
	return a
}

func conditionStatus(object, conditionType ref.Val) ref.Val {
	field := func(v ref.Val, name string) ref.Val {
		if m, ok := v.(traits.Mapper); ok {
			if value, found := m.Find(types.String(name)); found {
				return value
			}
		}
		return types.String("")
	}
	if conditions, ok := field(field(object, "status"), "conditions").(traits.Lister); ok {
		for it := conditions.Iterator(); it.HasNext() == types.True; {
			if condition := it.Next(); field(condition, "type").Equal(conditionType) == types.True {
				return field(condition, "status")
			}
		}
	}
	return types.String("")
}

func fromJSON(text ref.Val) ref.Val {
	var value any
	if err := kubejson.Unmarshal(fmt.Append(nil, text.Value()), &value); err != nil {
		return types.NewErr("fromJson: %v", err)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func toJSON(v ref.Val) ref.Val {
	value, err := plainValue(v)
	if err != nil {
		return types.NewErr("toJson: %v", err)
	}
	return types.String(jsonText(value))
}

// jsonText returns the JSON of a value that plainValue returned. Every such value has a JSON form.
func jsonText(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// plainValue copies a CEL value into the types that unstructured objects hold.
func plainValue(v ref.Val) (any, error) {
	c := copier{left: maxExpandedBytes}
	return c.copy(v)
}

// copier limits the size of the copy: CEL can cheaply build a huge value out of shared parts.
type copier struct{ left int }

func (c *copier) copy(v ref.Val) (any, error) {
	if c.left -= 8; c.left < 0 {
		return nil, fmt.Errorf("the value passes the limit of %d MiB", maxExpandedBytes>>20)
	}
	switch v := v.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int:
		return v.Value(), nil
	case types.String:
		c.left -= len(v)
		return string(v), nil
	case types.Uint:
		if v <= math.MaxInt64 {
			return int64(v), nil
		}
	case types.Double:
		if f := float64(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return f, nil
		}
	case types.Bytes:
		c.left -= len(v)
		return base64.StdEncoding.EncodeToString(v), nil
	case types.Duration:
		return v.String(), nil
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339Nano), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return c.copy(v.GetValue())
	case traits.Mapper:
		return c.copyMap(v)
	case traits.Lister:
		list := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			item, err := c.copy(it.Next())
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
	return nil, fmt.Errorf("the %s %v has no JSON form", v.Type().TypeName(), v)
}

func (c *copier) copyMap(m traits.Mapper) (any, error) {
	out := map[string]any{}
	for it := m.Iterator(); it.HasNext() == types.True; {
		key := it.Next()
		value, err := c.copy(m.Get(key))
		if err != nil {
			return nil, err
		}
		out[fmt.Sprint(key.Value())] = value
	}
	return out, nil
}
