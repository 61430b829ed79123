package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

// parser reads typed values from the nodes of one file, and collects what is
// wrong with them. Its methods take nil for a key that was left out, and return
// a zero value after an error, so that one pass finds every error.
type parser struct {
	reader   yamlfile.Reader
	problems []problem
	// noMoreErrorsAt holds the places where further errors would only follow from the first.
	noMoreErrorsAt map[Pos]bool
	compiled       map[string]compilation
	// effort and compiling are how much the file has used of maxFileEffort and maxCompileTime.
	effort     int
	compiling  time.Duration
	overBudget bool
}

func newParser(file string) *parser {
	reader := yamlfile.Reader{File: file, MaxDepth: maxDepth, MaxValues: maxExpandedNodes, MaxBytes: maxExpandedBytes}
	return &parser{reader: reader, noMoreErrorsAt: map[Pos]bool{}, compiled: map[string]compilation{}}
}

type problem struct {
	pos     Pos
	message string
}

func (p *parser) errorf(pos Pos, format string, args ...any) {
	if p.noMoreErrorsAt[pos] || p.stopped() {
		return
	}
	// An anchor's errors would otherwise be repeated for each alias.
	if found := (problem{pos, oneLine(fmt.Sprintf(format, args...))}); !slices.Contains(p.problems, found) {
		p.problems = append(p.problems, found)
	}
}

func (p *parser) err() error {
	slices.SortStableFunc(p.problems, func(a, b problem) int {
		return cmp.Or(a.pos.Line-b.pos.Line, a.pos.Column-b.pos.Column)
	})
	var errs []error
	for i, found := range p.problems {
		if i == maxErrors {
			found.message = "too many errors; the rest are not shown"
		}
		errs = append(errs, fmt.Errorf("%s: %s", found.pos, found.message))
	}
	return errors.Join(errs...)
}

// mapping takes an empty value for an empty mapping.
func (p *parser) mapping(n *node, what string) []pair {
	if n == nil {
		return nil
	}
	if n.kind != yaml.MappingNode && !n.null {
		p.errorf(n.pos, "%s must be a mapping of keys to values", what)
		p.noMoreErrorsAt[n.pos] = true
	}
	return n.pairs
}

// fields checks that a mapping has only valid keys, and all the required ones.
func (p *parser) fields(n *node, what string, keys keySet) {
	if n == nil || p.stopped() {
		return
	}
	var misspelt []string
	for _, field := range p.mapping(n, what) {
		if key := field.key.text; !slices.Contains(keys.valid, key) && !p.stopped() {
			p.errorf(field.key.pos, "unknown key %q in %s%s", shorten(key), what, hint(key, keys.valid))
			misspelt = append(misspelt, Nearest(key, keys.valid))
		}
	}
	for _, key := range keys.required {
		if n.get(key) == nil && !slices.Contains(misspelt, key) {
			p.errorf(n.pos, "%s needs the key %q", what, key)
		}
	}
}

// list takes an empty value for an empty list.
func (p *parser) list(n *node, what string) []*node {
	if n == nil {
		return nil
	}
	if n.kind != yaml.SequenceNode && !n.null {
		p.errorf(n.pos, "%s must be a list", what)
	}
	return n.items
}

// oneOrMore takes a lone value for a list of one.
func (p *parser) oneOrMore(n *node, what string) []*node {
	switch {
	case n == nil:
		return nil
	case n.kind != yaml.SequenceNode:
		return []*node{n}
	case len(n.items) == 0:
		p.errorf(n.pos, "%s is empty", what)
	case len(n.items) > maxListed:
		p.errorf(n.pos, "%s has more entries than the limit of %d", what, maxListed)
		return nil
	}
	return n.items
}

// text returns a scalar as written, which must not be empty.
func (p *parser) text(n *node, what string) string {
	switch {
	case n == nil, p.stopped():
	case n.kind != yaml.ScalarNode:
		p.errorf(n.pos, `%s must be text, not a list or a mapping; quote it if it starts with [ or {, or holds ": "`, what)
	case n.null || strings.TrimSpace(n.text) == "":
		p.errorf(n.pos, "%s is empty", what)
	default:
		return strings.TrimSpace(n.text)
	}
	return ""
}

// matching returns text that must match a pattern, which rule describes to the user.
func (p *parser) matching(n *node, what string, pattern *regexp.Regexp, rule string) string {
	text := p.text(n, what)
	if text != "" && !pattern.MatchString(text) {
		p.errorf(n.pos, "%s %q must be %s", what, shorten(text), rule)
		return ""
	}
	return text
}

func (p *parser) oneOf(n *node, what string, valid []string) string {
	text := p.text(n, what)
	if text != "" && !slices.Contains(valid, text) {
		p.errorf(n.pos, "unknown %s %q%s", what, shorten(text), hint(text, valid))
	}
	return text
}

func (p *parser) boolean(n *node, what string) bool {
	text := p.text(n, what)
	value, ok := parseBool(text)
	if text != "" && !ok {
		p.errorf(n.pos, "%s must be true or false, not %q", what, shorten(text))
	}
	return value
}

func (p *parser) duration(n *node, what string) time.Duration {
	text := p.text(n, what)
	if text == "" {
		return 0
	}
	d, err := time.ParseDuration(text)
	switch {
	case err != nil:
		p.errorf(n.pos, "%s must be a duration with its unit, such as 30s or 2m, not %q", what, shorten(text))
	case d <= 0 || d > maxDuration:
		p.errorf(n.pos, "%s must be above zero and at most %s", what, maxDuration)
	}
	return d
}

func (p *parser) pattern(n *node, what string) *regexp.Regexp {
	text := p.text(n, what)
	if text == "" {
		return nil
	}
	if strings.Contains(text, "${") {
		p.errorf(n.pos, `%s is a regular expression, in which ${…} is not replaced; match it with .* or write \$\{`, what)
	}
	if len(text) > maxExpressionBytes {
		p.errorf(n.pos, "%s is longer than the limit of %d bytes", what, maxExpressionBytes)
		return nil
	}
	var pattern *regexp.Regexp
	var err error
	p.timeCompiling(n.pos, func() { pattern, err = regexp.Compile(text) })
	if err != nil {
		p.errorf(n.pos, "%s is not a regular expression: %s", what, shorten(strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
	}
	return pattern
}

func (p *parser) releaseRange(n *node) Range {
	text := p.text(n, "kubernetes")
	if text == "" {
		return Range{}
	}
	r, err := parseRange(text)
	if err != nil {
		p.errorf(n.pos, "%v", err)
	}
	return r
}
