package spelling

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

// fetchWithin is how long an API server may take to answer with a document.
const fetchWithin = 30 * time.Second

// Fetch returns the OpenAPI document, v3 or v2, that describes a group's version.
type Fetch func(context.Context, schema.GroupVersion) ([]byte, error)

// Server is an API server at the end of one phase. It is not safe for concurrent use.
type Server struct {
	release   string
	fetch     Fetch
	documents map[string]*document
}

// NewServer returns a Server that fetches each document when it is first needed.
func NewServer(release string, fetch Fetch) *Server {
	return &Server{release: release, fetch: fetch, documents: map[string]*document{}}
}

// document is the part of OpenAPI that says which fields there are.
type document struct {
	Components struct{ Schemas map[string]*definition }
	// Definitions is v2's name for the same.
	Definitions map[string]*definition
}

type definition struct {
	Ref        string `json:"$ref"`
	AllOf      []*definition
	Type       string
	Properties map[string]*definition
	Items      *definition
	Values     *mapValues                `json:"additionalProperties"`
	Open       bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Kinds      []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

// mapValues describes the values of a map. OpenAPI may give a boolean in its place.
type mapValues struct{ definition }

func (v *mapValues) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return nil
	}
	return json.Unmarshal(text, &v.definition)
}

// document returns an empty one for a version that is not served.
func (s *Server) document(ctx context.Context, apiVersion string) (*document, error) {
	if doc, ok := s.documents[apiVersion]; ok {
		return doc, nil
	}
	doc := &document{}
	gv, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return doc, nil //nolint:nilerr // the step that uses this version reports it
	}
	var text []byte
	// The server of an aggregated API need not have a document, nor be running.
	none := func() bool { return apierrors.IsNotFound(err) || err != nil && !builtIn(gv.Group) }
	stopped := kube.Poll(ctx, fetchWithin, func() bool {
		text, err = s.fetch(ctx, gv)
		return err == nil || none()
	})
	if none() {
		err = nil
	} else if err == nil {
		err = json.Unmarshal(text, doc)
	}
	if err = cmp.Or(stopped, err); err != nil {
		return nil, fmt.Errorf("%s: %w", apiVersion, err)
	}
	if doc.Definitions == nil {
		doc.Definitions = doc.Components.Schemas
	}
	s.documents[apiVersion] = doc
	return doc, nil
}

// builtIn adds the two groups of every API server that client-go does not know.
func builtIn(group string) bool {
	return kube.BuiltIn(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// lacks returns the first field of a path that a kind does not have, and whether the document describes that kind.
func (doc *document) lacks(kind scenarios.ObjectKind, read scenarios.FieldPath) (lacked *unknownName, described bool) {
	gvk := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
	if kind.List {
		gvk.Kind += "List"
	}
	at := doc.find(gvk)
	if at == nil {
		return nil, false
	}
	for i, field := range read.Fields {
		switch at = doc.resolve(at); {
		case at == nil:
			return nil, true
		case at.Properties[field] != nil:
			at = at.Properties[field]
		case at.Open:
			return nil, true
		case at.Values != nil:
			at = &at.Values.definition
		case field == "[]":
			at = at.Items
		case len(at.Properties) == 0 && (at.Type == "object" || at.Type == "" || read.Member && i == len(read.Fields)-1):
			return nil, true // a value of any shape, or an item of a list
		default:
			spelt := strings.ReplaceAll(strings.Join(read.Fields[:i+1], "."), ".[]", "[]")
			return &unknownName{field, fmt.Sprintf("a %s has no field %s", gvk.Kind, spelt), scenarios.Nearest(field, sortedKeys(at.Properties))}, true
		}
	}
	return nil, true
}

func (doc *document) find(gvk schema.GroupVersionKind) *definition {
	for _, candidate := range doc.Definitions {
		if slices.Contains(candidate.Kinds, gvk) {
			return candidate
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
		return doc.Definitions[path.Base(at.Ref)]
	}
	return at
}
