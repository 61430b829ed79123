package contract

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	clientspdy "k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

const namespace = "contract"

// Cluster is a running cluster, with what the providers' tests do on one.
type Cluster struct {
	clusters.Cluster
	Client kubernetes.Interface
}

// Start returns a cluster on its defaults, and closes it when the test ends.
func Start(t testing.TB, p clusters.Provider, spec clusters.Spec) *Cluster {
	t.Helper()
	_, err := p.Prepare(t.Context(), spec.Release)
	require.NoError(t, err)
	cluster, err := p.Create(t.Context(), spec)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	_, err = cluster.Apply(t.Context(), nil, nil)
	require.NoError(t, err)
	client, err := kubernetes.NewForConfig(cluster.RESTConfig(matrix.APIServer))
	require.NoError(t, err)
	_, err = client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	require.NoError(t, err)
	Eventually(t, "the namespace has its service account", func() bool {
		_, err := client.CoreV1().ServiceAccounts(namespace).Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return &Cluster{Cluster: cluster, Client: client}
}

// Eventually calls done, in the test's own goroutine, until it is true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 2*time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil })
	require.NoError(t, err, "waiting until %s", what)
}

// NewPod returns an idle pod for a kubelet's node.
func (c *Cluster) NewPod(name string, kubelet matrix.Component) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: c.Node(kubelet)},
			Containers:   []corev1.Container{{Name: "main", Image: clusters.WorkloadImage}},
		},
	}
}

// RunPod has the scheduler place an idle pod on a kubelet's node, and returns it once it runs.
func (c *Cluster) RunPod(t testing.TB, name string, kubelet matrix.Component) *corev1.Pod {
	t.Helper()
	return c.Run(t, c.NewPod(name, kubelet))
}

// Run creates a pod of NewPod's, and returns it once it runs.
func (c *Cluster) Run(t testing.TB, wanted *corev1.Pod) *corev1.Pod {
	t.Helper()
	name, pods := wanted.Name, c.Client.CoreV1().Pods(namespace)
	pod, err := pods.Create(t.Context(), wanted, metav1.CreateOptions{})
	require.NoError(t, err)
	Eventually(t, "pod "+name+" runs", func() bool {
		pod, err = pods.Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		return pod.Status.Phase == corev1.PodRunning
	})
	require.Len(t, c.ContainerIDs(t, pod), 1)
	return pod
}

// ContainerIDs lists a pod's running containers.
func (c *Cluster) ContainerIDs(t testing.TB, pod *corev1.Pod) []string {
	t.Helper()
	containers, err := c.Containers(t.Context())
	require.NoError(t, err)
	var ids []string
	for _, container := range containers {
		if container.PodUID == string(pod.UID) {
			assert.Equal(t, []string{pod.Namespace, pod.Name, "main"}, []string{container.Namespace, container.Pod, container.Name})
			ids = append(ids, container.ID)
		}
	}
	return ids
}

// Exec runs a command in a pod, through the API server, and returns its output.
func (c *Cluster) Exec(t testing.TB, pod *corev1.Pod, command ...string) string {
	t.Helper()
	config := c.RESTConfig(matrix.APIServer)
	tlsConfig, err := rest.TLSConfigFor(config)
	require.NoError(t, err)
	// client-go's own upgrader ignores the config's Dial.
	upgrader, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{
		UpgradeTransport: &http.Transport{DialContext: config.Dial, Proxy: config.Proxy, TLSClientConfig: tlsConfig},
	})
	require.NoError(t, err)
	url := c.Client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: command, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutorForTransports(upgrader, clientspdy.NewUpgraderForStreaming(upgrader), http.MethodPost, url)
	require.NoError(t, err)
	var stdout, stderr strings.Builder
	err = executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr})
	require.NoError(t, err, stderr.String())
	return stdout.String()
}
