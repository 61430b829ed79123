package local

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/contract"
	"github.com/gatematrix/gatematrix/clusters/release"
	"github.com/gatematrix/gatematrix/matrix"
)

func TestFaultBreaksTheCluster(t *testing.T) {
	for _, fault := range []struct {
		program string
		signal  syscall.Signal
		want    string
	}{
		{roleEtcd, syscall.SIGKILL, "etcd"},
		{"containerd", syscall.SIGSTOP, "containerd on node"},
		{"kubelet", syscall.SIGKILL, "kubelet was killed by signal 9"},
		{"kube-apiserver", syscall.SIGSTOP, "apiserver was frozen"},
	} {
		t.Run(fault.program+" "+fault.signal.String(), func(t *testing.T) {
			p := newTestProvider(t)
			c := contract.Start(t, p, clusters.Spec{Release: release.Default})
			require.NoError(t, syscall.Kill(p.pid(fault.program), fault.signal))
			contract.Eventually(t, "the cluster is broken", func() bool {
				select {
				case <-c.Broken():
					return true
				default:
					return false
				}
			})
			_, healthErr := c.Health(t.Context())
			_, writesErr := c.Writes(t.Context())
			_, applyErr := c.Apply(t.Context(), nil, nil)
			for _, err := range []error{healthErr, writesErr, applyErr} {
				assert.ErrorContains(t, err, fault.want)
				assert.NotErrorAs(t, err, new(*clusters.StartError))
			}
			require.NoError(t, c.Close())
			assert.Empty(t, p.leftovers())
		})
	}
}

func TestFaultBelowKubernetesFailsTheCheck(t *testing.T) {
	for program, name := range map[string]string{roleEtcd: "etcd", "containerd": "containerd"} {
		for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "killed by signal 9", syscall.SIGSTOP: "frozen by a signal"} {
			t.Run(name+" "+signal.String(), func(t *testing.T) {
				p := newTestProvider(t)
				d := p.bareDriver()
				require.NoError(t, d.Check(t.Context()))
				require.NoError(t, syscall.Kill(p.pid(program), signal))
				contract.Eventually(t, "the signal has arrived", func() bool { return d.nodes[0].running(t.Context(), name) != nil })
				assert.EqualError(t, d.Check(t.Context()), name+" on node was "+want)
			})
		}
	}
}

// bareDriver returns a node with etcd and containerd, and nothing to control it.
func (p *testProvider) bareDriver() *driver {
	d := &driver{provider: p.Provider.(*provider)}
	p.t.Cleanup(func() { assert.NoError(p.t, d.Close()) })
	require.NoError(p.t, d.boot(p.t.Context(), clusters.Spec{}))
	p.folders()
	return d
}

func TestDeadEtcdIsNotBlamedOnTheSettings(t *testing.T) {
	p := newTestProvider(t)
	c, err := p.Create(t.Context(), clusters.Spec{Release: release.Default})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	require.NoError(t, syscall.Kill(p.pid(roleEtcd), syscall.SIGKILL))
	_, err = c.Apply(t.Context(), clusters.State{matrix.APIServer: {Gates: map[string]bool{"NoSuchGate": true}}}, nil)
	assert.ErrorContains(t, err, "etcd on node was killed")
	assert.NotErrorAs(t, err, new(*clusters.StartError))
}

// doomedRun is the name under which the test program makes a cluster and waits.
const doomedRun = "doomed-run"

func runUntilKilled() {
	p, err := New(Options{Binaries: release.Finder{}.Find})
	if err == nil {
		var c clusters.Cluster
		if c, err = p.Create(context.Background(), clusters.Spec{}); err == nil {
			fmt.Println("up")
			_, _ = io.Copy(io.Discard, os.Stdin)
			err = c.Close()
		}
	}
	fmt.Println(err)
	os.Exit(1)
}

func TestKilledRunLeavesNoProcessAndIsCleaned(t *testing.T) {
	p := newTestProvider(t)
	run := exec.CommandContext(t.Context(), self)
	run.Args[0] = doomedRun
	_, err := run.StdinPipe()
	require.NoError(t, err)
	stdout, err := run.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	require.Equal(t, "up\n", line)
	folders := p.folders()
	require.NotEmpty(t, p.processes())

	removed, err := Clean()
	require.NoError(t, err)
	assert.Empty(t, removed, "the run is alive")

	require.NoError(t, run.Process.Kill())
	require.Error(t, run.Wait())
	contract.Eventually(t, "its processes are gone", func() bool { return len(p.processes()) == 0 })
	removed, err = Clean()
	require.NoError(t, err)
	assert.Equal(t, folders, removed)
	assert.Empty(t, p.leftovers())
}
