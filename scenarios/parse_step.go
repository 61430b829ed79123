package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/matrix"
)

const (
	defaultWithin       = 30 * time.Second
	defaultDeleteWithin = time.Minute
)

var (
	verbs     = []Verb{Create, Patch, Delete, Use, Get, List, Exec, Logs, HTTP, Kill, Expect, Hold}
	refusable = []Verb{Create, Patch, Delete, Get, List, Exec, Logs, HTTP, Kill}
	// options maps each option to the verbs that take it.
	options = map[string][]Verb{
		"if": verbs, "save": verbs, "until": verbs, "within": verbs,
		"rejected": refusable, "message": refusable,
		"with": {Create}, "restless": {Create}, "type": {Create, Patch}, "subresource": {Patch},
		"wait": {Delete}, "container": {Exec}, "once": {Expect}, "for": {Hold},
	}
	stepKeys   = append(asStrings(verbs), sortedKeys(options)...)
	getKeys    = []string{"apiVersion", "kind", "name", "namespace"}
	listKeys   = []string{"apiVersion", "kind", "labels", "namespace"}
	logsKeys   = []string{"component"}
	httpKeys   = []string{"component", "path"}
	patchTypes = []string{"strategic", "merge", "json"}
)

func (p *parser) step(s *Scenario, n *node) Step {
	step := Step{Pos: n.pos}
	before := len(p.problems)
	p.fields(n, "a step", stepKeys)
	for _, field := range n.pairs {
		switch verb := Verb(field.key.text); {
		case !slices.Contains(verbs, verb):
		case step.Verb != "":
			p.errorf(field.key.pos, `a step has one verb, but this has %s and %s; start a new step with "- "`, step.Verb, verb)
		default:
			step.Verb, step.Pos = verb, field.key.pos
		}
	}
	if step.Verb == "" {
		if len(p.problems) == before {
			p.errorf(n.pos, "a step needs a verb: %s", strings.Join(asStrings(verbs), ", "))
		}
		return step
	}
	arg := n.get(string(step.Verb))
	step.Text = string(step.Verb) + ": " + arg.String()
	p.stepOptions(s, &step, n)
	p.argument(s, &step, arg)
	return step
}

func (p *parser) stepOptions(s *Scenario, step *Step, n *node) {
	for _, field := range n.pairs {
		if takers, isOption := options[field.key.text]; isOption && !slices.Contains(takers, step.Verb) {
			p.errorf(field.key.pos, "%s does not go with %s, only with %s", field.key.text, step.Verb, strings.Join(asStrings(takers), ", "))
		}
	}
	needs := func(key, other, reason string) {
		if n.get(key) != nil && n.get(other) == nil {
			p.errorf(n.get(key).pos, "%s needs %q%s", key, other, reason)
		}
	}
	needs("rejected", "message", ": a regular expression for the refusal, so that no other error can pass for it")
	needs("message", "rejected", ": the condition under which the step must be refused")
	needs("hold", "for", ", such as 15s")

	in := scope{scenario: s}
	step.If = p.condition(n.get("if"), "if", in)
	step.Until = p.condition(n.get("until"), "until", in)
	step.Rejected = p.condition(n.get("rejected"), "rejected", in)
	step.Message = p.pattern(n.get("message"), "message")
	step.Save = p.text(n.get("save"), "save")
	step.Restless = p.boolean(n.get("restless"), "restless")
	step.Once = p.boolean(n.get("once"), "once")
	step.Subresource = p.literal(n.get("subresource"), "subresource")
	step.Container = p.literal(n.get("container"), "container")
	step.For = p.duration(n.get("for"), "for")
	step.Wait = step.Verb == Delete && (n.get("wait") == nil || p.boolean(n.get("wait"), "wait"))

	if step.Verb == Create {
		needs("type", "with", ": the patch that it is the type of")
	}
	if step.Verb == Patch || n.get("with") != nil {
		step.Type = cmp.Or(p.oneOf(n.get("type"), "patch type", patchTypes), "strategic")
	}
	if with := n.get("with"); with != nil {
		step.With = p.patch(s, with, step.Type)
	}

	if step.Verb != Expect && step.Verb != Exec && !step.Wait {
		needs("within", "until", " here: otherwise this step has nothing to wait for")
	}
	fallback := defaultWithin
	if step.Wait {
		fallback = defaultDeleteWithin
	}
	step.Within = cmp.Or(p.duration(n.get("within"), "within"), fallback)
}

// literal reads an option whose value is fixed when the file is loaded.
func (p *parser) literal(n *node, what string) string {
	text := p.text(n, what)
	if strings.Contains(text, "${") {
		p.errorf(n.pos, "${…} is not replaced in %s; use a step for each value, with if", what)
	}
	return text
}

func (p *parser) argument(s *Scenario, step *Step, n *node) {
	verb := string(step.Verb)
	switch step.Verb {
	case Create, Use, Delete:
		step.Object = p.literal(n, verb)
		_, defined := s.Objects[step.Object]
		if !defined && step.Object != "" && (step.Verb != Delete || step.Object != "self") {
			p.errorf(n.pos, "%q is not under objects%s", cut(step.Object), hint(step.Object, sortedKeys(s.Objects)))
		}
	case Patch:
		step.Arg = p.patch(s, n, step.Type)
	case Get:
		p.fields(n, verb, getKeys, "apiVersion", "kind", "name")
		step.Arg = p.reference(s, n)
	case List:
		p.fields(n, verb, listKeys, "apiVersion", "kind")
		step.Arg = p.reference(s, n)
	case Exec:
		if len(n.items) == 0 {
			p.errorf(n.pos, `exec takes a command as a list, such as [sh, -c, "echo hi"]`)
		}
		for _, item := range n.items {
			if item.kind != yaml.ScalarNode {
				p.text(item, "an argument")
			}
		}
		step.Arg = p.template(n, textScalars, s)
	case Logs, Kill:
		if step.Verb == Logs && n.kind == yaml.MappingNode {
			p.fields(n, verb, logsKeys, logsKeys...)
			step.Component = p.component(s, n.get("component"))
		} else if p.text(n, verb) != "" {
			step.Arg = p.template(n, textScalars, s)
		}
	case HTTP:
		p.fields(n, verb, httpKeys, httpKeys...)
		step.Component = p.component(s, n.get("component"))
		if path := p.text(n.get("path"), "path"); path != "" {
			if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "${") {
				p.errorf(n.get("path").pos, "path must start with /")
			}
			step.Arg = p.template(n.get("path"), textScalars, s)
		}
	case Expect, Hold:
		step.Expr = p.condition(n, verb, scope{scenario: s})
	}
}

func (p *parser) patch(s *Scenario, n *node, patchType string) *Template {
	t := p.template(n, kubectlScalars, s)
	_, computed := t.root.(*Expr)
	switch {
	case computed:
	case patchType == "json" && n.kind != yaml.SequenceNode:
		p.errorf(n.pos, "a patch of type json is a list of operations")
	case patchType != "json" && n.kind != yaml.MappingNode:
		p.errorf(n.pos, `a %s patch is a mapping; for a list of operations, add "type: json"`, patchType)
	}
	return t
}

// reference reads the argument of get and list.
func (p *parser) reference(s *Scenario, n *node) *Template {
	for _, field := range n.pairs {
		if field.key.text != "labels" || field.value.kind != yaml.MappingNode {
			p.text(field.value, field.key.text)
		}
		for _, label := range field.value.pairs {
			if label.value.kind != yaml.ScalarNode {
				p.text(label.value, "a label's value")
			}
		}
	}
	t := p.template(n, textScalars, s)
	// Labels may be computed as a whole, as in ${self.spec.selector.matchLabels}.
	if root, ok := t.root.(object); ok {
		for i, field := range root {
			if parts, ok := field.value.(text); ok && field.key == "labels" && len(parts) == 1 {
				root[i].value = parts[0]
			}
		}
	}
	return t
}

func (p *parser) component(s *Scenario, n *node) matrix.Component {
	name := p.text(n, "component")
	if name == "" {
		return ""
	}
	component, err := ParseComponent(name)
	if err != nil {
		p.errorf(n.pos, "%v", err)
	}
	if component == matrix.Kubelet2 && !s.hasAxis(component) {
		p.errorf(n.pos, "there is no second node: kubelet2 is not an axis of the matrix")
	}
	return component
}
