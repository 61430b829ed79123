package survey

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/matrix"
)

// The kinds of evidence.
const (
	byField      = "field"
	byValidation = "validation"
	byStatus     = "status"
	byAPI        = "api"
	byMetric     = "metric"
	byEndpoint   = "endpoint"
)

// signal is something that a cluster shows, other than its answer to a candidate.
type signal struct {
	kind, detail string
	// occasional says that it appears only once something has happened, so that it may be missing by chance.
	occasional bool
	// source is the ordinary object in whose status it is, if any.
	source *objects.Candidate
	// resource is set, without its group, if the signal is that discovery lists it.
	resource string
	// path is set if the signal is the status with which a component answers a GET.
	component matrix.Component
	path      string
}

// reading holds the signals of one state. One that is absent has the empty value.
type reading map[signal]string

const present = "present"

// requests are ways of using the API that discovery does not tell of. Each is answered at once, most with a refusal.
var requests = []struct{ method, url, body string }{
	{http.MethodPost, "/api/v1/namespaces/" + dryRuns + "/serviceaccounts/default/token?dryRun=All", `{"metadata":{"uid":"a"},"spec":{"expirationSeconds":1}}`},
	{http.MethodDelete, "/api/v1/namespaces/" + dryRuns + "/configmaps/a", `{"dryRun":["All"],"ignoreStoreReadErrorWithClusterBreakingPotential":true}`},
}

// pages are the paths that a component may serve besides its metrics.
var pages = []string{"/statusz", "/flagz", "/configz", "/healthz?verbose", "/readyz?verbose", "/metrics/slis", "/metrics/resource", "/checkpoint/a/a/a"}

// queries are GETs with options that the API server may not know. None needs an object.
var queries = []string{
	"/api/v1/namespaces/default/configmaps?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&timeoutSeconds=1",
	"/api/v1/namespaces/default/pods/a/log?stream=Stdout",
}

func (s *liveCluster) read(ctx context.Context) (reading, error) {
	r := reading{}
	if err := r.api(ctx, s.client); err != nil {
		return nil, err
	}
	for _, component := range Components {
		paths := append(slices.Clip(pages), "/metrics")
		if component == matrix.APIServer {
			paths = append(paths, queries...)
		}
		for _, page := range paths {
			code, body, err := s.cluster.Get(ctx, component, page)
			if err != nil {
				return nil, fmt.Errorf("reading %s of %s: %w", page, component, err)
			}
			kind := lo.Ternary(slices.Contains(queries, page), byAPI, byEndpoint)
			r[signal{kind: kind, detail: fmt.Sprint(component, " ", page), component: component, path: page}] = strconv.Itoa(code)
			switch {
			case code != http.StatusOK:
			case page == "/metrics":
				r.metrics(component, body)
			case page == "/configz":
				r.config(component, body)
			case strings.HasSuffix(page, "?verbose"):
				for _, m := range healthCheck.FindAllSubmatch(body, -1) {
					r[signal{kind: byEndpoint, detail: fmt.Sprintf("%s health check %s", component, m[1])}] = present
				}
			}
		}
	}
	return r, nil
}

var (
	healthCheck = regexp.MustCompile(`(?m)^\[.\](\S+)`)
	jsonKey     = regexp.MustCompile(`"([\w/+.-]+)":`)
	uid         = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}`)
	metricLabel = regexp.MustCompile(`(\w+)="([^"]*)"`)
)

func (r reading) api(ctx context.Context, c *client) error {
	lists, err := c.resources(ctx)
	if err != nil {
		return err
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			r[signal{kind: byAPI, detail: list.GroupVersion + " " + resource.Name, resource: resource.Name}] = present
		}
	}
	// One small group stands for all in what discovery and OpenAPI say of a resource.
	for name, url := range map[string]string{"discovery": "/apis/scheduling.k8s.io/v1", "OpenAPI": "/openapi/v3/apis/scheduling.k8s.io/v1"} {
		document, err := c.get(ctx, url)
		if err != nil {
			return err
		}
		for _, m := range jsonKey.FindAllSubmatch(document.Body, -1) {
			r[signal{kind: byAPI, detail: name + " has " + string(m[1])}] = present
		}
	}
	large, err := c.send(ctx, http.MethodGet, "/apis/rbac.authorization.k8s.io/v1/clusterroles?pretty=true", "", http.Header{"Accept-Encoding": {"gzip"}})
	r[signal{kind: byAPI, detail: "the Content-Encoding of a large list"}] = large.Header.Get("Content-Encoding")
	for _, request := range requests {
		if err != nil {
			break
		}
		var answer kube.Reply
		answer, err = c.send(ctx, request.method, request.url, request.body, nil)
		r[signal{kind: byAPI, detail: strings.TrimSpace(fmt.Sprint("the answer to ", request.method, " ", request.url, " ", request.body))}] = strconv.Itoa(answer.Code) + sortedWords(answer)
	}
	return err
}

// sortedWords returns the words of a refusal, which may list a set in any order.
func sortedWords(r kube.Reply) string {
	if r.Code < http.StatusBadRequest {
		return ""
	}
	return strings.Join(slices.Sorted(slices.Values(identifier.FindAllString(uid.ReplaceAllString(string(r.Body), ""), -1))), " ")
}

// config notes a component's effective configuration, whose defaults may follow a gate.
func (r reading) config(component matrix.Component, body []byte) {
	var config objects.Manifest
	_ = json.Unmarshal(body, &config) // What is not JSON has no settings to compare.
	fields.Walk(config, func(at fields.Path, value any) bool {
		if at.Last().Field == "featureGates" {
			return false
		}
		switch value.(type) {
		case objects.Manifest:
		case []any:
			// An item that comes or goes would move all the others.
			for _, m := range jsonKey.FindAllStringSubmatch(fields.JSON(value), -1) {
				r[signal{kind: byEndpoint, detail: fmt.Sprintf("%s /configz %s has %s", component, at, m[1])}] = present
			}
			return false
		default:
			r[signal{kind: byEndpoint, detail: fmt.Sprintf("%s /configz %s", component, at)}] = fields.JSON(value)
		}
		return true
	})
}

// metrics notes which metrics a component has, and which queues, controllers and plugins they name.
// The values are left out, and so is the metric that merely repeats the gates.
func (r reading) metrics(component matrix.Component, body []byte) {
	family := ""
	for line := range bytes.Lines(body) {
		if rest, ok := bytes.CutPrefix(line, []byte("# TYPE ")); ok {
			family, _, _ = strings.Cut(string(rest), " ")
		}
		if line[0] == '#' || family == "kubernetes_feature_enabled" || bytes.Contains(line, []byte("_bucket{")) {
			continue
		}
		name := signal{kind: byMetric, detail: fmt.Sprint(component, " ", family)}
		for _, m := range metricLabel.FindAllSubmatch(line, -1) {
			label := string(m[1])
			name.occasional = name.occasional || label != "quantile"
			if label == "name" || label == "plugin" || label == "controller" {
				r[signal{kind: byMetric, detail: fmt.Sprintf("%s metrics with %s", component, m[0]), occasional: true}] = present
			}
		}
		r[name] = present
	}
}
