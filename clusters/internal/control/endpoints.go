package control

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

const maxBody = 64 << 20

// endpoints reaches the components' ports over kept-alive connections.
type endpoints struct {
	// byName also has the names from onNode.
	byName map[matrix.Component]endpoint
}

type endpoint struct {
	component matrix.Component
	transport *http.Transport
}

func newEndpoints(d Driver, spec clusters.Spec) (*endpoints, error) {
	config := d.RESTConfig()
	cert, err := tls.X509KeyPair(config.CertData, config.KeyData)
	if err != nil {
		return nil, fmt.Errorf("load the administrator's certificate: %w", err)
	}
	e := &endpoints{byName: map[matrix.Component]endpoint{}}
	add := func(name, component matrix.Component, node int) {
		e.byName[name] = endpoint{component, &http.Transport{
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return d.Dial(ctx, component, node) },
			TLSClientConfig: &tls.Config{
				GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &cert, nil },
				InsecureSkipVerify:   true, // Components sign their own certificates, and Dial picks the peer.
			},
			TLSHandshakeTimeout: answerTimeout,
			DisableCompression:  true,
			MaxIdleConnsPerHost: 4,
		}}
	}
	for _, component := range spec.Components() {
		add(component, component, component.Info().Node)
		for node := 1; component.Info().EveryNode && node < spec.Nodes(); node++ {
			add(onNode(component, node), component, node)
		}
	}
	return e, nil
}

func (e *endpoints) closeIdle(components []matrix.Component) {
	for _, to := range e.byName {
		if slices.Contains(components, to.component) {
			to.transport.CloseIdleConnections()
		}
	}
}

func (e *endpoints) get(ctx context.Context, component matrix.Component, path string) (int, []byte, error) {
	to, ok := e.byName[component]
	if !ok {
		return 0, nil, fmt.Errorf("the cluster has no %s", component)
	}
	scheme := "https"
	if to.component.Info().PlainHTTP {
		scheme = "http"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://localhost/"+strings.TrimPrefix(path, "/"), nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "*/*") // Without it, /statusz and /flagz answer 406.
	response, err := to.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, fmt.Errorf("get %s from %s: %w", path, component, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return 0, nil, fmt.Errorf("read %s from %s: %w", path, component, err)
	}
	if len(body) > maxBody {
		return 0, nil, fmt.Errorf("%s from %s is over %d MiB", path, component, maxBody>>20)
	}
	return response.StatusCode, body, nil
}

// read is get for callers that need a 200, and soon.
func (e *endpoints) read(ctx context.Context, component matrix.Component, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	status, body, err := e.get(ctx, component, path)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s answers %s with %d: %s", component, path, status, truncate(withoutPassedChecks(body)))
	}
	return body, err
}

func (e *endpoints) decode(ctx context.Context, component matrix.Component, path string, into any) error {
	body, err := e.read(ctx, component, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("decode %s from %s: %w", path, component, err)
	}
	return nil
}

// withoutPassedChecks shortens the answer of a health endpoint to what is wrong.
func withoutPassedChecks(body []byte) string {
	var kept []string
	for line := range strings.Lines(string(body)) {
		if !strings.HasPrefix(line, "[+]") {
			kept = append(kept, strings.TrimSpace(line))
		}
	}
	return strings.Join(kept, "; ")
}
