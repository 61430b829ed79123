package standins

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// customField is a place in a custom resource, with what its definition says of it.
type customField struct {
	name   string
	schema manifests.Mapping
	// rules is the text of the CEL rules and the alternatives at this field and above it.
	rules string
	// constrained says that such a rule, or the need to be unique in a list, may depend on the value.
	constrained bool
}

// customResource replaces all the text that the definition leaves free, since no operator reads it here.
func (r *replacer) customResource(m *manifests.Manifest, d manifests.Definition) {
	var root customField
	for _, version := range d.Versions {
		if m.Object.Text("apiVersion") == m.Group+"/"+version.Text("name") {
			root = root.with(version.At("schema", "openAPIV3Schema"))
		}
	}
	for key, value := range m.Object {
		if key != "metadata" {
			m.Object[key] = r.custom(root.child(key), value)
		}
	}
}

// readsNoValue matches the parts of rules that only ask whether a field is there, and their messages.
var readsNoValue = regexp.MustCompile(`has\([\w.]*\)|"required":\[[^\]]*\]|"message":"(\\.|[^"\\])*"`)

// with returns the field with another schema, and that schema's rules added.
func (f customField) with(schema manifests.Mapping) customField {
	f.schema = schema
	for _, key := range []string{"x-kubernetes-validations", "allOf", "anyOf", "oneOf", "not"} {
		if schema[key] != nil {
			f.rules, f.constrained = f.rules+readsNoValue.ReplaceAllString(fields.JSON(schema[key]), ""), true
		}
	}
	f.constrained = f.constrained || schema["x-kubernetes-list-type"] == "set"
	return f
}

func (f customField) child(name string) customField {
	child := customField{name: name, rules: f.rules}
	for _, mention := range []string{"." + name, "?" + name, "'" + name, `"` + name} {
		child.constrained = child.constrained || strings.Contains(f.rules, mention)
	}
	if schema := f.schema.At("properties", name); schema != nil {
		return child.with(schema)
	}
	child.constrained = child.constrained || f.constrained && f.schema.At("additionalProperties") != nil
	return child.with(f.schema.At("additionalProperties"))
}

func (r *replacer) custom(f customField, value any) any {
	switch v := value.(type) {
	case []any:
		item := f.with(f.schema.At("items"))
		if keys := f.schema["x-kubernetes-list-map-keys"]; keys != nil {
			item.rules += fields.JSON(keys)
		}
		for i := range v {
			v[i] = r.custom(item, v[i])
		}
	case map[string]any:
		if f.name == "metadata" { // of an embedded object
			r.annotations(manifests.Mapping(v).At("annotations"))
			break
		}
		for key := range v {
			v[key] = r.custom(f.child(key), v[key])
		}
	case string:
		return r.customText(f, v)
	}
	return value
}

func (r *replacer) customText(f customField, text string) string {
	allowed, _ := f.schema["enum"].([]any)
	if slices.Contains([]string{"apiVersion", "kind", "name", "namespace"}, f.name) || slices.Contains(allowed, any(text)) {
		return text
	}
	if !f.constrained {
		candidates := candidatesFor(text, f.schema.Text("format"))
		if standIn, found := firstWithSameMatch(f.schema.Text("pattern"), text, candidates); found {
			return r.choose(f.name, text, standIn)
		}
	}
	// Only the API server can tell whether it would accept another value. This one may be a credential, whatever its name.
	r.kept.add(text, true)
	return text
}

// candidatesFor returns stand-ins that have a schema's format if the text has it, and none if that cannot be told.
func candidatesFor(text, format string) []string {
	// A schema counts characters, not bytes.
	plain := sameShape(strings.Map(func(r rune) rune { return min(r, unicode.MaxASCII) }, text))
	var asURL []string
	if parts := urlParts.FindStringSubmatch(text); parts != nil {
		asURL = []string{parts[1] + plain[len(parts[1]):]}
	}
	switch format {
	case "", "password":
		return slices.Concat([]string{plain}, asURL, []string{strings.NewReplacer("x", "a", "X", "A").Replace(plain)})
	case "uri", "url":
		return asURL
	case "byte":
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			return []string{base64.StdEncoding.EncodeToString([]byte(sameShape(string(decoded))))}
		}
	}
	return nil
}

// firstWithSameMatch returns the first candidate that matches a pattern exactly if the text does.
func firstWithSameMatch(pattern, text string, candidates []string) (standIn string, found bool) {
	compiled, err := regexp.Compile(pattern)
	for _, candidate := range candidates {
		// A definition with a broken pattern is refused, whatever the value.
		if err != nil || compiled.MatchString(candidate) == compiled.MatchString(text) {
			return candidate, true
		}
	}
	return "", false
}
