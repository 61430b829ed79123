package sweep

import (
	"context"
	"errors"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
)

// keeper is a provider whose last clusters outlive their Close. A sweep is many
// runs of the engine, of which none knows whether it is the last.
type keeper struct {
	clusters.Provider
	// most is how many to keep.
	most int

	mu   sync.Mutex
	kept []clusters.Cluster
}

type keptCluster struct {
	clusters.Cluster
	keeper *keeper
}

func (k *keeper) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	cluster, err := k.Provider.Create(ctx, spec)
	if err != nil {
		return nil, err
	}
	return keptCluster{cluster, k}, nil
}

// Close removes the oldest of the kept clusters in place of this one.
func (c keptCluster) Close() error {
	k := c.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.kept = append(k.kept, c.Cluster); len(k.kept) <= k.most {
		return nil
	}
	oldest := k.kept[0]
	k.kept = k.kept[1:]
	return oldest.Close()
}

// finish lends the kept clusters to the options' callbacks, and then removes them.
func (k *keeper) finish(ctx context.Context, o harness.Options) error {
	var kept []harness.KeptCluster
	var files []string
	var errs []error
	for _, cluster := range k.kept {
		if file, err := cluster.Kubeconfig(); err == nil { // One that has broken is of no use.
			files, kept = append(files, file), append(kept, harness.KeptCluster{Kubeconfig: file, State: "as its last phase left it"})
		}
	}
	if o.Keep != nil && len(files) > 0 && ctx.Err() == nil {
		o.Keep(ctx, files)
	}
	if o.Kept != nil && len(files) > 0 && ctx.Err() == nil {
		o.Kept(ctx, kept)
	}
	for _, cluster := range k.kept {
		errs = append(errs, cluster.Close())
	}
	return errors.Join(errs...)
}
