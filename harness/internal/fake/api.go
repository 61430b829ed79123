package fake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// api answers a cluster's REST requests from its store.
type api struct{ *Cluster }

var (
	route         = regexp.MustCompile(`^/(?:api/v1|apis/[^/]+/[^/]+)(?:/namespaces/([^/]+))??(?:/([a-z]+)(?:/([^/]+)(?:/(status|log|token))?)?)?$`)
	namespaced    = strings.Fields("Pod ConfigMap Secret ServiceAccount Event Deployment ReplicaSet")
	clusterScoped = strings.Fields("Node Namespace CustomResourceDefinition PersistentVolume ClusterRoleBinding SubjectAccessReview")
)

func (a api) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	m := route.FindStringSubmatch(r.URL.Path)
	if m == nil {
		return answer(nil, apierrors.NewNotFound(schema.GroupResource{}, ""))
	}
	k := key{m[2], m[1], m[3]}
	switch {
	case k.resource == "":
		return answer(a.discovery(), nil)
	case m[4] == "log":
		status, body := a.provider.Page(a.Cluster, r.URL.Path)
		return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
	case m[4] == "token":
		return answer(map[string]any{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "status": map[string]any{"token": "token-of-" + k.name}}, nil)
	case k.resource == "subjectaccessreviews":
		return answer(map[string]any{"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "status": map[string]any{"allowed": true}}, nil)
	case r.Method == http.MethodPost:
		created, err := a.create(r, k)
		response, err := answer(created, err)
		if created != nil && created.GetAnnotations()["warn"] != "" {
			response.Header.Set("Warning", "299 - "+strconv.Quote(created.GetAnnotations()["warn"]))
		}
		return response, err
	case k.name == "":
		return a.collection(r, k)
	}
	o := a.store.get(k)
	switch {
	case o == nil:
		return answer(nil, apierrors.NewNotFound(schema.GroupResource{Resource: k.resource}, k.name))
	case r.Method == http.MethodPatch:
		return answer(a.patch(r, k, o))
	case r.Method == http.MethodDelete && len(o.GetFinalizers()) > 0:
		o.SetDeletionTimestamp(new(metav1.Now()))
		a.store.put(k.resource, o)
	case r.Method == http.MethodDelete:
		a.stop(o)
		a.store.record(k.resource, o, watch.Deleted)
	}
	return answer(o, nil)
}

func answer(body any, err error) (*http.Response, error) {
	code := http.StatusOK
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		body, code = status, int(status.Code)
	} else if err != nil {
		return nil, err
	}
	text, err := json.Marshal(body)
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(text))}, err
}

// discovery serves the same kinds in every group. A definition's kind comes once it has a status.
func (a api) discovery() metav1.APIResourceList {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}}
	kinds := slices.Concat(namespaced, clusterScoped)
	for _, definition := range a.store.list("customresourcedefinitions", "") {
		if kind, _, _ := unstructured.NestedString(definition.Object, "spec", "names", "kind"); definition.Object["status"] != nil {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: strings.ToLower(kind) + "s", Kind: kind, Namespaced: !slices.Contains(clusterScoped, kind)})
	}
	return list
}

func (a api) create(r *http.Request, k key) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	if err := json.NewDecoder(r.Body).Decode(o); err != nil {
		return nil, err
	}
	o.SetNamespace(k.namespace)
	if k.name = o.GetName(); a.store.get(k) != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: k.resource}, k.name)
	}
	if a.provider.Admit != nil && k.resource != "namespaces" && k.resource != "serviceaccounts" {
		if err := a.provider.Admit(a.Cluster, o); err != nil {
			return nil, err
		}
	}
	if r.URL.Query().Has("dryRun") {
		return o, nil
	}
	created := a.store.record(k.resource, o, watch.Added).DeepCopy()
	// An object that Admit has given a status is left as it is.
	if o.Object["status"] == nil && k.resource == "pods" {
		a.run(o)
	} else if k.resource == "deployments" && o.GetAnnotations()["stuck"] == "" {
		a.run(a.Add(o, "Pod", o.GetName()+"-pod"))
	}
	return created, nil
}

// patch takes a strategic patch for a merge patch.
func (a api) patch(r *http.Request, k key, o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	patch, _ := io.ReadAll(r.Body)
	original, _ := o.MarshalJSON()
	patched, err := jsonpatch.MergePatch(original, patch)
	if operations, invalid := jsonpatch.DecodePatch(patch); invalid == nil && r.Header.Get("Content-Type") == string(types.JSONPatchType) {
		patched, err = operations.Apply(original)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	} else if err := o.UnmarshalJSON(patched); err != nil {
		return nil, err
	} else if r.URL.Query().Has("dryRun") {
		if a.provider.Tried != nil {
			err = a.provider.Tried(o)
		}
		return o, err
	}
	if a.provider.Updated != nil {
		a.provider.Updated(o)
	}
	return a.store.put(k.resource, o), nil
}

func (a api) collection(r *http.Request, within key) (*http.Response, error) {
	query := r.URL.Query()
	within.name = strings.TrimPrefix(query.Get("fieldSelector"), "metadata.name=")
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return answer(nil, apierrors.NewBadRequest(err.Error()))
	}
	if query.Get("watch") == "" {
		items, revision := a.store.snapshot(within)
		items = slices.DeleteFunc(items, func(o *unstructured.Unstructured) bool { return !selector.Matches(labels.Set(o.GetLabels())) })
		return answer(map[string]any{"apiVersion": "v1", "kind": "List", "metadata": metav1.ListMeta{ResourceVersion: strconv.Itoa(revision)}, "items": items}, nil)
	}
	revision, _ := strconv.Atoi(query.Get("resourceVersion"))
	reader, writer := io.Pipe()
	stop := context.AfterFunc(r.Context(), func() { writer.Close() })
	go func() {
		defer stop()
		for r.Context().Err() == nil {
			changes, next := a.store.since(revision)
			for _, c := range changes {
				if revision++; within.holds(c.key) && json.NewEncoder(writer).Encode(c) != nil {
					return
				}
			}
			select {
			case <-next:
			case <-r.Context().Done():
				writer.Close()
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: reader}, nil
}
