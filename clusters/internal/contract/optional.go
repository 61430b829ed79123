package contract

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// RunOptional tests a provider's kube-proxy and second API server, on a release from 1.30 to 1.33.
func RunOptional(t *testing.T, p clusters.Provider, release string) {
	c := Start(t, p, clusters.Spec{
		Release: release, With: []matrix.Component{matrix.Kubelet2, matrix.Proxy, matrix.APIServer2}, ComponentsUse: matrix.APIServer2,
	})
	server := c.NewPod("server", matrix.Kubelet)
	server.Labels = map[string]string{"app": "server"}
	server.Spec.Containers[0].Command = []string{"httpd", "-f", "-h", "/etc"}
	server, client := c.Run(t, server), c.RunPod(t, "client", matrix.Kubelet2)

	off := clusters.Settings{Gates: map[string]bool{gate: false}}
	transition, err := c.Apply(t.Context(), clusters.State{matrix.APIServer2: off, matrix.Proxy: off}, nil)
	require.NoError(t, err)
	assert.Equal(t, []matrix.Component{matrix.Proxy, matrix.APIServer2}, transition.Restarted)
	assert.False(t, transition.Confirmed[matrix.Proxy].Gates[gate].Enabled)

	t.Run("a Service answers on both nodes", func(t *testing.T) {
		service, err := c.Client.CoreV1().Services(server.Namespace).Create(t.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "server"},
			Spec:       corev1.ServiceSpec{Selector: server.Labels, Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		for _, from := range []*corev1.Pod{client, server} {
			Eventually(t, "it answers "+from.Name, func() bool {
				return c.Exec(t, from, "sh", "-c", `timeout 5 wget -qO- "http://$0/hostname" || true`, service.Spec.ClusterIP) == "server\n"
			})
		}
	})

	t.Run("each server has its own gates and identity", func(t *testing.T) {
		assert.Nil(t, c.RESTConfig(matrix.Proxy))
		for server, keeps := range map[matrix.Component]bool{matrix.APIServer: true, matrix.APIServer2: false} {
			pod := c.NewPod("hooked", matrix.Kubelet)
			pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 1}}}
			pod, err := kubernetes.NewForConfigOrDie(c.RESTConfig(server)).CoreV1().Pods(pod.Namespace).
				Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			require.NoError(t, err)
			assert.Equal(t, keeps, strings.Contains(pod.String(), "SleepAction{Seconds:1"), server)
		}
		leases, err := c.Client.CoordinationV1().Leases(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{LabelSelector: "apiserver.kubernetes.io/identity"})
		require.NoError(t, err)
		assert.Len(t, leases.Items, 2)
	})

	writes, err := c.Writes(t.Context())
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(writes, func(w clusters.Write) bool { return w.Subresource == "binding" }), "the second server's requests are counted")
	transition, err = c.Apply(t.Context(), clusters.State{matrix.APIServer: off, matrix.APIServer2: off, matrix.Proxy: off}, nil)
	require.NoError(t, err)
	assert.Equal(t, []matrix.Component{matrix.APIServer}, transition.Restarted)
	exits, err := c.Health(t.Context())
	require.NoError(t, err)
	assert.Empty(t, exits)
}
