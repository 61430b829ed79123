package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/matrix"
)

func TestAWrittenDocumentIsTidyAndLoads(t *testing.T) {
	const script = "echo ${HOME}"
	text, err := Document{
		Comment: "First.\n\nexclusive: true", Name: "s", Gate: []string{"Widgets"}, Kubernetes: "1.30", AbsentNames: []string{"widget"},
		Sequences: map[string]Words{"back": {"on", "off"}},
		Matrix:    MatrixSpec{Axes: map[string]Words{"apiserver": {"all"}}, Exclude: []Exclusion{{matrix.APIServer: "back"}}},
		Cluster:   ClusterSpec{WhileOn: SettingsSpec{Gates: map[string]bool{"Other": true}}},
		Objects:   map[string]map[string]any{"c": {"apiVersion": "v1", "kind": "ConfigMap", "data": OneLine{map[string]string{"a": Escape(script), "b": "yes"}}}},
		Checks:    []CheckSpec{{Name: "c", Each: []StepSpec{{Create: "c"}, {List: ListSpec{APIVersion: "v1", Kind: "Pod"}}, {Expect: "!apiserver"}}}},
		Known:     []KnownSpec{{Invariant: NoPanics, Cause: CauseSpec{Fault: "panics"}, Reason: "A bug."}},
	}.YAML()
	require.NoError(t, err)
	assert.Equal(t, `# First.
#
# exclusive: true
apiVersion: gatematrix/v1
kind: Scenario
name: s
gate: [Widgets]
kubernetes: "1.30"
sequences:
  back: [on, off]
matrix:
  exclude:
    - {apiserver: back}
  apiserver: all
cluster:
  whileOn:
    gates:
      Other: true
objects:
  c:
    apiVersion: v1
    data: {a: 'echo $${HOME}', b: "yes"}
    kind: ConfigMap
absentNames: [widget]
checks:
  - name: c
    each:
      - create: c
      - list: {apiVersion: v1, kind: Pod}
      - expect: '!apiserver'
known:
  - invariant: no-panics
    cause:
      fault: panics
    reason: A bug.
`, string(text))

	loaded, err := Parse("s.yaml", text)
	require.NoError(t, err)
	assert.Len(t, loaded[0].Cases, 5)
	object, err := loaded[0].Objects["c"].Render(Vars{})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": script, "b": "yes"}, object.(map[string]any)["data"])
}
