package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/matrix"
)

// Gates returns a release's exact version, and every gate with its stage and default.
// It starts a cluster to ask, because --help leaves out GA and deprecated gates.
func Gates(ctx context.Context, provider clusters.Provider, release string) (version string, gates map[string]clusters.Gate, err error) {
	if version, err = provider.Prepare(ctx, release); err != nil {
		return "", nil, err
	}
	cluster, err := provider.Create(ctx, clusters.Spec{Release: version})
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	transition, err := cluster.Apply(ctx, nil, nil)
	if err != nil {
		return "", nil, err
	}
	confirmed := transition.Confirmed[matrix.APIServer]
	if confirmed.Source != "metric" {
		return "", nil, plan.Usagef("Kubernetes %s does not report its gates: that began with 1.26", version)
	} else if len(confirmed.Gates) == 0 {
		return "", nil, fmt.Errorf("the API server of %s reported no gates", version)
	}
	return version, confirmed.Gates, nil
}
