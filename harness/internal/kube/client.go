// Package kube is the harness's client for objects of any kind.
package kube

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// requestTimeout bounds every request, so that a frozen server is never a hang.
const requestTimeout = 45 * time.Second

// Pods is the resource of pods.
var Pods = schema.GroupVersionResource{Version: "v1", Resource: "pods"}

// Ref locates an object, or without Name a collection. Namespace is empty for cluster-scoped resources.
type Ref struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

// Client talks to one cluster.
type Client struct {
	Core    corev1.CoreV1Interface
	dynamic dynamic.Interface
	config  *rest.Config
	http    *http.Client
	served  sync.Map // schema.GroupVersionKind to metav1.APIResource
}

// New returns a client without a rate limit.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, requestTimeout
	config.UserAgent = "gatematrix"
	config.WarningHandler = rest.NoWarnings{}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, http: httpClient}
	if c.dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	c.Core, err = corev1.NewForConfigAndClient(config, httpClient)
	return c, err
}

// Reset forgets the connections and the served kinds of an API server that is gone.
func (c *Client) Reset() {
	c.http.CloseIdleConnections()
	c.served.Clear()
}

// Resolve finds the collection of a kind. It asks for that one group, because
// full discovery after every flip would cost more than the steps do.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind, namespace string) (Ref, error) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	found, ok := c.served.Load(gvk)
	if !ok {
		if err := c.discover(ctx, gvk.GroupVersion()); err != nil {
			return Ref{}, err
		}
		if found, ok = c.served.Load(gvk); !ok {
			return Ref{}, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
		}
	}
	resource, _ := found.(metav1.APIResource)
	ref := Ref{Resource: gvk.GroupVersion().WithResource(resource.Name)}
	if resource.Namespaced {
		ref.Namespace = namespace
	}
	return ref, nil
}

func (c *Client) discover(ctx context.Context, gv schema.GroupVersion) error {
	root := "/apis"
	if gv.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	err := c.Core.RESTClient().Get().AbsPath(root, gv.String()).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("listing the resources of %s: %w", gv, err)
	}
	for _, resource := range list.APIResources {
		if !strings.Contains(resource.Name, "/") {
			c.served.Store(gv.WithKind(resource.Kind), resource)
		}
	}
	return nil
}

// At returns the collection that holds ref.
func (c *Client) At(ref Ref) dynamic.ResourceInterface {
	return c.dynamic.Resource(ref.Resource).Namespace(ref.Namespace)
}

// Get reads an object from storage, not from a cache.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	return c.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
}
