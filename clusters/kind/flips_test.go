//go:build kind

package kind

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
)

// flipped can be flipped from 1.30 to 1.33, and shows in whether a pod keeps its sleep hook.
const flipped = "PodLifecycleSleepAction"

func apiServerWith(on bool) clusters.State {
	return clusters.State{clusters.APIServer: {Gates: map[string]bool{flipped: on}}}
}

// booted returns a cluster as kubeadm leaves it.
func booted(t testing.TB, secondNode bool) (*driver, clusters.Spec) {
	t.Helper()
	p, version := prepare(t)
	d, err := boot(t.Context(), p.engine, p.prepared[version], secondNode)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d, clusters.Spec{Release: version, SecondNode: secondNode}
}

func takenOver(t testing.TB, d *driver, spec clusters.Spec) clusters.Cluster {
	t.Helper()
	require.NoError(t, d.takeOver(t.Context()))
	cluster, err := control.New(d, spec)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	_, err = cluster.Apply(t.Context(), nil, nil)
	require.NoError(t, err)
	return cluster
}

func pod(name, node string, command ...string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: clusters.WorkloadImage, Command: command}}},
	}
}

// keepsHook asks the API server by its behaviour whether the gate is on.
func keepsHook(ctx context.Context, client kubernetes.Interface) (bool, error) {
	sent := pod("probe", "")
	sent.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 1}}}
	stored, err := client.CoreV1().Pods("default").Create(ctx, sent, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return false, err
	}
	hooks := stored.Spec.Containers[0].Lifecycle
	return hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil, nil
}

func TestTwentyFlips(t *testing.T) {
	if os.Getenv("GATEMATRIX_LONG") == "" {
		t.Skip("takes minutes: set GATEMATRIX_LONG=1")
	}
	d, spec := booted(t, false)
	cluster := takenOver(t, d, spec)
	client := kubernetes.NewForConfigOrDie(cluster.RESTConfig())
	kubelet, err := d.workers[0].run(t.Context(), `pgrep --exact kubelet`)
	require.NoError(t, err)

	for i := range 20 {
		on := i%2 == 1
		transition, err := cluster.Apply(t.Context(), apiServerWith(on), nil)
		require.NoError(t, err)
		kept, err := keepsHook(t.Context(), client)
		require.NoError(t, err)
		assert.Equal(t, on, kept, "flip %d", i+1)
		t.Logf("flip %d: ready after %.1fs, watches back after another %.1fs", i+1, transition.Restart.Seconds(), transition.Barrier.Seconds())
	}
	still, err := d.workers[0].run(t.Context(), `pgrep --exact kubelet`)
	require.NoError(t, err)
	assert.Equal(t, string(kubelet), string(still), "the kubelet keeps its process")
}

// BenchmarkFlip compares a flip with editing the static pod's manifest, on one
// cluster. Both are timed until the API server is ready and behaves differently.
func BenchmarkFlip(b *testing.B) {
	d, spec := booted(b, false)
	config := d.RESTConfig()
	config.Timeout, config.QPS = 2*time.Second, -1
	client := kubernetes.NewForConfigOrDie(config)
	await := func(on bool) {
		require.Eventually(b, func() bool {
			if client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(b.Context()).Error() != nil {
				return false
			}
			kept, err := keepsHook(b.Context(), client)
			return err == nil && kept == on
		}, 4*time.Minute, 100*time.Millisecond)
	}
	await(true)

	const flips = 4
	var edit, ready, confirmed time.Duration
	for i := range flips {
		began, on := time.Now(), i%2 == 1
		// The manifest differs each time, or the kubelet would go back to an old pod.
		require.NoError(b, d.controlPlane.do(b.Context(), `
			manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
			sed -e '/--feature-gates=\|--request-timeout=/d' -e "s/^    - kube-apiserver$/&\n    - $1\n    - $2/" $manifest >/tmp/edited
			cp /tmp/edited $manifest`, fmt.Sprintf("--feature-gates=%s=%t", flipped, on), fmt.Sprintf("--request-timeout=%ds", 61+i)))
		await(on)
		edit += time.Since(began)
	}

	cluster := takenOver(b, d, spec)
	for i := range flips {
		began, on := time.Now(), i%2 == 1
		transition, err := cluster.Apply(b.Context(), apiServerWith(on), nil)
		require.NoError(b, err)
		await(on)
		confirmed += time.Since(began)
		ready += time.Since(began) - transition.Barrier
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(edit.Seconds()/flips, "s/edit")
	b.ReportMetric(ready.Seconds()/flips, "s/flip")
	b.ReportMetric(confirmed.Seconds()/flips, "s/flip-with-watches")
	b.ReportMetric(edit.Seconds()/ready.Seconds(), "edit/flip")
}
