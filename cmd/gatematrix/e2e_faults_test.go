//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

const slow = "testdata/real/slow.yaml"

// remains returns a check that the run's processes and cgroups of this moment are gone.
func (p *process) remains() func() []string {
	var paths []string
	for pid := range p.descendants() {
		paths = append(paths, fmt.Sprintf("/proc/%d/exe", pid))
	}
	lists, _ := filepath.Glob(filepath.Join(p.temp, "*", "cgroups"))
	for _, list := range lists {
		data, _ := os.ReadFile(list) // the cluster may be going
		paths = append(paths, strings.Fields(string(data))...)
	}
	return func() (left []string) {
		for _, path := range paths {
			if _, err := os.Stat(path); err == nil {
				left = append(left, path)
			}
		}
		return left
	}
}

func TestASignalEndsTheRunCleanly(t *testing.T) {
	needCluster(t)
	moments := map[string]struct {
		signal syscall.Signal
		await  func(*process)
		want   report.Verdict
	}{
		"boot":     {syscall.SIGINT, func(p *process) { p.find("kube-apiserver", 0) }, report.Error},
		"checks":   {syscall.SIGTERM, (*process).awaitChecks, report.Error},
		"flip":     {syscall.SIGINT, func(p *process) { p.awaitChecks(); p.find("kube-apiserver", p.find("kube-apiserver", 0)) }, report.Error},
		"clean-up": {syscall.SIGTERM, func(p *process) { p.await("cleaning up") }, report.Pass},
	}
	for name, moment := range moments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The second case is there to keep the run going through the first one's clean-up.
			p := start(t, "run", hook, "--case", "apiserver=disable", "--case", "apiserver=off", "--isolate", "--parallel", "1")
			moment.await(p)
			left, sent := p.remains(), time.Now()
			require.NoError(t, p.cmd.Process.Signal(moment.signal))
			r := p.exits(130).report()
			t.Logf("it exited %s after the signal", time.Since(sent).Round(time.Millisecond))
			assert.Equal(t, map[string]report.Verdict{"apiserver=disable": moment.want, "apiserver=off": report.Error}, verdicts(r))
			for _, name := range []string{"report.html", "report.md", "junit_gatematrix.xml"} {
				assert.FileExists(t, filepath.Join(p.out, name))
			}
			assert.Empty(t, left())
		})
	}
}

func TestASignalEndsAScenariosPrograms(t *testing.T) {
	needCluster(t)
	p := start(t, "run", "testdata/real/programs.yaml")
	for _, program := range []string{"in-background", "ignores-sigterm", "left-its-group"} {
		p.find(program, 0)
	}
	left := p.remains()
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGINT))
	assert.Equal(t, map[string]report.Verdict{"apiserver=on": report.Error}, verdicts(p.exits(130).report()))
	assert.Empty(t, left())
}

func TestNothingSurvivesSIGKILL(t *testing.T) {
	needCluster(t)
	p := start(t, "run", slow, "--case", "apiserver=on")
	p.awaitChecks()
	left := p.remains()
	require.NoError(t, p.cmd.Process.Kill())
	<-p.done
	require.Eventually(t, func() bool { return !strings.Contains(fmt.Sprint(left()), "/proc/") }, patience, 50*time.Millisecond)
	require.NotEmpty(t, left(), "the cgroups are for clean to remove")

	clean := exec.Command("gatematrix", "clean")
	clean.Env = append(os.Environ(), "TMPDIR="+p.temp)
	out, err := clean.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Empty(t, left())
	p.exits(-1)
}

func TestAFaultIsAnErrorAndTheOtherCasesGoOn(t *testing.T) {
	needCluster(t)
	for _, fault := range []struct {
		program string
		signal  syscall.Signal
	}{
		{"gatematrix-etcd", syscall.SIGKILL},
		{"gatematrix-etcd", syscall.SIGSTOP},
		{"containerd", syscall.SIGKILL},
		{"containerd", syscall.SIGSTOP},
		{"kubelet", syscall.SIGKILL},
		{"kube-apiserver", syscall.SIGSTOP},
	} {
		t.Run(fault.program+" "+fault.signal.String(), func(t *testing.T) {
			t.Parallel()
			p := start(t, "run", slow, "--parallel", "1")
			p.awaitChecks()
			require.NoError(t, syscall.Kill(p.find(fault.program, 0), fault.signal))
			r := p.exits(3).report()
			got := verdicts(r)
			assert.ElementsMatch(t, []report.Verdict{report.Error, report.Pass}, []report.Verdict{got["apiserver=off"], got["apiserver=on"]})
			assert.Empty(t, results(r, report.Fail))
			assert.Contains(t, results(r, report.Error)[0].Message, strings.TrimPrefix(strings.TrimPrefix(fault.program, "gatematrix-"), "kube-"))
			assert.Equal(t, 2, r.Stats.Clusters)
		})
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	needCluster(t)
	// The small disk exists only in the run's own mount namespace.
	p := startCommand(t, exec.Command("unshare", "--mount", "sh", "-c",
		`mount -t tmpfs -o size=64m none "$TMPDIR" && exec gatematrix run "$0" --provider local --case apiserver=on`, slow))
	p.awaitChecks()
	err := os.WriteFile(fmt.Sprintf("/proc/%d/root%s/filler", p.cmd.Process.Pid, p.temp), make([]byte, 64<<20), 0o600)
	require.ErrorIs(t, err, syscall.ENOSPC)
	r := p.exits(3).report()
	assert.Equal(t, map[string]report.Verdict{"apiserver=on": report.Error}, verdicts(r))
	assert.Regexp(t, "is full|no space", results(r, report.Error)[0].Message)
}

func TestUnrulyCasesChangeNoOtherVerdict(t *testing.T) {
	needCluster(t)
	r := start(t, "run", "testdata/real/unruly.yaml").exits(1).report()
	assert.Equal(t, map[string]report.Verdict{"apiserver=off": report.Fail, "apiserver=on": report.Fail, "apiserver=enable": report.Pass}, verdicts(r))
	failures := results(r, report.Fail)
	require.Len(t, failures, 3)
	assert.Contains(t, failures[0].Message, "with finalizers [gatematrix.test/never]")
	assert.Contains(t, failures[1].Message, "did not return within 2s")
	assert.Regexp(t, "controllerManager keeps creating pods .* over the limit of 200", failures[2].Message)
}
