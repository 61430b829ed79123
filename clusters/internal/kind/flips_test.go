//go:build kind

package kind

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/matrix"
)

// flipped can be flipped from 1.30 to 1.33, and shows in whether a pod keeps its sleep hook.
const flipped = "PodLifecycleSleepAction"

func apiServerWith(on bool) clusters.State {
	return clusters.State{matrix.APIServer: {Gates: map[string]bool{flipped: on}}}
}

// booted returns a cluster as kubeadm leaves it.
func booted(t testing.TB, secondNode bool) (*driver, clusters.Spec) {
	t.Helper()
	p, version := prepare(t)
	spec := clusters.Spec{Release: version}
	if secondNode {
		spec.With = []matrix.Component{matrix.Kubelet2}
	}
	d, err := p.boot(t.Context(), spec)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d, spec
}

func takenOver(t testing.TB, d *driver, spec clusters.Spec) clusters.Cluster {
	t.Helper()
	require.NoError(t, d.convertToUnits(t.Context()))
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

// BenchmarkFlip compares twenty flips in a row with editing the static pod's manifest,
// on one cluster. Both are timed until the API server is ready and behaves differently.
func BenchmarkFlip(b *testing.B) {
	d, spec := booted(b, false)
	config := d.RESTConfig()
	config.Timeout, config.QPS = 20*time.Second, -1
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

	const edits, flips = 4, 20
	var edit, ready, confirmed time.Duration
	for i := range edits {
		began, on := time.Now(), i%2 == 1
		// The manifest differs each time, or the kubelet would go back to an old pod.
		require.NoError(b, d.controlPlane.do(b.Context(), `
			manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
			sed -e '/--feature-gates=\|--request-timeout=/d' -e "s/^    - kube-apiserver$/&\n    - $1\n    - $2/" $manifest >/tmp/edited
			cp /tmp/edited $manifest`, fmt.Sprintf("--feature-gates=%s=%t", flipped, on), fmt.Sprintf("--request-timeout=%ds", 61+i)))
		await(on)
		edit += time.Since(began) / edits
	}

	cluster := takenOver(b, d, spec)
	kubelet, err := d.workers[0].run(b.Context(), `pgrep --exact kubelet`)
	require.NoError(b, err)
	var barriers []time.Duration
	for i := range flips {
		began, on := time.Now(), i%2 == 1
		transition, err := cluster.Apply(b.Context(), apiServerWith(on), nil)
		require.NoError(b, err)
		kept, err := keepsHook(b.Context(), client)
		require.NoError(b, err)
		require.Equal(b, on, kept, "flip %d takes effect", i+1)
		ready += (time.Since(began) - transition.Barrier) / flips
		confirmed += time.Since(began) / flips
		barriers = append(barriers, transition.Barrier.Round(time.Second))
	}
	still, err := d.workers[0].run(b.Context(), `pgrep --exact kubelet`)
	require.NoError(b, err)
	require.Equal(b, string(kubelet), string(still), "the kubelet keeps its process")

	b.Log("waits for watches:", barriers)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(edit.Seconds(), "s/edit")
	b.ReportMetric(ready.Seconds(), "s/flip")
	b.ReportMetric(confirmed.Seconds(), "s/flip-with-watches")
	b.ReportMetric(edit.Seconds()/ready.Seconds(), "edit/flip")
}
