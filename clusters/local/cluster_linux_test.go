package local

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/contract"
	"github.com/gatematrix/gatematrix/clusters/release"
	"github.com/gatematrix/gatematrix/matrix"
)

const sleepGate = "PodLifecycleSleepAction"

func TestContract(t *testing.T) {
	p := newTestProvider(t)
	before := hostState(t)
	contract.Run(t, p, release.Default, p.leftovers)
	assert.Equal(t, before, hostState(t))
}

// hostState reads what a kubelet or containerd changes when it is not isolated.
func hostState(t *testing.T) map[string]string {
	state := map[string]string{}
	sysctls := []string{"net/ipv4/ip_forward", "kernel/hostname"}
	for name := range kubeletSysctls {
		sysctls = append(sysctls, name)
	}
	for _, name := range sysctls {
		value, err := os.ReadFile(filepath.Join("/proc/sys", name))
		require.NoError(t, err)
		state[name] = string(value)
	}
	for _, path := range []string{
		"/etc/cni", "/opt/containerd", "/run/containerd", "/usr/libexec/kubernetes",
		"/var/lib/cni", "/var/lib/containerd", "/var/lib/etcd", "/var/lib/kubelet", "/var/log/pods",
	} {
		if _, err := os.Stat(path); err == nil {
			state[path] = "exists"
		}
	}
	if rules, err := exec.Command("iptables-save").Output(); !errors.Is(err, exec.ErrNotFound) {
		require.NoError(t, err)
		state["iptables"] = regexp.MustCompile(`(?m)^#.*$|\[\d+:\d+\]`).ReplaceAllString(string(rules), "")
	}
	return state
}

func TestSecondNodeAndAnotherRelease(t *testing.T) {
	const older = "1.32.3"
	p := newTestProvider(t)
	_, err := p.Prepare(t.Context(), older)
	require.NoError(t, err)
	// Below /run, which every node has its own of.
	p.temp, err = os.MkdirTemp("/run", "gatematrix-test-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.Remove(p.temp)) })
	t.Setenv("TMPDIR", p.temp)

	c := contract.Start(t, p, clusters.Spec{Release: release.Default, With: []matrix.Component{matrix.Kubelet2}})
	first, second := c.RunPod(t, "first", matrix.Kubelet), c.RunPod(t, "second", matrix.Kubelet2)
	assert.Equal(t, []string{"node", "node2"}, []string{first.Spec.NodeName, second.Spec.NodeName})
	c.Exec(t, second, "sh", "-c", "hostname >/tmp/index.html && httpd -p 8080 -h /tmp")
	assert.Equal(t, "second\n", c.Exec(t, first, "wget", "-qO-", "http://"+second.Status.PodIP+":8080"))

	containers := c.ContainerIDs(t, second)
	transition, err := c.Apply(t.Context(), clusters.State{matrix.Kubelet2: {Release: older, Gates: map[string]bool{sleepGate: false}}}, nil)
	require.NoError(t, err)
	assert.Equal(t, []matrix.Component{matrix.Kubelet2}, transition.Restarted)
	assert.Equal(t, older, transition.Confirmed[matrix.Kubelet2].Release)
	assert.Equal(t, release.Default, transition.Confirmed[matrix.Kubelet].Release)
	assert.False(t, transition.Confirmed[matrix.Kubelet2].Gates[sleepGate].Enabled)
	assert.True(t, transition.Confirmed[matrix.Kubelet].Gates[sleepGate].Enabled)
	assert.Equal(t, containers, c.ContainerIDs(t, second))

	require.NoError(t, c.Close())
	assert.Empty(t, p.leftovers())
}

func TestReleaseWithoutTheGateMetric(t *testing.T) {
	p := newTestProvider(t)
	c := contract.Start(t, p, clusters.Spec{Release: "1.23.6"})
	on := map[string]bool{"DynamicKubeletConfig": true}
	transition, err := c.Apply(t.Context(), clusters.State{
		matrix.Scheduler: {Gates: on},
		matrix.Kubelet:   {Gates: on, Flags: map[string]string{"dynamic-config-dir": "/var/lib/kubelet/dynamic"}},
	}, nil)
	require.NoError(t, err)
	gates := map[string]clusters.Gate{"DynamicKubeletConfig": {Enabled: true}}
	assert.Equal(t, clusters.Confirmation{Release: "1.23.6", Source: "configz", Gates: gates}, transition.Confirmed[matrix.Kubelet])
	assert.Equal(t, clusters.Confirmation{Release: "1.23.6", Source: "arguments", Gates: gates}, transition.Confirmed[matrix.Scheduler])
	c.RunPod(t, "old", matrix.Kubelet)
}

func TestFirstStateFallsBackToTheFloor(t *testing.T) {
	p := newTestProvider(t)
	floor := clusters.State{matrix.Scheduler: {Gates: map[string]bool{sleepGate: false}}}
	c, err := p.Create(t.Context(), clusters.Spec{Release: release.Default, Floor: floor})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })

	_, err = c.Apply(t.Context(), clusters.State{matrix.APIServer: {Flags: map[string]string{"no-such-flag": "1"}}}, nil)
	require.Equal(t, &clusters.StartError{Component: matrix.APIServer, Reason: "unknown flag: --no-such-flag", UnknownFlag: "no-such-flag"}, err)
	transition, err := c.Apply(t.Context(), floor, nil)
	require.NoError(t, err)
	assert.Empty(t, transition.Restarted)
	assert.Equal(t, clusters.Gate{Stage: "BETA"}, transition.Confirmed[matrix.Scheduler].Gates[sleepGate])
}

func TestExitsAreRestartedUntilTheyLoop(t *testing.T) {
	p := newTestProvider(t)
	c := contract.Start(t, p, clusters.Spec{Release: release.Default})
	// Both signals are handled: a kubelet exits 0 on SIGTERM, and any Go program 2 on SIGQUIT.
	quit := func(program string, signal syscall.Signal) {
		pid := p.pid(program)
		require.NoError(t, syscall.Kill(pid, signal))
		contract.Eventually(t, program+" has exited", func() bool { return syscall.Kill(pid, 0) != nil })
	}
	end := func(program string, signal syscall.Signal) ([]clusters.Exit, error) {
		quit(program, signal)
		return c.Health(t.Context())
	}
	for range 3 {
		exits, err := end("kubelet", syscall.SIGTERM)
		require.NoError(t, err)
		require.Len(t, exits, 1)
		assert.Equal(t, clusters.Exit{Component: matrix.Kubelet, Reason: exits[0].Reason}, exits[0])
	}
	for program, component := range map[string]matrix.Component{"kube-apiserver": matrix.APIServer, "kube-scheduler": matrix.Scheduler} {
		exits, err := end(program, syscall.SIGQUIT)
		require.NoError(t, err)
		assert.Equal(t, []clusters.Exit{{Component: component, Code: 2, Reason: "SIGQUIT: quit"}}, exits)
	}
	c.RunPod(t, "afterwards", matrix.Kubelet)

	// An exit just before a restart is not lost in it.
	quit("kube-scheduler", syscall.SIGQUIT)
	_, err := c.Apply(t.Context(), nil, []matrix.Component{matrix.Scheduler})
	require.NoError(t, err)
	crash := []clusters.Exit{{Component: matrix.Scheduler, Code: 2, Reason: "SIGQUIT: quit"}}
	exits, err := c.Health(t.Context())
	require.NoError(t, err)
	assert.Equal(t, crash, exits)

	for range 2 {
		_, err = end("kube-scheduler", syscall.SIGQUIT)
		require.NoError(t, err)
	}
	quit("kube-scheduler", syscall.SIGQUIT)
	<-c.Broken()
	exits, err = c.Health(t.Context())
	loop, ok := errors.AsType[*clusters.StartError](err)
	require.True(t, ok, "want a StartError, got %v", err)
	assert.Equal(t, matrix.Scheduler, loop.Component)
	assert.Equal(t, crash, exits, "a broken cluster still reports its exits")
}

func TestAServerThatNeverBecomesReadyIsRolledBack(t *testing.T) {
	c := contract.Start(t, newTestProvider(t), clusters.Spec{Release: release.Default})
	// With this gate it waits to list a resource that it does not serve.
	_, err := c.Apply(t.Context(), clusters.State{matrix.APIServer: {Gates: map[string]bool{"DynamicResourceAllocation": true}}}, nil)
	unready, ok := errors.AsType[*clusters.StartError](err)
	require.True(t, ok, "want a StartError, got %v", err)
	assert.True(t, unready.Unready)
	assert.Regexp(t, `^/readyz/informer-sync fails: .*ResourceSlice`, unready.Reason)
	exits, err := c.Health(t.Context())
	assert.NoError(t, err)
	assert.Empty(t, exits)
}
