package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

// With aliases expanded, a file may hold about as much as the largest file without any.
const (
	maxValues = 8_000_000
	maxBytes  = 64 << 20
	maxDepth  = 200
)

// decoder reads one file's objects. The YAML libraries that would do this in one call either
// lose the lines, let a repeated key replace the first, or take quadratic time to find one.
type decoder struct {
	file          string
	found         []*manifest
	values, bytes int
}

func decode(file File) ([]*manifest, error) {
	d := &decoder{file: file.Name}
	if isJSON, err := d.jsonStream(file.Data); isJSON {
		return d.found, err
	}
	for root, err := range yamlfile.Documents(file.Name, file.Data) {
		if err != nil {
			return nil, err
		}
		document, err := d.value(root, 0)
		if err == nil {
			err = d.flatten(document, root, "", "")
		}
		if err != nil {
			return nil, err
		}
	}
	return d.found, nil
}

// jsonStream reads JSON objects that follow each other, as jq prints them, which is no YAML.
// It leaves anything else, also JSON with a fault, to the YAML reader, which can name the line.
func (d *decoder) jsonStream(data []byte) (isJSON bool, err error) {
	text, _ := yamlfile.Text(d.file, data)
	stream := json.NewDecoder(strings.NewReader(text))
	for line := 1; ; {
		var raw json.RawMessage
		var document map[string]any
		start := stream.InputOffset()
		if err := stream.Decode(&raw); errors.Is(err, io.EOF) && start > 0 {
			return true, nil
		} else if repeats, notObject := strictjson.UnmarshalStrict(raw, &document); err != nil || notObject != nil || len(repeats) > 0 {
			d.found = nil
			return false, nil
		}
		line += strings.Count(text[start:stream.InputOffset()], "\n")
		at := &yaml.Node{Line: line - strings.Count(string(raw), "\n"), Column: 1}
		if err := d.flatten(document, at, "", ""); err != nil {
			return true, err
		}
	}
}

func (d *decoder) errorf(at *yaml.Node, format string, args ...any) error {
	return &yamlfile.Error{File: d.file, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
}

func (d *decoder) value(n *yaml.Node, depth int) (any, error) {
	d.values, d.bytes = d.values+1, d.bytes+len(n.Value)
	switch {
	case depth > maxDepth:
		return nil, d.errorf(n, "nested deeper than the limit of %d levels", maxDepth)
	case d.values > maxValues || d.bytes > maxBytes:
		return nil, d.errorf(n, "with its aliases expanded, the file passes the limit of %d values or %d MiB", maxValues, maxBytes>>20)
	case n.Kind == yaml.AliasNode:
		return d.value(n.Alias, depth)
	case n.Kind == yaml.MappingNode:
		return d.mapping(n, depth+1)
	case n.Kind == yaml.ScalarNode:
		return d.scalar(n)
	}
	items := make([]any, len(n.Content))
	for i, item := range n.Content {
		var err error
		if items[i], err = d.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// scalar means what it means to kubectl, which reads YAML 1.1: yes is true, and a date is a string.
func (d *decoder) scalar(n *yaml.Node) (any, error) {
	var truth bool
	var whole int64
	var number float64
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return nil, nil
	case (tag == "!!bool" || n.Style == 0 && len(n.Value) <= len("yes") && tag == "!!str") && n.Decode(&truth) == nil:
		return truth, nil
	case tag == "!!int" && n.Decode(&whole) == nil:
		return whole, nil
	case tag != "!!int" && tag != "!!float":
		return n.Value, nil
	case n.Decode(&number) != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return nil, d.errorf(n, "%.40s has no JSON form; quote it", n.Value)
	case number == float64(int64(number)):
		return int64(number), nil
	}
	return number, nil
}

func (d *decoder) mapping(n *yaml.Node, depth int) (any, error) {
	out := make(map[string]any, len(n.Content)/2)
	var merged []any
	for i := 0; i+1 < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		key, keyErr := d.value(keyNode, depth)
		value, err := d.value(n.Content[i+1], depth)
		if keyErr != nil {
			return nil, keyErr
		} else if err != nil {
			return nil, err
		}
		if keyNode.Kind == yaml.MappingNode || keyNode.Kind == yaml.SequenceNode {
			return nil, d.errorf(keyNode, "a key must be a word; if this is a {{ template }}, render it first, as with `helm template`")
		}
		name := fmt.Sprint(key)
		switch first, repeated := out[name]; {
		case keyNode.Tag == "!!merge":
			if list, ok := value.([]any); ok {
				merged = append(merged, list...)
			} else {
				merged = append(merged, value)
			}
		// Charts often repeat a label with the same value, which loses nothing.
		case repeated && (depth == 1 || !reflect.DeepEqual(first, value)):
			return nil, d.repeated(n, keyNode, depth)
		default:
			out[name] = value
		}
	}
	for _, source := range merged {
		fields, ok := source.(map[string]any)
		if !ok {
			return nil, d.errorf(n, "<< merges mappings only")
		}
		for name, value := range fields {
			if _, own := out[name]; !own {
				out[name] = value
			}
		}
	}
	return out, nil
}

func (d *decoder) repeated(mapping, key *yaml.Node, depth int) error {
	advice := ""
	if depth == 1 {
		advice = "; put a line with --- between two objects"
	}
	first := key
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == key.Value {
			first = mapping.Content[i]
		}
	}
	return d.errorf(key, "key %.100q is repeated; it is also on line %d%s", key.Value, first.Line, advice)
}

// flatten adds a document's objects. The items of a typed list, such as a PodList, take their kind from it.
func (d *decoder) flatten(document any, at *yaml.Node, apiVersion, kind string) error {
	content, ok := document.(map[string]any)
	if document == nil || ok && len(content) == 0 {
		return nil
	} else if !ok {
		return d.errorf(at, "this is not a Kubernetes object: it must be a mapping with apiVersion and kind")
	}
	object := tree(content)
	if object.text("kind") == "" && kind != "" {
		object["apiVersion"], object["kind"] = apiVersion, kind
	}
	apiVersion, kind = object.text("apiVersion"), object.text("kind")
	_, malformed := schema.ParseGroupVersion(apiVersion)
	items, hasItems := object["items"].([]any)
	switch itemKind, isList := strings.CutSuffix(kind, "List"); {
	case kind == "Kustomization" && strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/"):
		return d.errorf(at, "this is a kustomization: give probe the output of `kustomize build`")
	case apiVersion == "" || kind == "":
		return d.errorf(at, "apiVersion or kind is missing")
	case malformed != nil:
		return d.errorf(at, "apiVersion %.100q is not GROUP/VERSION", apiVersion)
	case kind == "Scenario" && strings.HasPrefix(apiVersion, "gatematrix/"):
		return d.errorf(at, "this is a scenario: give it to `gatematrix run`")
	case isList && (hasItems || itemKind == ""):
		for i, item := range items {
			if err := d.flatten(item, itemNode(at, i), apiVersion, itemKind); err != nil {
				return err
			}
		}
		return nil
	}
	m := newManifest(object)
	m.place = fmt.Sprintf("%s:%d:%d", d.file, at.Line, at.Column)
	d.found = append(d.found, m)
	return nil
}

// itemNode returns where an item of a List is, or else where the List is. A List has four keys at most.
func itemNode(list *yaml.Node, index int) *yaml.Node {
	for i := 0; i+1 < min(len(list.Content), 8); i += 2 {
		if items := list.Content[i+1].Content; list.Content[i].Value == "items" && index < len(items) {
			return items[index]
		}
	}
	return list
}
