package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

// Template is a value whose strings may hold ${CEL}. It is safe for concurrent use.
type Template struct {
	// root is a scalar, an *Expr, a text, an object or a []any of these.
	root any
	// exprs holds the first expression to read each variable, for the checks of every step that uses the template.
	exprs []*Expr
}

// text is a string made of strings and *Exprs.
type text []any

// object is a mapping, whose keys may hold expressions too.
type object []member

type member struct{ key, value any }

// NewTemplate is for programs that build a scenario's objects without writing YAML. The value is made
// of the types that Render returns. Its strings may hold ${CEL}, and $${ is a literal ${.
func NewTemplate(value any) (*Template, error) {
	p := newParser("")
	t := p.template(nodeOf(value), kubectlScalars, &Scenario{})
	if len(p.problems) > 0 {
		return nil, errors.New(p.problems[0].message)
	}
	return t, nil
}

// nodeOf returns the node that the value's JSON would be read as.
func nodeOf(value any) *node {
	switch v := value.(type) {
	case map[string]any:
		n := &node{kind: yaml.MappingNode}
		for key, item := range v {
			n.pairs = append(n.pairs, pair{nodeOf(key), nodeOf(item)})
		}
		return n
	case []any:
		n := &node{kind: yaml.SequenceNode}
		for _, item := range v {
			n.items = append(n.items, nodeOf(item))
		}
		return n
	case string:
		return &node{kind: yaml.ScalarNode, text: v, quoted: true}
	}
	return &node{kind: yaml.ScalarNode, source: &yaml.Node{Kind: yaml.ScalarNode, Value: jsonText(value)}}
}

// Render returns a fresh copy with each ${CEL} replaced, made of map[string]any,
// []any, string, int64, float64, bool and nil. Its error may wrap ErrMissing.
func (t *Template) Render(vars Vars) (any, error) { return render(t.root, vars.activation()) }

// Durations returns the values of the expressions in a text that are durations, in order.
func (t *Template) Durations(vars Vars) []time.Duration {
	var durations []time.Duration
	parts, _ := t.root.(text)
	for _, part := range parts {
		if e, ok := part.(*Expr); ok {
			if value, err := e.value(vars.activation()); err == nil && value.Type() == types.DurationType {
				durations = append(durations, value.(types.Duration).Duration)
			}
		}
	}
	return durations
}

func render(part any, activation map[string]any) (any, error) {
	switch part := part.(type) {
	case *Expr:
		value, err := part.value(activation)
		var plain any
		if err == nil {
			plain, err = plainValue(value)
		}
		if err != nil {
			return nil, fmt.Errorf("${%s}: %w", part, err)
		}
		return plain, nil
	case text:
		return renderText(part, activation)
	case object:
		out := make(map[string]any, len(part))
		for _, m := range part {
			key, err := renderText(text{m.key}, activation)
			if err != nil {
				return nil, err
			}
			if out[key], err = render(m.value, activation); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		out := make([]any, len(part))
		for i, item := range part {
			var err error
			if out[i], err = render(item, activation); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	return part, nil
}

func renderText(parts text, activation map[string]any) (string, error) {
	var out strings.Builder
	for _, part := range parts {
		value, err := render(part, activation)
		if err != nil {
			return "", err
		}
		if s, ok := value.(string); ok {
			out.WriteString(s)
		} else {
			out.WriteString(jsonText(value))
		}
	}
	return out.String(), nil
}

// scalars says what an unquoted scalar means.
type scalars int

const (
	// kubectlScalars follows YAML 1.1: yes is true, and 0644 is 420.
	kubectlScalars scalars = iota
	// textScalars are strings, as written or as computed.
	textScalars
)

func (p *parser) template(n *node, mode scalars, s *Scenario) *Template {
	t := &Template{}
	read := map[use]bool{}
	t.root = p.value(n, mode, func(n *node) any {
		parts, err := p.split(n.pos, n.text, scope{scenario: s})
		if err != nil {
			p.errorf(n.pos, "%v", err)
		}
		for _, part := range parts {
			if e, ok := part.(*Expr); ok && slices.ContainsFunc(e.uses, func(u use) bool { return !read[u] }) {
				t.exprs = append(t.exprs, e)
				for _, u := range e.uses {
					read[u] = true
				}
			}
		}
		if len(parts) == 1 && mode == kubectlScalars {
			return parts[0]
		}
		return parts
	})
	return t
}

// value returns the root of a template. expand gets each string that holds "${".
func (p *parser) value(n *node, mode scalars, expand func(*node) any) any {
	switch {
	case n.kind == yaml.SequenceNode:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = p.value(item, mode, expand)
		}
		return items
	case n.kind == yaml.MappingNode:
		members := make(object, len(n.pairs))
		for i, field := range n.pairs {
			members[i] = member{p.value(field.key, mode, expand), p.value(field.value, mode, expand)}
		}
		return members
	case strings.Contains(n.text, "${"):
		return expand(n)
	case mode == textScalars || n.quoted:
		return n.text
	}
	return p.data(n)
}

// data returns what a node means to kubectl. It replaces no ${CEL}.
func (p *parser) data(n *node) any {
	value, err := p.reader.Value(n.source)
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		p.errorf(Pos{fault.File, fault.Line, fault.Column}, "%s", fault.Message)
	}
	return value
}

// split cuts a string into its literal parts and its expressions.
func (p *parser) split(pos Pos, s string, in scope) (text, error) {
	var parts text
	for {
		before, after, found := strings.Cut(s, "${")
		if found && strings.HasSuffix(before, "$") {
			parts, s = append(parts, before+"{"), after
			continue
		}
		if before != "" {
			parts = append(parts, before)
		}
		if !found {
			return parts, nil
		}
		end := closingBrace(after)
		if end < 0 {
			return nil, errors.New("${ is never closed; for a literal ${, write $${")
		}
		e, err := p.expression(pos, after[:end], in)
		if err != nil {
			return nil, fmt.Errorf("${%s}: %w (for a literal ${, write $${)", shorten(after[:end]), err)
		}
		parts, s = append(parts, e), after[end+1:]
	}
}

// closingBrace skips the braces of CEL's own maps and strings. It returns -1 if there is none.
func closingBrace(s string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}
