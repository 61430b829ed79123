package harnesstest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// docker stands in for an engine's client. It lists the tags of four node images, and can run none of them.
const docker = `#!/bin/sh
case $1 in
ps) ;;
images) echo v1.33.4 v1.34.3 v1.34.10 v1.36.1 ;;
*) exit 1 ;;
esac
`

// TestRunChoosesAsTheCommandDoes runs itself again, and reads in the failure which node image Run has asked for.
func TestRunChoosesAsTheCommandDoes(t *testing.T) {
	tests := map[string]struct {
		options     Options
		releases    string
		wantFailure string
	}{
		"default":       {Options{}, ">=1.29", "node:v1.33.4 "},
		"own-range":     {Options{}, ">=1.34 <1.36", "node:v1.34.10 "},
		"exact":         {Options{Kubernetes: "v1.34.3"}, ">=1.29", "node:v1.34.3 "},
		"minor":         {Options{Kubernetes: "1.34"}, ">=1.29", "node:v1.34.10 "},
		"newest":        {Options{Kubernetes: "newest"}, ">=1.29", "node:v1.36.1 "},
		"fitting":       {Options{Kubernetes: "fitting"}, "<1.35", "node:v1.34.10 "},
		"image":         {Options{Image: "mine:1"}, ">=1.29", "the image mine:1 "},
		"absent-minor":  {Options{Kubernetes: "1.35"}, ">=1.29", "no release of 1.35"},
		"bad-provider":  {Options{Provider: "knid"}, ">=1.29", "must be kind or local"},
		"contradiction": {Options{Provider: "local", Image: "mine:1"}, ">=1.29", "is for the kind provider"},
	}
	if test, inChild := tests[os.Getenv("HARNESSTEST_CASE")]; inChild {
		file := filepath.Join(t.TempDir(), "s.yaml")
		require.NoError(t, os.WriteFile(file, []byte(`{apiVersion: gatematrix/v1, kind: Scenario, name: s, gate: G, kubernetes: "`+test.releases+`", `+
			`matrix: {apiserver: [on]}, objects: {o: {apiVersion: v1, kind: ConfigMap}}, checks: [{name: c, setup: [{create: o}]}]}`), 0o600))
		Run(t, test.options, file)
		return
	}
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "docker"), []byte(docker), 0o700))
	for name, test := range tests {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = []string{"HARNESSTEST_CASE=" + name, "PATH=" + bin, "GATEMATRIX_MIRROR=off", "GATEMATRIX_CACHE=" + t.TempDir()}
		output, err := child.CombinedOutput()
		assert.Error(t, err, name)
		assert.Contains(t, string(output), test.wantFailure, name)
	}
}
