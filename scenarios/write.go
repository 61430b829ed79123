package scenarios

import (
	"bytes"
	"errors"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/matrix"
)

// YAML returns the scenario's file. It fills in apiVersion and kind.
func (d Document) YAML() ([]byte, error) {
	d.APIVersion, d.Kind = formatVersion, formatKind
	var text bytes.Buffer
	for line := range strings.Lines(d.Comment) {
		text.WriteString(strings.TrimSpace("# "+line) + "\n")
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(d), encoder.Close())
	return text.Bytes(), err
}

// Escape keeps a text's own ${…}, as in a shell script, from being read as CEL.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Words is a list of states or of sequences' names.
type Words []string

// MarshalYAML writes them on one line and without quotes, and a single word without brackets.
func (w Words) MarshalYAML() (any, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, word := range w {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: word})
	}
	if len(w) == 1 {
		return list.Content[0], nil
	}
	return list, nil
}

// Exclusion is an entry of `matrix.exclude`.
type Exclusion matrix.Selector

// MarshalYAML writes it on one line.
func (e Exclusion) MarshalYAML() (any, error) { return OneLine{matrix.Selector(e)}.MarshalYAML() }

// OneLine wraps a part of a manifest that is to be written on one line.
type OneLine struct{ Value any }

// MarshalYAML implements yaml.Marshaler.
func (o OneLine) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode(o.Value)
	node.Style = yaml.FlowStyle
	return &node, err
}
