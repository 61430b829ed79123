package scenarios

import (
	"errors"
	"regexp"
	"slices"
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
	source *yaml.Node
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

// String returns the node on one line.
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
		p.errorf(Pos{p.reader.File, 1, 1}, "the file is larger than the limit of %d MiB", maxFileBytes>>20)
		return nil
	}
	text, _ := yamlfile.Text(p.reader.File, data) // Documents reports the error
	var lines [][]rune
	for _, line := range yamlfile.Lines(text) {
		lines = append(lines, []rune(line))
	}
	var documents []*node
	for document, err := range p.reader.Documents(data) {
		if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
			if fault.Syntax && needsQuotes.MatchString(string(lines[fault.Line-1])) {
				fault.Message += `; quote a value that starts with ! or >, or holds ": " or ${…}`
			}
			p.errorf(Pos{fault.File, fault.Line, fault.Column}, "%s", fault.Message)
		} else if root := p.node(document, lines); !root.null {
			documents = append(documents, root)
		}
	}
	return documents
}

var (
	needsQuotes = regexp.MustCompile(`\b(if|expect|hold|until|rejected|message|kubernetes): +([!>"]|[^'\s].*: )|[\[{].*[^"']\$\{`)
	leadingTag  = regexp.MustCompile(`^(&\S+\s+)?!`)
)

// node converts a yaml.Node, and refuses tags.
func (p *parser) node(y *yaml.Node, lines [][]rune) *node {
	n := &node{kind: y.Kind, pos: Pos{p.reader.File, y.Line, y.Column}, source: y}
	if tagged(y, lines) {
		p.errorf(n.pos, `a value that starts with ! is a YAML tag; quote it, as in if: "!kubelet"`)
		p.noMoreErrorsAt[n.pos] = true
	}
	switch y.Kind {
	case yaml.SequenceNode:
		for _, item := range y.Content {
			n.items = append(n.items, p.node(item, lines))
		}
	case yaml.MappingNode:
		for entry := range slices.Chunk(y.Content, 2) {
			n.pairs = append(n.pairs, pair{p.node(entry[0], lines), p.node(entry[1], lines)})
		}
	default:
		n.text, n.quoted, n.null = y.Value, y.Style != 0, y.Tag == "!!null"
	}
	return n
}

// tagged looks at the source too, because the decoder drops the lone tag of
// `if: ! kubelet` without a trace, which would invert the condition.
func tagged(y *yaml.Node, lines [][]rune) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		return true
	}
	if y.Kind != yaml.ScalarNode || y.Line < 1 || y.Line > len(lines) || y.Column < 1 {
		return false
	}
	line := lines[y.Line-1]
	rest := line[min(y.Column-1, len(line)):]
	return leadingTag.MatchString(string(rest[:min(len(rest), len(y.Anchor)+16)]))
}
