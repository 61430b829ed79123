package sweep

import (
	"context"
	"errors"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/matrix"
)

// sharedProvider does for all of a sweep's runs of the engine what each does only for
// its own clusters: it paces their restarts, and keeps the last ones beyond their Close.
type sharedProvider struct {
	clusters.Provider
	// turns holds a token for each restart under way. An API server that gets too
	// little CPU while it starts times out and exits, which would look like a gate's fault.
	turns chan struct{}
	// most is how many clusters to keep.
	most int

	mu   sync.Mutex
	kept []clusters.Cluster
}

func newSharedProvider(provider clusters.Provider) *sharedProvider {
	return &sharedProvider{Provider: provider, turns: make(chan struct{}, (plan.Cores()+1)/2)}
}

type sharedCluster struct {
	clusters.Cluster
	provider *sharedProvider
}

func (p *sharedProvider) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	cluster, err := p.Provider.Create(ctx, spec)
	if err != nil {
		return nil, err
	}
	return sharedCluster{cluster, p}, nil
}

func (c sharedCluster) Apply(ctx context.Context, state clusters.State, restart []matrix.Component) (clusters.Transition, error) {
	select {
	case c.provider.turns <- struct{}{}:
		defer func() { <-c.provider.turns }()
		return c.Cluster.Apply(ctx, state, restart)
	case <-ctx.Done():
		return clusters.Transition{}, context.Cause(ctx)
	}
}

// Close removes the oldest of the kept clusters in place of this one.
func (c sharedCluster) Close() error {
	p := c.provider
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kept = append(p.kept, c.Cluster); len(p.kept) <= p.most {
		return nil
	}
	oldest := p.kept[0]
	p.kept = p.kept[1:]
	return oldest.Close()
}

// finish lends the kept clusters to the options' callbacks, and then removes them.
func (p *sharedProvider) finish(ctx context.Context, o harness.Options) error {
	var kept []harness.KeptCluster
	var errs []error
	for _, cluster := range p.kept {
		if file, err := cluster.Kubeconfig(); err == nil { // One that has broken is of no use.
			kept = append(kept, harness.KeptCluster{Kubeconfig: file, State: "as its last phase left it"})
		}
	}
	if o.Keep != nil && len(kept) > 0 && ctx.Err() == nil {
		o.Keep(ctx, kept)
	}
	for _, cluster := range p.kept {
		errs = append(errs, cluster.Close())
	}
	return errors.Join(errs...)
}
