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
	"github.com/gatematrix/gatematrix/matrix"
)

// BenchmarkFlip takes turns between a flip and, on a second cluster, a bare restart
// that confirms nothing and waits for no other component.
func BenchmarkFlip(b *testing.B) {
	p := newTestProvider(b)
	c := contract.Start(b, p, clusters.Spec{Release: release.Default})
	bare := p.bareDriver()
	go func() { _, _ = io.Copy(io.Discard, bare.audit) }()
	restartBare(b, bare, matrix.APIServer, clusters.Settings{})

	state := clusters.State{}
	for _, component := range []matrix.Component{matrix.Kubelet, matrix.APIServer} {
		b.Run(string(component), func(b *testing.B) {
			var flips, restarts time.Duration
			const rounds = 6
			for range rounds * b.N {
				var followers []matrix.Component
				if component == matrix.APIServer {
					followers = []matrix.Component{matrix.ControllerManager, matrix.Scheduler}
					// Resets the kubelet's back-off, as a plan does every few flips.
					_, err := c.Apply(b.Context(), state, []matrix.Component{matrix.Kubelet})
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
func restartBare(b *testing.B, d *driver, component matrix.Component, settings clusters.Settings) time.Duration {
	client, err := kubernetes.NewForConfig(d.RESTConfig())
	require.NoError(b, err)
	settings.Release = release.Default
	began := time.Now()
	require.NoError(b, d.Stop(b.Context(), []matrix.Component{component}))
	require.NoError(b, d.Start(b.Context(), component, settings))
	started, err := d.nodes[0].status(b.Context(), "Status", string(component))
	require.NoError(b, err)
	contract.Eventually(b, string(component)+" is ready", func() bool {
		if component == matrix.APIServer {
			return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(b.Context()).Error() == nil
		}
		log, err := d.nodes[0].tail(string(component), started.LogStart)
		return err == nil && strings.Contains(log, "SyncLoop ADD")
	})
	require.NoError(b, d.Admit(b.Context()))
	return time.Since(began)
}
