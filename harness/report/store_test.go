package report

import (
	"bytes"
	"fmt"
	"go/build"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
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

func TestSummarize(t *testing.T) {
	r := mixed()
	var verdicts []Verdict
	for _, s := range r.Scenarios {
		verdicts = append(verdicts, s.Verdict)
	}
	assert.Equal(t, []Verdict{Pass, Error, Skip, Skip}, verdicts)

	s := &r.Scenarios[1]
	assert.Equal(t, new(4.0), find(s, "apiserver=off,kubelet=on").WriteRate.Baseline)
	assert.Equal(t, []*float64{new(6.0), new(0.0)}, []*float64{s.Cases[1].WriteRate.Idle, s.Cases[1].WriteRate.IdleBaseline})
	s.Cases[0].WriteRate.Objects = 0
	r.Summarize()
	assert.Nil(t, find(s, "apiserver=off,kubelet=on").WriteRate.Baseline)
}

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

func schemaError(t *testing.T, text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("report.schema.json", document))
	compiled, err := compiler.Compile("report.schema.json")
	require.NoError(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	require.NoError(t, err)
	return compiled.Validate(value)
}

func TestWrittenReportsMatchTheSchemaAndReadBack(t *testing.T) {
	for name, r := range map[string]*Report{
		"mixed": mixed(), "sweep": swept(5), "probe": probed(),
		"empty": {},
		"zeros": {Scenarios: []Scenario{{}, {Axes: []Axis{{}}, Cases: []Case{{}, {Phases: []Phase{{}, {Results: []Result{{Steps: []Step{{}}}}}}}}}}},
	} {
		t.Run(name, func(t *testing.T) {
			file := written(t, r, "report.json")
			require.NoError(t, schemaError(t, content(t, file)))
			again, err := Read(file)
			require.NoError(t, err)
			assert.Equal(t, r.ExitCode(true), again.ExitCode(true))

			second := filepath.Dir(written(t, again, "report.json"))
			entries, err := os.ReadDir(second)
			require.NoError(t, err)
			assert.Len(t, entries, 4)
			for _, entry := range entries {
				assert.True(t, content(t, filepath.Join(filepath.Dir(file), entry.Name())) == content(t, filepath.Join(second, entry.Name())), entry.Name())
			}
		})
	}
	assert.NoError(t, schemaError(t, minimalCore))
	assert.Error(t, schemaError(t, strings.Replace(minimalCore, `"pass"`, `"fine"`, 1)))
}

func TestWriteLeavesItsArgumentAlone(t *testing.T) {
	r := mixed()
	written(t, r, "")
	assert.Equal(t, mixed(), r)
}

func TestWriteGoesOnAfterOneFileFails(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "report.html", "in the way"), 0o755))
	require.ErrorContains(t, Write(dir, mixed()), "report.html")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 4, "the other three, and no temporary file")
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

func TestRemoveTakesOnlyTheReports(t *testing.T) {
	dir := written(t, mixed(), "")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "logs"), 0o755))
	require.NoError(t, Remove(dir))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	assert.NoError(t, Remove(filepath.Join(dir, "absent")))
}

func TestThePackageReadsNothingButTheStoredFormat(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	require.NotEmpty(t, pkg.Imports)
	for _, path := range pkg.Imports {
		assert.NotContains(t, path, "/gatematrix/")
	}
}

func TestAThousandCasesStayUnderTenMegabytes(t *testing.T) {
	if testing.Short() {
		t.Skip("writes a large report")
	}
	size := len(content(t, written(t, large(1000), "report.html")))
	t.Logf("report.html: %d bytes", size)
	assert.Less(t, size, 10_000_000)
}

func FuzzRead(f *testing.F) {
	f.Add(minimalCore)
	f.Add(`{"formatVersion": 1, "scenarios": [{"cases": [{"id": "=,=", "verdict": "known", "phases": [{"gates": null}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := decode([]byte(text))
		if err != nil {
			return
		}
		for _, write := range []func(io.Writer, *Report) error{writeJSON, writeHTML, writeMarkdown, writeJUnit, annotate} {
			require.NoError(t, write(io.Discard, r.stored()))
		}
		require.NoError(t, WriteText(io.Discard, r, "out", true))
	})
}

// The time and memory for each case should be the same at both sizes.
func BenchmarkWrite(b *testing.B) {
	for _, cases := range []int{1000, 10000} {
		b.Run(fmt.Sprint(cases), func(b *testing.B) {
			r, dir := large(cases), b.TempDir()
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, Write(dir, r))
				require.NoError(b, WriteText(io.Discard, r, dir, false))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*cases), "µs/case")
		})
	}
}
