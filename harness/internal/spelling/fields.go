package spelling

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/openapi"
	"github.com/gatematrix/gatematrix/scenarios"
)

// fetchTimeout is how long an API server may take to answer with a document.
const fetchTimeout = 30 * time.Second

// Fetch returns the OpenAPI document, v3 or v2, that describes a group's version.
type Fetch func(context.Context, schema.GroupVersion) ([]byte, error)

// Server is an API server at the end of one phase. It is not safe for concurrent use.
type Server struct {
	release   string
	fetch     Fetch
	documents map[string]document
}

// NewServer returns a Server that fetches each document when it is first needed.
func NewServer(release string, fetch Fetch) *Server {
	return &Server{release: release, fetch: fetch, documents: map[string]document{}}
}

// document has the kinds of one group and version.
type document map[schema.GroupVersionKind]*openapi.Node

// document returns an empty one for a version that is not served.
func (s *Server) document(ctx context.Context, apiVersion string) (document, error) {
	if doc, ok := s.documents[apiVersion]; ok {
		return doc, nil
	}
	var doc document
	gv, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return doc, nil //nolint:nilerr // the step that uses this version reports it
	}
	var text []byte
	// The server of an aggregated API need not have a document, nor be running.
	none := func() bool { return apierrors.IsNotFound(err) || err != nil && !builtIn(gv.Group) }
	stopped := kube.Poll(ctx, fetchTimeout, func() bool {
		text, err = s.fetch(ctx, gv)
		return err == nil || none()
	})
	if none() {
		err = nil
	} else if err == nil {
		doc, err = openapi.Parse(text)
	}
	if err = cmp.Or(stopped, err); err != nil {
		return nil, fmt.Errorf("%s: %w", apiVersion, err)
	}
	s.documents[apiVersion] = doc
	return doc, nil
}

// builtIn adds the two groups of every API server that client-go does not know.
func builtIn(group string) bool {
	return kube.BuiltIn(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// missingField returns the first field of a path that a kind does not have, and whether the document describes that kind.
func (doc document) missingField(kind scenarios.ObjectKind, read scenarios.FieldPath) (missing *unknownName, described bool) {
	gvk := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
	if kind.List {
		gvk.Kind += "List"
	}
	at := doc[gvk]
	if at == nil {
		return nil, false
	}
	for i, field := range read.Fields {
		last := i == len(read.Fields)-1
		switch {
		case at.Fields[field] != nil:
			at = at.Fields[field]
		case at.Open || at.Shape == openapi.Opaque:
			return nil, true
		case at.Shape == openapi.Map || at.Shape == openapi.List && field == "[]":
			at = at.Item
		case field == "[]", len(at.Fields) == 0 && read.Member && last:
			return nil, true // a key of an object, or an item of a list
		default:
			spelt := strings.ReplaceAll(strings.Join(read.Fields[:i+1], "."), ".[]", "[]")
			return &unknownName{field, fmt.Sprintf("a %s has no field %s", gvk.Kind, spelt), scenarios.Nearest(field, at.Names())}, true
		}
	}
	return nil, true
}
