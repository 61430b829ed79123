package report

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The samples are from real runs. They are never rewritten: every later release must read them.
func TestFormat1SamplesStayReadable(t *testing.T) {
	files, err := filepath.Glob(samples + "/v1/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			require.NoError(t, schemaError(t, content(t, file)))
			r, err := Read(file)
			require.NoError(t, err)
			var before, after any
			require.NoError(t, json.Unmarshal([]byte(content(t, file)), &before))
			require.NoError(t, json.Unmarshal([]byte(content(t, written(t, r, "report.json"))), &after))
			assert.Equal(t, before, after, "nothing is lost by reading and writing it")
		})
	}
}

func sample(t *testing.T, name string) *Report {
	r, err := Read(samples + "/v1/" + name + ".json")
	require.NoError(t, err)
	return r
}

func TestAReportWithoutTypedFieldsRendersAsWell(t *testing.T) {
	all := outputs(t, sample(t, "mistakes"))
	assert.Contains(t, all["terminal"], "    apiserver = true\n    not true within 1s\n", "the step's text is not repeated")
	assert.Contains(t, all["report.md"], "a known entry that matches nothing")
	assert.NotContains(t, all["report.md"], "## Invariants")

	all = outputs(t, sample(t, "leftovers"))
	assert.Contains(t, all["report.md"], "in 1 case: Pod status.observedGeneration. No patch clears it.")
	assert.NotContains(t, all["report.html"], "# no patch")
	assert.Contains(t, all["report.md"], "kubectl patch pods")
}

func TestAnOlderReportsCausesAreToldApart(t *testing.T) {
	s := passing("s", "kubelet")
	for i, message := range []string{
		"Pod/web-x7k2p refuses an update of one label: Pod \"web-x7k2p\" is invalid: spec.hook: Forbidden",
		"Pod/db-0 refuses an update of one label: Pod \"db-bcdfg\" is invalid: spec.hook: Forbidden; and 2 more",
		"Pod/web-x7k2p refuses an update of one label: Pod \"web-x7k2p\" is invalid: spec.name: Required value",
		"kubelet keeps writing pods/status of pod-w6f7b: 3 requests in 20 s, one every 10.0 s",
		"kubelet keeps writing pods/status of pod-8ljnt: 4 requests in 31 s, one every 10.1 s",
	} {
		breach(&s, s.Cases[i].ID, 0, "objects-stay-valid", "", "").Message = message
	}
	r := reportOf(s)
	r.Invariants = nil
	var extents []string
	for _, g := range r.forRenderers().Scenarios[0].causes() {
		extents = append(extents, g.extent())
	}
	assert.Equal(t, []string{"2 cases", "1 case", "2 cases"}, extents)
	assert.Empty(t, r.Scenarios[0].Cases[0].Phases[0].Results[3].Cause, "the report itself is left as it was")
}

func TestANewReportsWordingIsNotRead(t *testing.T) {
	r := sample(t, "mistakes")
	r.Invariants = mixed().Invariants
	assert.NotContains(t, outputs(t, r)["report.md"], "a known entry that matches nothing")
}
