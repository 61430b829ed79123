package scenarios

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

// node is a YAML value with its aliases and merge keys resolved. A scalar keeps
// its text: whether `on` is a word or a boolean depends on where it stands.
type node struct {
	kind   yaml.Kind
	pos    Pos
	text   string
	quoted bool
	null   bool
	items  []*node
	pairs  []pair
}

type pair struct{ key, value *node }

// get returns nil if the key is not there.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	for _, p := range n.pairs {
		if p.key.text == key {
			return p.value
		}
	}
	return nil
}

// String spells the node on one line.
func (n *node) String() string {
	if n == nil {
		return ""
	}
	var parts []string
	inner := func(n *node) string {
		if n.quoted {
			return strconv.Quote(n.text)
		}
		return n.String()
	}
	switch n.kind {
	case yaml.SequenceNode:
		for _, item := range n.items {
			parts = append(parts, inner(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for _, p := range n.pairs {
			parts = append(parts, inner(p.key)+": "+inner(p.value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return oneLine(n.text)
}

// documents returns the file's documents that are not empty.
func (p *parser) documents(data []byte) []*node {
	if len(data) > maxFileBytes {
		p.errorf(Pos{p.file, 1, 1}, "the file is larger than the limit of %d MiB", maxFileBytes>>20)
		return nil
	}
	r := resolver{parser: p}
	text, _ := yamlfile.Text(p.file, data) // Documents reports the error
	for _, line := range yamlfile.Lines(text) {
		r.lines = append(r.lines, []rune(line))
	}
	var documents []*node
	for document, err := range yamlfile.Documents(p.file, data) {
		if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
			r.syntaxError(fault)
		} else if root := r.resolve(document, 0); r.overLimit {
			return nil
		} else if !root.null {
			documents = append(documents, root)
		}
	}
	return documents
}

// resolver turns yaml.Nodes into nodes, within the limits.
type resolver struct {
	*parser
	lines        [][]rune
	nodes, bytes int
	overLimit    bool
}

var (
	needsQuotes = regexp.MustCompile(`\b(if|expect|hold|until|rejected|message|kubernetes): +([!>"]|[^'\s].*: )|[\[{].*[^"']\$\{`)
	leadingTag  = regexp.MustCompile(`^(&\S+\s+)?!`)
)

func (r *resolver) syntaxError(fault *yamlfile.Error) {
	advice := ""
	if fault.Line <= len(r.lines) && needsQuotes.MatchString(string(r.lines[fault.Line-1])) {
		advice = `; quote a value that starts with ! or >, or holds ": " or ${…}`
	}
	r.errorf(Pos{r.file, fault.Line, fault.Column}, "%s%s", fault.Message, advice)
}

func (r *resolver) resolve(y *yaml.Node, depth int) *node {
	n := &node{kind: y.Kind, pos: Pos{r.file, y.Line, y.Column}}
	if !r.withinLimits(n.pos, len(y.Value), depth) {
		n.kind, n.null = yaml.ScalarNode, true
		return n
	}
	if r.tagged(y) {
		r.errorf(n.pos, `a value that starts with ! is a YAML tag; quote it, as in if: "!kubelet"`)
		r.muted[n.pos] = true
	}
	switch y.Kind {
	case yaml.AliasNode:
		return r.resolve(y.Alias, depth)
	case yaml.SequenceNode:
		for _, item := range y.Content {
			n.items = append(n.items, r.resolve(item, depth+1))
		}
	case yaml.MappingNode:
		n.pairs = r.pairs(y, depth+1)
	default:
		n.text, n.quoted, n.null = y.Value, y.Style != 0, y.Tag == "!!null"
	}
	return n
}

func (r *resolver) withinLimits(pos Pos, size, depth int) bool {
	r.nodes++
	r.bytes += size
	switch {
	case r.overLimit:
	case depth > maxDepth:
		r.errorf(pos, "nested deeper than the limit of %d levels", maxDepth)
	case r.nodes > maxExpandedNodes || r.bytes > maxExpandedBytes:
		r.errorf(pos, "with its aliases expanded, the file passes the limit of %d values or %d MiB", maxExpandedNodes, maxExpandedBytes>>20)
	default:
		return true
	}
	r.overLimit = true
	return false
}

// tagged looks at the source too, because the decoder drops the lone tag of
// `if: ! kubelet` without a trace, which would invert the condition.
func (r *resolver) tagged(y *yaml.Node) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		return true
	}
	if y.Kind != yaml.ScalarNode || y.Line < 1 || y.Line > len(r.lines) || y.Column < 1 {
		return false
	}
	line := r.lines[y.Line-1]
	rest := line[min(y.Column-1, len(line)):]
	return leadingTag.MatchString(string(rest[:min(len(rest), len(y.Anchor)+16)]))
}

// pairs gives a mapping's own keys precedence over merged ones, and earlier merges over later.
func (r *resolver) pairs(y *yaml.Node, depth int) []pair {
	var pairs, merged []pair
	seen := map[string]Pos{}
	for i := 0; i+1 < len(y.Content) && !r.overLimit; i += 2 {
		key, value := r.resolve(y.Content[i], depth), r.resolve(y.Content[i+1], depth)
		first, repeated := seen[key.text]
		switch {
		case r.overLimit:
		case y.Content[i].Tag == "!!merge":
			merged = append(merged, r.merge(value)...)
		case key.kind != yaml.ScalarNode:
			r.errorf(key.pos, "a key must be a word, not a list or a mapping")
		case repeated:
			r.errorf(key.pos, "key %q is repeated; it is also on line %d", cut(key.text), first.Line)
		default:
			seen[key.text] = key.pos
			pairs = append(pairs, pair{key, value})
		}
	}
	for _, p := range merged {
		if _, overridden := seen[p.key.text]; !overridden {
			seen[p.key.text] = p.key.pos
			pairs = append(pairs, p)
		}
	}
	return pairs
}

func (r *resolver) merge(value *node) []pair {
	sources := []*node{value}
	if value.kind == yaml.SequenceNode {
		sources = value.items
	}
	var pairs []pair
	for _, source := range sources {
		if source.kind != yaml.MappingNode {
			r.errorf(source.pos, "<< merges mappings only")
		}
		pairs = append(pairs, source.pairs...)
	}
	return pairs
}
