package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Reader reads the documents of one file. The YAML libraries that would do this in one call either
// lose the lines, let a repeated key replace the first, or take quadratic time to find one.
type Reader struct {
	// File names the file in errors.
	File string
	// The limits count each alias as a copy of what it stands for.
	MaxDepth, MaxValues, MaxBytes int
	// Manifests lets a key below the top level be repeated with the same value, as charts often do with labels.
	Manifests bool
}

// Documents yields the root of each document, which is a null scalar if the document is empty.
// No alias, merge key or repeated key is left in it, and every key is a scalar.
//
// Every error is an *Error. Errors in keys come before their document, which lacks those keys.
// Nothing follows a syntax error or a passed limit.
func (r Reader) Documents(data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		text, err := Text(r.File, data)
		if err != nil {
			yield(nil, err)
			return
		}
		w := walker{Reader: r, yield: yield}
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(nil, locate(r.File, text, err))
				return
			}
			if root := w.resolve(document.Content[0], 0); w.stopped || !yield(root, nil) {
				return
			}
		}
	}
}

// Errorf returns an *Error at a node.
func (r Reader) Errorf(at *yaml.Node, format string, args ...any) error {
	return &Error{File: r.File, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
}

// Get returns the value of a key. It returns nil if n is nil, is no mapping, or lacks the key.
func Get(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// walker resolves nodes in place, so that an alias takes no memory of its own.
type walker struct {
	Reader
	yield         func(*yaml.Node, error) bool
	values, bytes int
	stopped       bool
}

func (w *walker) report(at *yaml.Node, format string, args ...any) {
	w.stopped = w.stopped || !w.yield(nil, w.Errorf(at, format, args...))
}

func (w *walker) resolve(n *yaml.Node, depth int) *yaml.Node {
	w.values, w.bytes = w.values+1, w.bytes+len(n.Value)
	switch {
	case depth > w.MaxDepth:
		w.report(n, "nested deeper than the limit of %d levels", w.MaxDepth)
		w.stopped = true
	case w.values > w.MaxValues || w.bytes > w.MaxBytes:
		w.report(n, "with its aliases expanded, the file passes the limit of %d values or %d MiB", w.MaxValues, w.MaxBytes>>20)
		w.stopped = true
	case n.Kind == yaml.AliasNode:
		return w.resolve(n.Alias, depth)
	}
	for i := 0; i < len(n.Content) && !w.stopped; i++ {
		n.Content[i] = w.resolve(n.Content[i], depth+1)
	}
	if n.Kind == yaml.MappingNode && !w.stopped {
		n.Content = w.uniqueKeys(n.Content, depth == 0)
	}
	return n
}

// uniqueKeys takes and returns keys and values in turn. A mapping's own keys win over merged ones, and earlier merges over later.
func (w *walker) uniqueKeys(content []*yaml.Node, topLevel bool) []*yaml.Node {
	var unique, merged []*yaml.Node
	index := make(map[string]int, len(content)/2)
	for pair := range slices.Chunk(content, 2) {
		key, value := pair[0], pair[1]
		switch first, repeated := index[key.Value]; {
		case key.Tag == "!!merge":
			merged = append(merged, w.mergedContent(value)...)
		case key.Kind != yaml.ScalarNode && w.Manifests:
			w.report(key, "a key must be a word; if this is a {{ template }}, render it first, as with `helm template`")
		case key.Kind != yaml.ScalarNode:
			w.report(key, "a key must be a word, not a list or a mapping")
		case !repeated:
			index[key.Value], unique = len(unique), append(unique, pair...)
		case w.Manifests && topLevel:
			w.report(key, "key %.100q is repeated; it is also on line %d; put a line with --- between two objects", key.Value, unique[first].Line)
		case !w.Manifests || !w.sameValue(unique[first+1], value):
			w.report(key, "key %.100q is repeated; it is also on line %d", key.Value, unique[first].Line)
		}
	}
	for pair := range slices.Chunk(merged, 2) {
		if _, overridden := index[pair[0].Value]; !overridden {
			index[pair[0].Value], unique = len(unique), append(unique, pair...)
		}
	}
	return unique
}

// mergedContent returns the keys and values that the value of a merge key brings.
func (w *walker) mergedContent(value *yaml.Node) (content []*yaml.Node) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range sources {
		if source.Kind == yaml.MappingNode {
			content = append(content, source.Content...)
		} else {
			w.report(source, "<< merges mappings only")
		}
	}
	return content
}
