//go:build linux

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestSweepOfAMisspeltGate(t *testing.T) {
	needCluster(t)
	assert.Contains(t, start(t, "sweep", "JobManagedBye", "--kubernetes", "1.34.3").exits(2).printed(), "did you mean JobManagedBy?")
}

func TestSweepKeepsAUsersScenario(t *testing.T) {
	needCluster(t)
	out := t.TempDir()
	mine := filepath.Join(out, "scenarios", "JobManagedBy.yaml")
	require.NoError(t, os.Mkdir(filepath.Dir(mine), 0o755))
	require.NoError(t, os.WriteFile(mine, []byte("# mine\n"), 0o644))
	printed := start(t, "sweep", "jobmanagedby", "--kubernetes", "1.34.3", "--out", out).exits(2).printed()
	assert.Contains(t, printed, mine+" is not on the list")
	assert.NotContains(t, printed, "stage 1")
	assert.FileExists(t, mine)
}

func TestAnInterruptedSweepHasARowForEachGate(t *testing.T) {
	needCluster(t)
	p := start(t, "sweep", "--stage", "alpha", "--kubernetes", "1.34.3")
	p.await(`generating objects of \d+ kinds`)
	require.NoError(t, p.cmd.Process.Signal(syscall.SIGINT))
	r := p.exits(130).report()
	assert.True(t, r.Interrupted)
	assert.Greater(t, len(r.Scenarios), 50)
	for _, s := range r.Scenarios {
		assert.Equal(t, "ALPHA", s.Sweep.Stage, s.Name)
		assert.NotEqual(t, report.Pass, s.Verdict, s.Name)
	}
}
