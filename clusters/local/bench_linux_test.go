package local

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/contract"
	"github.com/gatematrix/gatematrix/clusters/release"
)

// BenchmarkFlip takes turns between a flip and, on a second cluster, a bare restart
// that confirms nothing and waits for no other component.
func BenchmarkFlip(b *testing.B) {
	p := newTestProvider(b)
	c := contract.Start(b, p, clusters.Spec{Release: release.Default})
	bare := p.bareDriver()
	go func() { _, _ = io.Copy(io.Discard, bare.audit) }()
	restartBare(b, bare, clusters.APIServer, clusters.Settings{})

	state := clusters.State{}
	for _, component := range []clusters.Component{clusters.Kubelet, clusters.APIServer} {
		b.Run(string(component), func(b *testing.B) {
			var flips, restarts time.Duration
			const rounds = 6
			for range rounds * b.N {
				var followers []clusters.Component
				if component == clusters.APIServer {
					followers = []clusters.Component{clusters.ControllerManager, clusters.Scheduler}
					// Resets the kubelet's back-off, as a plan does every few flips.
					_, err := c.Apply(b.Context(), state, []clusters.Component{clusters.Kubelet})
					require.NoError(b, err)
				}
				state[component] = clusters.Settings{Gates: map[string]bool{sleepGate: !state[component].Gates[sleepGate]}}
				began := time.Now()
				_, err := c.Apply(b.Context(), state, followers)
				require.NoError(b, err)
				flips += time.Since(began)
				restarts += restartBare(b, bare, component, state[component])
			}
			b.ReportMetric(float64(flips)/float64(rounds*b.N), "ns/op")
			b.ReportMetric(float64(flips)/float64(restarts), "flip/restart")
		})
	}
}

// restartBare times a restart until the API server is ready, or the kubelet's sync loop runs.
func restartBare(b *testing.B, d *driver, component clusters.Component, settings clusters.Settings) time.Duration {
	client, err := kubernetes.NewForConfig(d.RESTConfig())
	require.NoError(b, err)
	settings.Release = release.Default
	began := time.Now()
	require.NoError(b, d.Stop(b.Context(), []clusters.Component{component}))
	require.NoError(b, d.Start(b.Context(), component, settings))
	started, err := d.nodes[0].status(b.Context(), "Status", string(component))
	require.NoError(b, err)
	contract.Eventually(b, string(component)+" is ready", func() bool {
		if component == clusters.APIServer {
			return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(b.Context()).Error() == nil
		}
		log, err := d.nodes[0].tail(string(component), started.LogStart)
		return err == nil && strings.Contains(log, "SyncLoop ADD")
	})
	require.NoError(b, d.Admit(b.Context()))
	return time.Since(began)
}
