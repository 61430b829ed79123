package probe

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
)

// customField is a place in a custom resource, with what its definition says of it.
type customField struct {
	name   string
	schema tree
	// rules is the text of the CEL rules and the alternatives at this field and above it.
	rules string
	// ruled says that such a rule, or the need to be unique in a list, may depend on the value.
	ruled bool
	// sensitive says that the field or the one above it is named like a credential, or holds variables or arguments.
	sensitive bool
}

// customResource replaces all the text that the definition leaves free, since no operator reads it here.
func (h *hider) customResource(m *manifest, d definition) {
	var root customField
	for _, version := range d.versions {
		if m.object.text("apiVersion") == m.group+"/"+version.text("name") {
			root = root.with(version.at("schema", "openAPIV3Schema"))
		}
	}
	for key, value := range m.object {
		if key != "metadata" {
			m.object[key] = h.custom(root.child(key), value)
		}
	}
}

// readsNoValue matches the parts of rules that only ask whether a field is there, and their messages.
var readsNoValue = regexp.MustCompile(`has\([\w.]*\)|"required":\[[^\]]*\]|"message":"(\\.|[^"\\])*"`)

// with returns the field with another schema, and that schema's rules added.
func (f customField) with(schema tree) customField {
	f.schema = schema
	for _, key := range []string{"x-kubernetes-validations", "allOf", "anyOf", "oneOf", "not"} {
		if schema[key] != nil {
			f.rules, f.ruled = f.rules+readsNoValue.ReplaceAllString(fields.JSON(schema[key]), ""), true
		}
	}
	f.ruled = f.ruled || schema["x-kubernetes-list-type"] == "set"
	return f
}

func (f customField) child(name string) customField {
	child := customField{name: name, rules: f.rules}
	for _, mention := range []string{"." + name, "?" + name, "'" + name, `"` + name} {
		child.ruled = child.ruled || strings.Contains(f.rules, mention)
	}
	child.sensitive = credentialName.MatchString(f.name+" "+name) || slices.Contains([]string{"args", "command"}, name) || f.name == "env" && name == "value"
	if schema := f.schema.at("properties", name); schema != nil {
		return child.with(schema)
	}
	child.ruled = child.ruled || f.ruled && f.schema.at("additionalProperties") != nil
	return child.with(f.schema.at("additionalProperties"))
}

func (h *hider) custom(f customField, value any) any {
	switch v := value.(type) {
	case []any:
		item := f.with(f.schema.at("items"))
		if keys := f.schema["x-kubernetes-list-map-keys"]; keys != nil {
			item.rules += fields.JSON(keys)
		}
		for i := range v {
			v[i] = h.custom(item, v[i])
		}
	case map[string]any:
		if f.name == "metadata" { // of an embedded object
			h.annotations(tree(v).at("annotations"))
			break
		}
		for key := range v {
			v[key] = h.custom(f.child(key), v[key])
		}
	case string:
		return h.customText(f, v)
	}
	return value
}

func (h *hider) customText(f customField, text string) string {
	allowed, _ := f.schema["enum"].([]any)
	if slices.Contains([]string{"apiVersion", "kind", "name", "namespace"}, f.name) || slices.Contains(allowed, any(text)) {
		return text
	}
	if !f.ruled {
		candidates := candidatesFor(text, f.schema.text("format"))
		if standIn, found := matchingAlike(f.schema.text("pattern"), text, candidates); found {
			return h.choose(f.name, text, standIn)
		}
	}
	// Only the API server can tell whether it would accept another value.
	if f.sensitive || credentialName.MatchString(text) || f.schema["format"] == "byte" || urlParts.MatchString(text) {
		h.kept.add(f.name, text)
	}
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

// matchingAlike returns the first candidate that matches a pattern exactly if the text does.
func matchingAlike(pattern, text string, candidates []string) (standIn string, found bool) {
	compiled, err := regexp.Compile(pattern)
	for _, candidate := range candidates {
		// A definition with a broken pattern is refused, whatever the value.
		if err != nil || compiled.MatchString(candidate) == compiled.MatchString(text) {
			return candidate, true
		}
	}
	return "", false
}
