package survey

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/openapi"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
)

const (
	// dryRuns is the namespace of the dry runs, which stays empty. What is really stored goes in stored.
	dryRuns, stored = "dry-runs", "stored"
	requestTimeout  = 45 * time.Second
)

// client sends plain JSON. The survey compares answers as text, tens of thousands
// of them, and client-go's decoding would cost as much as the server's work.
type client struct {
	config *rest.Config
	http   *http.Client

	mu sync.Mutex
	// holders are the objects that were stored in this state, to try updates of their status on. The key is the manifest.
	holders map[string]holder
	held    int
}

func newClient(config *rest.Config) (*client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.UserAgent, config.DisableCompression = -1, requestTimeout, "gatematrix", true
	config.WarningHandler = rest.NoWarnings{}
	httpClient, err := rest.HTTPClientFor(config)
	return &client{config: config, http: httpClient, holders: map[string]holder{}}, err
}

// reply is an HTTP response that has been read.
type reply struct {
	code   int
	header http.Header
	body   []byte
}

// send repeats a request that got no answer, or one that speaks of the server's load. A
// handler that panics drops its request every time, which counts as a server error.
func (c *client) send(ctx context.Context, method, url string, body []byte, header http.Header) (r reply, err error) {
	const enough = 3
	dropped := 0
	stopped := kube.Poll(ctx, requestTimeout, func() bool {
		r, err = c.once(ctx, method, url, body, header)
		if r.code == http.StatusTooManyRequests || r.code == http.StatusGatewayTimeout {
			err = fmt.Errorf("%s %s: %s", method, url, http.StatusText(r.code))
		} else if err != nil {
			if ready, _ := c.once(ctx, http.MethodGet, "/readyz", nil, nil); ready.code == http.StatusOK {
				dropped++
			}
		}
		if dropped == enough {
			r, err = reply{code: http.StatusInternalServerError, body: []byte("the server drops the request")}, nil
		}
		return err == nil
	})
	return r, cmp.Or(stopped, err)
}

func (c *client) once(ctx context.Context, method, url string, body []byte, header http.Header) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.config.Host+url, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, header)
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, body}, err
}

func (c *client) get(ctx context.Context, url string) (reply, error) {
	return c.send(ctx, http.MethodGet, url, nil, nil)
}

func groupPath(groupVersion string) string {
	if !strings.Contains(groupVersion, "/") {
		return "/api/" + groupVersion
	}
	return "/apis/" + groupVersion
}

func collection(kind *openapi.Kind, namespace string) string {
	if !kind.Namespaced {
		return path.Join(groupPath(kind.GroupVersion().String()), kind.Resource)
	}
	return path.Join(groupPath(kind.GroupVersion().String()), "namespaces", namespace, kind.Resource)
}

func nameOf(object objects.Manifest) string {
	name, _ := objects.Path{"metadata", "name"}.Get(object).(string)
	return name
}

// resources returns what the server offers, each group's preferred version first.
func (c *client) resources(ctx context.Context) ([]*metav1.APIResourceList, error) {
	d, err := discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http)
	if err != nil {
		return nil, err
	}
	var lists []*metav1.APIResourceList
	var groups []*metav1.APIGroup
	if stopped := kube.Poll(ctx, requestTimeout, func() bool {
		groups, lists, err = d.ServerGroupsAndResources()
		return err == nil
	}); stopped != nil {
		return nil, stopped
	}
	var order []string
	slices.SortFunc(groups, func(a, b *metav1.APIGroup) int { return strings.Compare(a.Name, b.Name) })
	for _, group := range groups {
		for _, version := range group.Versions {
			order = append(order, version.GroupVersion)
		}
	}
	slices.SortFunc(lists, func(a, b *metav1.APIResourceList) int {
		return slices.Index(order, a.GroupVersion) - slices.Index(order, b.GroupVersion)
	})
	return lists, err
}
