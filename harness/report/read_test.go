package report

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const minimalCore = `{"formatVersion": 1,
 "stats": {"seconds": 0, "clusters": 0, "transitions": 0},
 "scenarios": [{"name": "", "kubernetes": "1.33.4", "provider": "local",
   "cases": [{"id": "apiserver=on,kubelet=disable", "verdict": "pass",
     "phases": [{"gates": {"apiserver": true, "kubelet": true},
       "results": [{"check": "", "invariant": "", "verdict": "pass", "message": ""}]}]}]}]}`

func TestExitCode(t *testing.T) {
	for _, test := range []struct {
		verdicts      []Verdict
		interrupted   bool
		plain, strict int
	}{
		{nil, false, 2, 2},
		{[]Verdict{Skip, Skip}, false, 2, 2},
		{[]Verdict{Pass, Skip}, false, 0, 0},
		{[]Verdict{Pass, Known}, false, 0, 1},
		{[]Verdict{Error, Fail}, false, 1, 1},
		{[]Verdict{Error, Known}, false, 3, 1},
		{[]Verdict{Pass, ""}, false, 3, 3},
		{[]Verdict{Fail}, true, 130, 130},
	} {
		r := Report{Interrupted: test.interrupted, Scenarios: make([]Scenario, 1)}
		for _, verdict := range test.verdicts {
			r.Scenarios[0].Cases = append(r.Scenarios[0].Cases, Case{Verdict: verdict})
		}
		assert.Equal(t, []int{test.plain, test.strict}, []int{r.ExitCode(false), r.ExitCode(true)}, "%+v", test)
	}
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                   "empty",
		"<!doctype html>":                       "not a gatematrix report: line 1",
		"{\n\"a\": 1,\n}":                       "not a gatematrix report: line 3",
		"[1]":                                   "not a gatematrix report",
		"null":                                  "not a gatematrix report",
		`{"kind": "Pod"}`:                       "not a gatematrix report",
		`{"formatVersion": 1}`:                  "no list of scenarios",
		minimalCore + "{}":                      "not a gatematrix report",
		`{"formatVersion": 2, "scenarios": {}}`: "format version 2, and this gatematrix reads up to version 1",
		`{"formatVersion": 1, "scenarios": {}}`: "line 1: scenarios cannot be a JSON object",
		`{"formatVersion": 1, "scenarios": [], "shard": {"index": 2, "count": 2}}`: "out of range",
		strings.Replace(minimalCore, `"pass"`, `"fine"`, 1):                        `case "apiserver=on,kubelet=disable": unknown verdict "fine"`,
		strings.Replace(minimalCore, `"verdict": "pass", "m`, `"m`, 1):             `phase 1: unknown verdict ""`,
	} {
		file := fileWith(t, text)
		_, err := Read(file)
		assert.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, file)
	}
}

func TestEveryTruncationIsCalledThat(t *testing.T) {
	whole := strings.Replace(minimalCore, `"message": ""`, `"message": "é\u00e9\" ", "line": -12, "stale": false, "steps": null`, 1)
	for end := 1; end < len(whole); end++ {
		for _, tail := range []string{"", "\n", "\x00\x00"} {
			_, err := decode([]byte(whole[:end] + tail))
			require.ErrorContains(t, err, "truncated", whole[:end])
		}
	}
}

func TestReadTakesAByteOrderMark(t *testing.T) {
	want, err := Read(fileWith(t, minimalCore))
	require.NoError(t, err)
	for _, e := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		saved, err := e.NewEncoder().String(strings.ReplaceAll(minimalCore, "\n", "\r\n"))
		require.NoError(t, err)
		got, err := Read(fileWith(t, saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
		_, err = Read(fileWith(t, saved[:100]))
		assert.ErrorContains(t, err, "truncated")
	}
}

func TestReadRefusesWhatIsTooLarge(t *testing.T) {
	file := fileWith(t, minimalCore)
	require.NoError(t, os.Truncate(file, maxSize+1))
	_, err := Read(file)
	assert.ErrorContains(t, err, file+" is larger than 256 MiB")
	_, err = readAtMost("/dev/zero", 1<<20)
	assert.ErrorContains(t, err, "larger than 1 MiB")
}

func TestThePackageReadsNothingButTheStoredFormat(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	require.NotEmpty(t, pkg.Imports)
	for _, path := range pkg.Imports {
		assert.NotRegexp(t, "/gatematrix/(harness|clusters|scenarios)", path)
	}
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.json")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	return file
}
