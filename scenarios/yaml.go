package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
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
	text, ok := p.decodeText(data)
	if !ok {
		return nil
	}
	r := resolver{parser: p}
	for line := range strings.Lines(yamlBreaks.Replace(text)) {
		r.lines = append(r.lines, []rune(line))
	}
	var documents []*node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for !r.overLimit {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				r.syntaxError(err)
			}
			return documents
		}
		if root := r.resolve(document.Content[0], 0); !root.null {
			documents = append(documents, root)
		}
	}
	return nil
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\n\ufeff", "\n")
	// The YAML scanner counts these as line breaks, too.
	yamlBreaks = strings.NewReplacer("\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
)

// decodeText returns UTF-8 with Unix line ends and no byte order mark.
func (p *parser) decodeText(data []byte) (string, bool) {
	pos := Pos{p.file, 1, 1}
	if len(data) > maxFileBytes {
		p.errorf(pos, "the file is larger than the limit of %d MiB", maxFileBytes>>20)
		return "", false
	}
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		var err error
		if data, err = textunicode.UTF16(textunicode.BigEndian, textunicode.ExpectBOM).NewDecoder().Bytes(data); err != nil {
			p.errorf(pos, "the file is not valid UTF-16: %v", err)
			return "", false
		}
	}
	text := lineEnds.Replace(strings.TrimLeft(string(data), "\ufeff"))
	for i, r := range text {
		switch {
		case r == '\n':
			pos.Line, pos.Column = pos.Line+1, 0
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			p.errorf(pos, "byte 0x%02x is not UTF-8; save the file as UTF-8", text[i])
			return "", false
		case unicode.IsControl(r) && r != '\t' && r != '\u0085':
			p.errorf(pos, "control character %U; save the file as UTF-8 text", r)
			return "", false
		}
		pos.Column++
	}
	return text, true
}

// resolver turns yaml.Nodes into nodes, within the limits.
type resolver struct {
	*parser
	lines        [][]rune
	nodes, bytes int
	overLimit    bool
}

var (
	yamlError    = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAlias = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	needsQuotes  = regexp.MustCompile(`\b(if|expect|hold|until|rejected|message|kubernetes): +([!>"]|[^'\s].*: )|[\[{].*[^"']\$\{`)
	leadingTag   = regexp.MustCompile(`^(&\S+\s+)?!`)
)

func (r *resolver) syntaxError(err error) {
	pos, message := Pos{r.file, 1, 1}, err.Error()
	if match := yamlError.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		pos.Line, message = max(line, 1), match[2]
	}
	if alias := unknownAlias.FindStringSubmatch(message); alias != nil {
		uses := func(line []rune) bool { return strings.Contains(string(line), "*"+alias[1]) }
		pos.Line = max(slices.IndexFunc(r.lines, uses), 0) + 1
	}
	r.errorf(pos, "not valid YAML: %s%s", message, r.advice(pos.Line))
}

// advice names the usual causes of a syntax error, where the source shows one.
func (r *resolver) advice(number int) string {
	if number > len(r.lines) {
		return ""
	}
	switch line := string(r.lines[number-1]); {
	case needsQuotes.MatchString(line):
		return `; quote a value that starts with ! or >, or holds ": " or ${…}`
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	}
	for i := max(number-2, 0); i < number; i++ {
		if slices.Contains(r.lines[i], '\u00a0') {
			return fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", i+1)
		}
	}
	return ""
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
