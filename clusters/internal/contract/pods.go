package contract

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatematrix/gatematrix/clusters"
)

func (s *suite) userNamespace(t *testing.T) {
	node, err := s.Client.CoreV1().Nodes().Get(t.Context(), s.Node(clusters.Kubelet), metav1.GetOptions{})
	require.NoError(t, err)
	if !slices.ContainsFunc(node.Status.RuntimeHandlers, func(h corev1.NodeRuntimeHandler) bool {
		return h.Features != nil && h.Features.UserNamespaces != nil && *h.Features.UserNamespaces
	}) {
		t.Skipf("%s has none: that takes containerd 2 and runc 1.2", node.Status.NodeInfo.ContainerRuntimeVersion)
	}
	pod := s.NewPod("unprivileged", clusters.Kubelet)
	pod.Spec.HostUsers = new(false)
	ids := strings.Fields(s.Exec(t, s.Run(t, pod), "cat", "/proc/self/uid_map"))
	require.Len(t, ids, 3)
	assert.NotEqual(t, "0", ids[1], "its root is not the node's")
}
