package survey

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/matrix"
)

func TestAStateIsBlamedOnlyIfItBreaksAFreshClusterToo(t *testing.T) {
	s := &liveCluster{release: sixtyFourGates(), provider: &fake.Provider{Flip: func(c *fake.Cluster) error {
		if c.Number == 1 {
			return errors.New("not ready after 4m0s")
		}
		return &clusters.StartError{Component: matrix.Kubelet}
	}}}
	refusal, err := s.apply(t.Context(), nil)
	require.NoError(t, err)
	assert.NotContains(t, refusal, "not ready after")
	assert.Equal(t, 2, s.clusters)

	_, err = s.apply(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, 3, s.transitions, "a component's own refusal needs no second try")
	require.NoError(t, s.close())
}
