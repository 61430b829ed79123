package sweep

import (
	"context"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/matrix"
)

// pacedProvider lets fewer clusters restart at once than a run does. An API server that serves every API
// and gets too little CPU while it starts times out and exits, which would look like a gate's fault.
type pacedProvider struct {
	clusters.Provider
	// restarts holds a token for each restart under way.
	restarts chan struct{}
}

func newPacedProvider(provider clusters.Provider) pacedProvider {
	return pacedProvider{provider, make(chan struct{}, (plan.Cores()+1)/2)}
}

type pacedCluster struct {
	clusters.Cluster
	restarts chan struct{}
}

func (p pacedProvider) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	cluster, err := p.Provider.Create(ctx, spec)
	if err != nil {
		return nil, err
	}
	return pacedCluster{cluster, p.restarts}, nil
}

func (c pacedCluster) Apply(ctx context.Context, state clusters.State, restart []matrix.Component) (clusters.Transition, error) {
	select {
	case c.restarts <- struct{}{}:
		defer func() { <-c.restarts }()
		return c.Cluster.Apply(ctx, state, restart)
	case <-ctx.Done():
		return clusters.Transition{}, context.Cause(ctx)
	}
}
