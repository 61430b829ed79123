package harness

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
)

// stalled is a provider that says when it has been asked for a cluster.
type stalled struct {
	answering
	asked chan struct{}
}

func (s stalled) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	close(s.asked)
	return s.answering.Create(ctx, spec)
}

func TestASlowTerminalStallsNoCluster(t *testing.T) {
	provider, stalledIt := stalled{asked: make(chan struct{})}, false
	p, err := prepare(t, Options{Provider: provider, Progress: func(Event) {
		select {
		case <-provider.asked:
		case <-time.After(2 * time.Second):
			stalledIt = true
		}
	}}, scenario(t, "matrix: {apiserver: [on]}"))
	require.NoError(t, err)
	_, err = p.Run(t.Context())
	require.NoError(t, err)
	assert.False(t, stalledIt)
}
