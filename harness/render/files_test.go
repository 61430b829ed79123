package render

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestSummarize(t *testing.T) {
	r := mixed()
	var verdicts []report.Verdict
	for _, s := range r.Scenarios {
		verdicts = append(verdicts, s.Verdict)
	}
	assert.Equal(t, []report.Verdict{report.Pass, report.Error, report.Skip, report.Skip}, verdicts)

	s := &r.Scenarios[1]
	assert.Equal(t, new(4.0), find(s, "apiserver=off,kubelet=on").WriteRate.Baseline)
	assert.Equal(t, []*float64{new(6.0), new(0.0)}, []*float64{s.Cases[1].WriteRate.Idle, s.Cases[1].WriteRate.IdleBaseline})
	s.Cases[0].WriteRate.Objects = 0
	r.Summarize()
	assert.Nil(t, find(s, "apiserver=off,kubelet=on").WriteRate.Baseline)
}

func schemaError(t *testing.T, text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(report.Schema()))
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
	for name, r := range map[string]*report.Report{
		"mixed": mixed(), "sweep": swept(5), "probe": probed(),
		"empty": {},
		"zeros": {Scenarios: []report.Scenario{{}, {Axes: []report.Axis{{}}, Cases: []report.Case{{}, {Phases: []report.Phase{{}, {Results: []report.Result{{Steps: []report.Step{{}}}}}}}}}}},
	} {
		t.Run(name, func(t *testing.T) {
			file := written(t, r, "report.json")
			require.NoError(t, schemaError(t, content(t, file)))
			again, err := report.Read(file)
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
		r, err := report.Read(fileWith(t, text))
		if err != nil {
			return
		}
		for _, write := range []func(io.Writer, *report.Report) error{report.WriteJSON, writeHTML, writeMarkdown, writeJUnit, annotate} {
			require.NoError(t, write(io.Discard, r.Normalized()))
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
				written(b, r, "")
				require.NoError(b, WriteText(io.Discard, r, dir, false))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*cases), "µs/case")
		})
	}
}

const minimalCore = `{"formatVersion": 1,
 "stats": {"seconds": 0, "clusters": 0, "transitions": 0},
 "scenarios": [{"name": "", "kubernetes": "1.33.4", "provider": "local",
   "cases": [{"id": "apiserver=on,kubelet=disable", "verdict": "pass",
     "phases": [{"gates": {"apiserver": true, "kubelet": true},
       "results": [{"check": "", "invariant": "", "verdict": "pass", "message": ""}]}]}]}]}`
