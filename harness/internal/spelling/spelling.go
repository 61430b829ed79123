// Package spelling finds the fields that a scenario's expressions read and a release
// does not have. Such a field is always absent, so `!has(self.typo)` would pass for ever.
package spelling

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/scenarios"
)

// Fetch returns a release's OpenAPI v3 document for a group's version.
type Fetch func(context.Context, schema.GroupVersion) ([]byte, error)

// Dictionary keeps the documents of each release for a run. The zero value is ready, and safe for concurrent use.
type Dictionary struct{ documents sync.Map }

// document is the part of OpenAPI that says which fields there are.
type document struct {
	Components struct{ Schemas map[string]*definition }
}

type definition struct {
	Ref        string `json:"$ref"`
	AllOf      []*definition
	Type       string
	Properties map[string]*definition
	Items      *definition
	Open       bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Kinds      []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

// Check returns a warning for each field that none of an object's possible kinds has.
// A kind that the release does not describe at present is taken on trust.
func (d *Dictionary) Check(ctx context.Context, s *scenarios.Scenario, release string, fetch Fetch) (warnings []string) {
	undescribed := map[string]bool{}
	for _, read := range s.FieldReads() {
		var fault string
		for i, kind := range read.Kinds {
			var doc *document
			if !undescribed[kind.APIVersion] {
				doc = d.document(ctx, release, kind.APIVersion, fetch)
			}
			undescribed[kind.APIVersion] = doc == nil
			own := doc.misspelt(kind, read.Fields)
			if i == 0 || own == "" {
				fault = own
			}
			if fault == "" {
				break
			}
		}
		if warning := fmt.Sprintf("%s: in Kubernetes %s, %s", read.Pos, release, fault); fault != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func (d *Dictionary) document(ctx context.Context, release, apiVersion string, fetch Fetch) *document {
	key := release + " " + apiVersion
	if known, ok := d.documents.Load(key); ok {
		return known.(*document)
	}
	gv, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return nil
	}
	doc := &document{}
	if text, err := fetch(ctx, gv); err != nil || json.Unmarshal(text, doc) != nil {
		return nil
	}
	// What a custom resource has is its scenario's own affair.
	if !strings.Contains(gv.Group, ".") || strings.HasSuffix(gv.Group, ".k8s.io") {
		d.documents.Store(key, doc)
	}
	return doc
}

// misspelt says which field of a path a kind lacks, or returns "".
func (doc *document) misspelt(kind scenarios.ObjectKind, fields []string) string {
	gvk := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
	if kind.List {
		gvk.Kind += "List"
	}
	at := doc.find(gvk)
	for i, field := range fields {
		switch at = doc.resolve(at); {
		case at == nil, at.Open:
			return ""
		case field == "[]":
			at = at.Items
		case at.Properties[field] != nil:
			at = at.Properties[field]
		case len(at.Properties) == 0 && at.Type != "array": // a map, or a value of any shape
			return ""
		default:
			fault := fmt.Sprintf("a %s has no field %s", gvk.Kind, strings.ReplaceAll(strings.Join(fields[:i+1], "."), ".[]", "[]"))
			if near := scenarios.Nearest(field, slices.Sorted(maps.Keys(at.Properties))); near != "" {
				fault += fmt.Sprintf("; did you mean %s?", near)
			}
			return fault
		}
	}
	return ""
}

func (doc *document) find(gvk schema.GroupVersionKind) *definition {
	if doc != nil {
		for _, candidate := range doc.Components.Schemas {
			if slices.Contains(candidate.Kinds, gvk) {
				return candidate
			}
		}
	}
	return nil
}

// resolve follows a reference, which Kubernetes wraps in allOf where it has more to say.
func (doc *document) resolve(at *definition) *definition {
	if at != nil && len(at.AllOf) == 1 && len(at.Properties) == 0 {
		at = at.AllOf[0]
	}
	if at != nil && at.Ref != "" {
		return doc.Components.Schemas[path.Base(at.Ref)]
	}
	return at
}
