//go:build linux && knownbugs

package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

// TestKnownBugs runs each real bug's scenario where it must fail, and where it must not.
// A failure on a shared cluster is confirmed alone, so both ways of running must agree on it.
func TestKnownBugs(t *testing.T) {
	needCluster(t)
	dir := filepath.Join("..", "..", "testdata", "known-bugs")
	table, err := os.Open(filepath.Join(dir, "expected.tsv"))
	require.NoError(t, err)
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	require.NoError(t, err)
	require.Len(t, rows[1:], len(files), "each scenario has a row")

	for _, row := range rows[1:] {
		file, affected, fails, message, clean := filepath.Join(dir, row[0]), row[1], row[2], regexp.MustCompile(row[3]), row[4]
		if affected != "-" {
			t.Run(row[0]+"/caught on "+affected, func(t *testing.T) {
				t.Parallel()
				r := start(t, "run", file, "--kubernetes", affected).exits(1).report()
				assert.Empty(t, results(r, report.Error))
				failures := results(r, report.Fail)
				i := slices.IndexFunc(failures, func(f report.Result) bool {
					return (f.Invariant == fails || f.Invariant == "" && f.Check == fails) && message.MatchString(f.Message)
				})
				require.GreaterOrEqual(t, i, 0, "no failure of %s matches %s", fails, message)
				t.Logf("%s: %s", fails, failures[i].Message)
			})
		}
		if clean != "-" {
			t.Run(row[0]+"/clean on "+clean, func(t *testing.T) {
				t.Parallel()
				r := start(t, "run", file, "--kubernetes", clean, "--strict").exits(0).report()
				assert.Equal(t, report.Pass, r.Scenarios[0].Verdict)
			})
		}
	}
}
