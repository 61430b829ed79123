package contract

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admission "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

func (s *suite) userNamespace(t *testing.T) {
	node, err := s.Client.CoreV1().Nodes().Get(t.Context(), s.Node(matrix.Kubelet), metav1.GetOptions{})
	require.NoError(t, err)
	if !slices.ContainsFunc(node.Status.RuntimeHandlers, func(h corev1.NodeRuntimeHandler) bool {
		return h.Features != nil && h.Features.UserNamespaces != nil && *h.Features.UserNamespaces
	}) {
		t.Skipf("%s has none: that takes containerd 2 and runc 1.2", node.Status.NodeInfo.ContainerRuntimeVersion)
	}
	pod := s.NewPod("unprivileged", matrix.Kubelet)
	pod.Spec.HostUsers = new(false)
	ids := strings.Fields(s.Exec(t, s.Run(t, pod), "cat", "/proc/self/uid_map"))
	require.Len(t, ids, 3)
	assert.NotEqual(t, "0", ids[1], "its root is not the node's")
}

func (s *suite) webhook(t *testing.T) {
	pod := s.NewPod("webhook", matrix.Kubelet)
	pod.Labels = map[string]string{"app": pod.Name}
	pod.Spec.Containers[0].Image, pod.Spec.Containers[0].Args = clusters.ImageReference("server"), []string{"-f", "-p", "443"}
	s.Run(t, pod)
	named := metav1.ObjectMeta{Name: pod.Name, Labels: pod.Labels}
	service := &corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Selector: pod.Labels, Ports: []corev1.ServicePort{{Port: 443}}}}
	_, err := s.Client.CoreV1().Services(namespace).Create(t.Context(), service, metav1.CreateOptions{})
	require.NoError(t, err)
	hooks := s.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err = hooks.Create(t.Context(), &admission.ValidatingWebhookConfiguration{ObjectMeta: named, Webhooks: []admission.ValidatingWebhook{{
		Name: "webhook.gatematrix.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admission.SideEffectClassNone),
		ClientConfig:   admission.WebhookClientConfig{Service: &admission.ServiceReference{Namespace: namespace, Name: pod.Name}},
		ObjectSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		Rules: []admission.RuleWithOperations{{
			Operations: []admission.OperationType{admission.Create},
			Rule:       admission.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
		}},
	}}}, metav1.CreateOptions{})
	require.NoError(t, err)
	// httpd speaks no TLS, and only an API server that has reached it can know that.
	Eventually(t, "the API server has an answer from the pod", func() bool {
		_, err := s.Client.CoreV1().ConfigMaps(namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && strings.Contains(err.Error(), "HTTP response to HTTPS client")
	})
	require.NoError(t, hooks.Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
}

func (s *suite) files(t *testing.T) {
	off := gated(gate, false)
	withFile := off
	withFile.Files, withFile.KubeletConfig = map[string]string{"resolver": "nameserver 192.0.2.53\n"}, map[string]any{"resolvConf": "resolver"}
	_, err := s.Apply(t.Context(), clusters.State{matrix.APIServer: off, matrix.Kubelet: withFile}, nil)
	require.NoError(t, err)
	pod := s.NewPod("resolving", matrix.Kubelet)
	pod.Spec.DNSPolicy = corev1.DNSDefault
	assert.Contains(t, s.Exec(t, s.Run(t, pod), "cat", "/etc/resolv.conf"), "192.0.2.53")
}
