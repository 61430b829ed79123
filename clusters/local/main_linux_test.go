package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/release"
)

func TestMain(m *testing.M) {
	Main()
	if os.Args[0] == doomedRun {
		runUntilKilled()
	}
	os.Exit(m.Run())
}

// testProvider keeps its clusters in a folder of its own, and remembers their names.
type testProvider struct {
	clusters.Provider
	t     testing.TB
	temp  string
	names []string
}

func newTestProvider(t testing.TB) *testProvider {
	if testing.Short() {
		t.Skip("needs a real cluster")
	}
	if err := Check(); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	p := &testProvider{t: t, temp: t.TempDir()}
	t.Setenv("TMPDIR", p.temp)
	var err error
	p.Provider, err = New(Options{Binaries: release.Finder{}.Find, Program: release.Finder{}.Program})
	require.NoError(t, err)
	return p
}

func (p *testProvider) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	defer p.folders()
	return p.Provider.Create(ctx, spec)
}

func (p *testProvider) folders() []string {
	paths, err := filepath.Glob(filepath.Join(p.temp, folderPrefix+"*"))
	require.NoError(p.t, err)
	for _, path := range paths {
		if !slices.Contains(p.names, filepath.Base(path)) {
			p.names = append(p.names, filepath.Base(path))
		}
	}
	return paths
}

func (p *testProvider) ours(text string) bool {
	return slices.ContainsFunc(p.names, func(name string) bool { return strings.Contains(text, name) })
}

// processes maps the ids of the clusters' processes to their programs' names.
func (p *testProvider) processes() map[int]string {
	entries, err := os.ReadDir("/proc")
	require.NoError(p.t, err)
	found := map[int]string{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		cgroups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // It may have ended.
		cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if program, _, _ := strings.Cut(string(cmdline), "\x00"); program != "" && p.ours(string(cgroups)) {
			found[pid] = program
		}
	}
	return found
}

func (p *testProvider) pid(program string) int {
	for pid, name := range p.processes() {
		if name == program {
			return pid
		}
	}
	require.FailNow(p.t, "no process", program)
	return 0
}

func (p *testProvider) leftovers() []string {
	left := p.folders()
	for pid, program := range p.processes() {
		left = append(left, fmt.Sprint("process ", pid, " ", program))
	}
	hierarchies, err := ownHierarchies()
	require.NoError(p.t, err)
	for _, h := range hierarchies {
		for _, name := range p.names {
			left = append(left, cgroupTree(filepath.Join(h.Own, name))...)
		}
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	require.NoError(p.t, err)
	for line := range strings.Lines(string(mounts)) {
		if p.ours(line) || strings.Contains(line, clusterFiles) {
			left = append(left, line)
		}
	}
	return left
}
