package scenarios

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"

	"github.com/gatematrix/gatematrix/matrix"
)

// schemaFrame is the schema without the components, verbs and invariants, which come from their tables.
//
//go:embed schema.json
var schemaFrame []byte

// Schema returns a JSON Schema of the scenario format, for editors. The loader
// checks more, such as expressions and the names that steps refer to.
func Schema() []byte {
	var root map[string]any
	if err := json.Unmarshal(schemaFrame, &root); err != nil {
		panic(err) // the file is built in
	}
	at := func(path ...string) map[string]any {
		place := root
		for _, key := range path {
			place = place[key].(map[string]any)
		}
		return place
	}
	var names []string
	programs := map[string]property{}
	for _, component := range matrix.Components() {
		axis := property{Description: "The sequences of " + string(component) + ".", Ref: "#/definitions/axis"}
		at("properties", "matrix", "properties")[string(component)] = axis
		names = append(names, string(component))
		if program := component.Info().Program; !slices.Contains(names, program) {
			names, programs["^"+program+"$"] = append(names, program), axis
		}
	}
	at("properties", "matrix")["patternProperties"] = programs
	at("definitions")["component"] = property{Enum: names}
	at("definitions", "known", "properties", "invariant")["enum"] = invariants

	for _, v := range verbs {
		at("definitions", "step", "properties")[string(v.verb)] = v.schema
		for _, option := range v.options {
			dependencies, takers := at("definitions", "step", "dependencies"), property{AnyOf: anyKey(verbsTaking(option))}
			if dependencies[option] == nil {
				dependencies[option] = takers
			}
		}
	}
	at("definitions", "step")["oneOf"] = anyKey(verbNames())
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // it holds nothing that JSON lacks
	}
	return append(text, '\n')
}

// property is as much of JSON Schema as the tables need.
type property struct {
	Description string              `json:"description,omitempty"`
	Ref         string              `json:"$ref,omitempty"`
	Type        []string            `json:"type,omitempty"`
	Enum        []string            `json:"enum,omitempty"`
	AnyOf       []property          `json:"anyOf,omitempty"`
	MinLength   int                 `json:"minLength,omitempty"`
	MinItems    int                 `json:"minItems,omitempty"`
	Items       *property           `json:"items,omitempty"`
	Required    []string            `json:"required,omitempty"`
	Properties  map[string]property `json:"properties,omitempty"`
	Additional  *bool               `json:"additionalProperties,omitempty"`
}

func anyKey(keys []string) []property {
	var choices []property
	for _, key := range keys {
		choices = append(choices, property{Required: []string{key}})
	}
	return choices
}

func textProperty(description string) property {
	return property{Description: description, Type: []string{"string"}}
}

func celProperty(description string) property {
	return property{Description: description, Type: []string{"string", "boolean"}, MinLength: 1}
}

func mappingProperty(description string, keys map[string]property, required ...string) property {
	return property{Description: description, Type: []string{"object"}, Properties: keys, Required: required, Additional: new(false)}
}

func (p property) orText() property {
	p.Type = append(p.Type, "string")
	return p
}

// referenceProperty describes a mapping that names a kind, and has one more key.
func referenceProperty(description, key string, value property, required ...string) property {
	return mappingProperty(description, map[string]property{
		"apiVersion": textProperty("The API group and version."),
		"kind":       textProperty("The kind."),
		"namespace":  textProperty("Default: the check's namespace."),
		key:          value,
	}, append([]string{"apiVersion", "kind"}, required...)...)
}

// componentProperty describes a mapping that names a component.
func componentProperty(description string, more map[string]property, required ...string) property {
	keys := map[string]property{"component": {Description: "The component.", Ref: "#/definitions/component"}}
	maps.Copy(keys, more)
	return mappingProperty(description, keys, append([]string{"component"}, required...)...)
}
