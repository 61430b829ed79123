package scenarios

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/client-go/util/cert"
)

// A CEL function sees only its arguments, so macros pass these functions the variable that they read.
// metricsVariable cannot be spelled in an expression. Its uses have the name of its function.
const metricsVariable, metricFunction = "@metrics", "metric"

var samplesType = cel.OpaqueType("samples")

func functionsOfVariables() []cel.EnvOption {
	withVariable := func(function, variable string, args int) cel.Macro {
		return cel.GlobalMacro(function, args, func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
			return f.NewCall(function, append([]ast.Expr{f.NewIdent(variable)}, args...)...), nil
		})
	}
	return []cel.EnvOption{
		cel.Variable(metricsVariable, samplesType),
		cel.Macros(withVariable(metricFunction, metricsVariable, 1), withVariable(metricFunction, metricsVariable, 2), withVariable("servingCert", "ns", 1)),
		// The sum is a double. Declared as one, it could not be compared with == to an integer.
		cel.Function(metricFunction,
			cel.Overload("metric_string", []*cel.Type{samplesType, cel.StringType}, cel.DynType, cel.FunctionBinding(sumMetric)),
			cel.Overload("metric_string_map", []*cel.Type{samplesType, cel.StringType, objectType}, cel.DynType, cel.FunctionBinding(sumMetric))),
		cel.Function("servingCert", cel.Overload("servingCert_string",
			[]*cel.Type{cel.StringType, cel.StringType}, cel.MapType(cel.StringType, cel.StringType), cel.BinaryBinding(servingCert))),
	}
}

// samples is a ref.Val that CEL only hands on.
type samples []Sample

func (s samples) Type() ref.Type                          { return samplesType }
func (s samples) Value() any                              { return []Sample(s) }
func (samples) Equal(ref.Val) ref.Val                     { return types.False }
func (samples) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (samples) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

// sumMetric takes the samples, a name, and perhaps labels, whose values may be numbers.
func sumMetric(args ...ref.Val) ref.Val {
	wanted := map[string]string{}
	if len(args) > 2 {
		value, err := plainValue(args[2])
		if err != nil {
			return types.NewErr("metric: %v", err)
		}
		labels, _ := value.(map[string]any)
		for label, value := range labels {
			wanted[label] = fmt.Sprint(value)
		}
	}
	all, _ := args[0].(samples)
	name, _ := args[1].(types.String)
	sum := 0.0
	for _, sample := range all {
		if sample.Name == string(name) && sample.has(wanted) {
			sum += sample.Value
		}
	}
	return types.Double(sum)
}

// has takes a label that is absent for an empty one, as Prometheus does.
func (s Sample) has(labels map[string]string) bool {
	for label, value := range labels {
		if s.Labels[label] != value {
			return false
		}
	}
	return true
}

// servingCerts maps a host to a func() ref.Val, so that a Secret and a caBundle get the same certificate.
var servingCerts sync.Map

func servingCert(namespace, service ref.Val) ref.Val {
	host := fmt.Sprintf("%v.%v.svc", service.Value(), namespace.Value())
	stored, _ := servingCerts.LoadOrStore(host, sync.OnceValue(func() ref.Val {
		chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		if err != nil {
			return types.NewErr("servingCert: %v", err)
		}
		_, ca := pem.Decode(chain) // the authority follows the server's own certificate
		encode := base64.StdEncoding.EncodeToString
		return types.NewStringStringMap(types.DefaultTypeAdapter, map[string]string{"cert": encode(chain), "key": encode(key), "ca": encode(ca)})
	}))
	generate, _ := stored.(func() ref.Val)
	return generate()
}
