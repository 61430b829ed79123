package local

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/contract"
	"github.com/gatematrix/gatematrix/clusters/release"
	"github.com/gatematrix/gatematrix/matrix"
)

func TestAHostPathIsTheNodesOwn(t *testing.T) {
	p := newTestProvider(t)
	c := contract.Start(t, p, clusters.Spec{Release: release.Default})
	binaries, _, err := release.Finder{}.Find(t.Context(), release.Default)
	require.NoError(t, err)
	private := filepath.Join(t.TempDir(), "private")
	require.NoError(t, os.WriteFile(private, nil, 0o600))
	mark := "gatematrix-test-" + rand.Text()

	folders := []string{
		"/", "/tmp", "/etc", "/dev", "/dev/shm", "/run", "/var/run", "/home", "/var/lib/kubelet", "/lib/modules", "/opt/cni/bin",
		"/" + mark + ".d", "/etc/" + mark + ".d", "/usr/libexec/" + mark + ".d", resolved(binaries), clusterFiles, p.temp,
	}
	pod := c.NewPod("tuner", matrix.Kubelet)
	pod.Spec.HostPID, pod.Spec.HostNetwork = true, true
	container := &pod.Spec.Containers[0]
	container.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	modes := []corev1.MountPropagationMode{corev1.MountPropagationHostToContainer, corev1.MountPropagationNone, corev1.MountPropagationBidirectional}
	at := func(i int) string { return "/mounts/" + strconv.Itoa(i) }
	for i, path := range append(folders, "/sys", "/proc", "/sys/fs/bpf") {
		name := "v" + strconv.Itoa(i)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: path, Type: new(corev1.HostPathDirectoryOrCreate)},
		}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at(i), MountPropagation: &modes[i%len(modes)]})
	}
	pod = c.Run(t, pod)

	for i, folder := range folders {
		onMachine := filepath.Join(folder, mark)
		t.Cleanup(func() { _ = os.Remove(onMachine) })
		c.Exec(t, pod, "touch", filepath.Join(at(i), mark))
		assert.NoFileExists(t, onMachine)
	}
	assert.NoDirExists(t, "/"+mark+".d")
	assert.NoDirExists(t, "/etc/"+mark+".d")
	// The root's mount and the first process's root are the same node.
	c.Exec(t, pod, "ls", at(0)+"/tmp/"+mark, "/proc/1/root/etc/"+mark)
	c.Exec(t, pod, "test", "!", "-e", at(0)+private)
	c.Exec(t, pod, "test", "!", "-e", "/proc/1/root/.."+private)
	assert.Empty(t, c.Exec(t, pod, "find", "/dev", "-type", "b"), "a privileged pod is given no disk")

	// Opening for appending changes nothing, even where it is allowed.
	opens := func(file string) string {
		return c.Exec(t, pod, "sh", "-c", `(: >>"$0") 2>&1 || true`, file)
	}
	assert.Contains(t, opens(at(len(folders))+"/kernel/rcu_expedited"), "Read-only")
	assert.Contains(t, opens(at(len(folders)+1)+"/sys/vm/max_map_count"), "Read-only")
	assert.Empty(t, opens(at(len(folders)+1)+"/sys/net/ipv4/ip_forward"))
}
