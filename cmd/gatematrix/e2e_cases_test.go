//go:build linux && knownbugs

package main

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var record = flag.Bool("record", false, "replace the records in testdata with those of each run that ends as expected")

// TestKnownBugs runs each real bug's scenario where it must fail, and where it must not.
func TestKnownBugs(t *testing.T) { runOnClusters(t, knownBugs(t)) }

// TestCases runs harm that must not pass, healthy workloads that must, and hard input.
func TestCases(t *testing.T) { runOnClusters(t, otherCases(t)) }

func runOnClusters(t *testing.T, all []expectation) {
	needCluster(t)
	for _, e := range all {
		t.Run(e.name(), func(t *testing.T) {
			t.Parallel()
			records := t.TempDir()
			args := []string{"run", e.file, "--kubernetes", e.release, "--records", records}
			if e.strict {
				args = append(args, "--strict")
			}
			p := start(t, args...).exits(e.exit)
			assert.NotContains(t, p.written(), "made-up-value", "a Secret of input/secret-cut-short.yaml")
			if e.exit == exitUsage {
				assert.Regexp(t, e.message, p.printed())
				return
			}
			e.verify(t, p.report())
			e.replay(t, records)
			if *record && !t.Failed() {
				require.NoError(t, os.RemoveAll(e.records()))
				require.NoError(t, os.MkdirAll(filepath.Dir(e.records()), 0o755))
				require.NoError(t, os.CopyFS(e.records(), os.DirFS(records)))
			}
		})
	}
}
