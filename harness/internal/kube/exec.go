package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	clientspdy "k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// MaxOutput is the most that a step may read. More is an error rather than cut
// off, or "the output lacks X" could pass by not looking.
const MaxOutput = 16 << 20

// ErrTooMuchOutput says that MaxOutput was passed.
var ErrTooMuchOutput = fmt.Errorf("the output is over %d MiB", MaxOutput>>20)

// Output collects up to MaxOutput bytes from several writers.
type Output struct {
	mu       sync.Mutex
	text     strings.Builder
	overflow bool
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.overflow = o.overflow || o.text.Len()+len(p) > MaxOutput; o.overflow {
		return 0, ErrTooMuchOutput
	}
	return o.text.Write(p)
}

// Text returns what was written, or ErrTooMuchOutput.
func (o *Output) Text() (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.overflow {
		return "", ErrTooMuchOutput
	}
	return o.text.String(), nil
}

// Exec runs a command in a container, and returns its stdout and stderr together.
func (c *Client) Exec(ctx context.Context, pod Ref, container string, argv []string) (string, error) {
	executor, err := c.executor(pod, &v1.PodExecOptions{Container: container, Command: argv, Stdout: true, Stderr: true})
	if err != nil {
		return "", err
	}
	var out Output
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &out, Stderr: &out})
	text, overflow := out.Text()
	var exit exec.ExitError
	switch {
	case overflow != nil:
		return "", overflow
	case errors.As(err, &exit):
		return text, Refusal(fmt.Sprintf("exit code %d: %s", exit.ExitStatus(), strings.TrimSpace(text)))
	case err != nil && !clusterHealthWords.MatchString(err.Error()) &&
		(strings.Contains(err.Error(), "unable to upgrade connection") || strings.Contains(err.Error(), "error executing command")):
		// The kubelet's and the runtime's refusals arrive as plain text.
		return text, Refusal(err.Error())
	}
	return text, err
}

// executor builds its own transport because client-go's ignores the config's
// Dial, which is the only way into a cluster's network namespace.
func (c *Client) executor(pod Ref, options *v1.PodExecOptions) (remotecommand.Executor, error) {
	tlsConfig, err := rest.TLSConfigFor(c.config)
	if err != nil {
		return nil, err
	}
	upgrader, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{
		UpgradeTransport: &http.Transport{DialContext: c.config.Dial, TLSClientConfig: tlsConfig},
	})
	if err != nil {
		return nil, err
	}
	transport, err := rest.HTTPWrappersForConfig(c.config, upgrader)
	if err != nil {
		return nil, err
	}
	url := c.Core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
	return remotecommand.NewSPDYExecutorForTransports(transport, clientspdy.NewUpgraderForStreaming(upgrader), http.MethodPost, url)
}
