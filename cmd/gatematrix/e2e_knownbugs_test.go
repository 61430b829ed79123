//go:build linux && knownbugs

package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

// expectations reads a folder's expected.tsv, which must have a row for each scenario that the pattern finds there.
func expectations(t *testing.T, folder, pattern string) (dir string, rows [][]string) {
	t.Helper()
	dir = filepath.Join("..", "..", "testdata", folder)
	table, err := os.Open(filepath.Join(dir, "expected.tsv"))
	require.NoError(t, err)
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err = reader.ReadAll()
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.Len(t, rows[1:], len(files), "each scenario has a row")
	return dir, rows[1:]
}

// requireFailure finds a failure of an invariant, or of a check with that name, or of any "check".
func requireFailure(t *testing.T, r *report.Report, of, message string) {
	t.Helper()
	failures, pattern := results(r, report.Fail), regexp.MustCompile(message)
	i := slices.IndexFunc(failures, func(f report.Result) bool {
		return (f.Invariant == of || f.Invariant == "" && (f.Check == of || of == "check")) && pattern.MatchString(f.Message)
	})
	require.GreaterOrEqual(t, i, 0, "no failure of %s matches %s", of, message)
	t.Logf("%s: %s", of, failures[i].Message)
}

// TestKnownBugs runs each real bug's scenario where it must fail, and where it must not.
func TestKnownBugs(t *testing.T) {
	needCluster(t)
	dir, rows := expectations(t, "known-bugs", "*.yaml")
	for _, row := range rows {
		file, affected, fails, message, clean := filepath.Join(dir, row[0]), row[1], row[2], row[3], row[4]
		if affected != "-" {
			t.Run(row[0]+"/caught on "+affected, func(t *testing.T) {
				t.Parallel()
				r := start(t, "run", file, "--kubernetes", affected).exits(1).report()
				assert.Empty(t, results(r, report.Error))
				requireFailure(t, r, fails, message)
			})
		}
		if clean != "-" {
			t.Run(row[0]+"/clean on "+clean, func(t *testing.T) {
				t.Parallel()
				assert.Equal(t, report.Pass, start(t, "run", file, "--kubernetes", clean, "--strict").exits(0).report().Scenarios[0].Verdict)
			})
		}
	}
}

// TestCases runs harm that must not pass, healthy workloads that must, and hard input.
func TestCases(t *testing.T) {
	needCluster(t)
	dir, rows := expectations(t, "cases", "*/*.yaml")
	for _, row := range rows {
		t.Run(row[0], func(t *testing.T) {
			t.Parallel()
			code, err := strconv.Atoi(row[1])
			require.NoError(t, err)
			p := start(t, "run", filepath.Join(dir, row[0]), "--kubernetes", "1.33.4").exits(code)
			switch code {
			case 0:
				assert.Equal(t, report.Pass, p.report().Scenarios[0].Verdict)
			case exitFail:
				requireFailure(t, p.report(), row[2], row[3])
			default:
				assert.Regexp(t, row[3], p.printed())
			}
			assert.NotContains(t, p.written(), "made-up-value", "a Secret of input/secret-cut-short.yaml")
		})
	}
}
