package control

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

func TestAKubeletsFlagsFollowItsRelease(t *testing.T) {
	defaults := Defaults{
		Flags:         map[string]string{"config": "/k.yaml", "container-runtime": "remote", "pod-infra-container-image": "pause"},
		KubeletConfig: []byte("maxPods: 250"),
	}
	for release, want := range map[string][]string{
		"1.23.6": {"--config=/k.yaml", "--container-runtime=remote", "--pod-infra-container-image=pause", "--v=2"},
		"1.34.3": {"--config=/k.yaml", "--pod-infra-container-image=pause", "--v=2"},
		"1.35.0": {"--config=/k.yaml", "--v=2"},
	} {
		args, files, err := Configure(matrix.Kubelet, defaults, clusters.Settings{Release: release})
		require.NoError(t, err)
		assert.Equal(t, want, args, release)
		assert.Equal(t, map[string]string{"/k.yaml": "maxPods: 250\n"}, files)
	}
}
