package manifests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// decoder reads one file's objects.
type decoder struct {
	yamlfile.Reader
	found []*Manifest
}

func decode(file File) ([]*Manifest, error) {
	d := &decoder{Reader: yamlfile.Reader{File: file.Name, MaxDepth: maxDepth, MaxValues: maxValues, MaxBytes: maxBytes, Manifests: true}}
	if isJSON, err := d.jsonStream(file.Data); isJSON {
		return d.found, err
	}
	for root, err := range d.Documents(file.Data) {
		if err != nil {
			return nil, err
		}
		document, err := d.Value(root)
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
	text, _ := yamlfile.Text(d.File, data)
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

// flatten adds a document's objects. The items of a typed list, such as a PodList, take their kind from it.
func (d *decoder) flatten(document any, at *yaml.Node, apiVersion, kind string) error {
	content, ok := document.(map[string]any)
	if document == nil || ok && len(content) == 0 {
		return nil
	} else if !ok {
		return d.Errorf(at, "this is not a Kubernetes object: it must be a mapping with apiVersion and kind")
	}
	object := Mapping(content)
	if object.Text("kind") == "" && kind != "" {
		object["apiVersion"], object["kind"] = apiVersion, kind
	}
	apiVersion, kind = object.Text("apiVersion"), object.Text("kind")
	_, malformed := schema.ParseGroupVersion(apiVersion)
	items, hasItems := object["items"].([]any)
	switch itemKind, isList := strings.CutSuffix(kind, "List"); {
	case kind == "Kustomization" && strings.HasPrefix(apiVersion, "kustomize.config.k8s.io/"):
		return d.Errorf(at, "this is a kustomization: give probe the output of `kustomize build`")
	case apiVersion == "" || kind == "":
		return d.Errorf(at, "apiVersion or kind is missing")
	case malformed != nil:
		return d.Errorf(at, "apiVersion %.100q is not GROUP/VERSION", apiVersion)
	case kind == "Scenario" && strings.HasPrefix(apiVersion, "gatematrix/"):
		return d.Errorf(at, "this is a scenario: give it to `gatematrix run`")
	case isList && (hasItems || itemKind == ""):
		nodes := yamlfile.Get(at, "items")
		for i, item := range items {
			itemAt := at // in JSON, only the list has a place
			if nodes != nil {
				itemAt = nodes.Content[i]
			}
			if err := d.flatten(item, itemAt, apiVersion, itemKind); err != nil {
				return err
			}
		}
		return nil
	}
	m := NewManifest(object)
	m.Position = fmt.Sprintf("%s:%d:%d", d.File, at.Line, at.Column)
	d.found = append(d.found, m)
	return nil
}

// File holds manifests as kubectl reads or prints them.
type File struct {
	Name string
	Data []byte
}
