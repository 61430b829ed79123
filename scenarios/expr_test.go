package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/matrix"
)

func sampleVars() Vars {
	pod := map[string]any{
		"spec": map[string]any{"replicas": int64(2), "ports": []any{int64(80)}, "none": nil},
		"status": map[string]any{"conditions": []any{
			map[string]any{"type": "Scheduled", "status": "True"},
			map[string]any{"type": "Ready", "status": "False"},
		}},
	}
	return Vars{
		Now:      map[matrix.Component]bool{matrix.APIServer: true, matrix.Kubelet: false},
		First:    map[matrix.Component]bool{matrix.APIServer: false, matrix.Kubelet: false},
		Previous: map[matrix.Component]bool{matrix.APIServer: false, matrix.Kubelet: true},
		Ever:     map[matrix.Component]bool{matrix.APIServer: true, matrix.Kubelet: true},
		Phase:    2, Minor: 33, Namespace: "space", Node: "one", Node2: "two",
		Self: pod, Saved: map[string]map[string]any{"before": pod},
		Elapsed: 20678 * time.Millisecond, Output: `{"n": 3}`,
	}
}

func mustCompile(t *testing.T, text string) *Expr {
	t.Helper()
	e, err := compile(text)
	require.NoError(t, err, text)
	return e
}

func TestEval(t *testing.T) {
	for _, text := range []string{
		`apiserver && !kubelet && !first.apiserver && previous.kubelet && !previous.apiserver && ever.kubelet && ever.apiserver`,
		`phase == 2 && minor == 33 && [ns, node, node2] == ["space", "one", "two"]`,
		`elapsed > duration("20s") && saved.before == self`,
		`condition(self, "Ready") == "False" && condition(self, "Other") == "" && condition(self.spec, "Ready") == ""`,
		`self.spec.replicas == 2.0 && phase < 2.5`,
		`fromJson(output).n + 1 == 4 && toJson({"b": [1], "a": "<"}) == '{"a":"<","b":[1]}'`,
		`self.?spec.?other.orValue(7) == 7 && !has(self.spec.other)`,
		`"A b".lowerAscii().split(" ") == ["b", "a"].sort() && sets.contains([1, 2], [2])`,
	} {
		for text, want := range map[string]bool{text: true, "!(" + text + ")": false} {
			got, err := mustCompile(t, text).Eval(sampleVars())
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestEvalMissing(t *testing.T) {
	for _, text := range []string{
		`self.other == 1`, `has(self.other.field)`, `self.spec["other"] == 1`, `self.spec.none.field == 1`,
		`self.spec.ports[1] == 1`, `self.spec.ports.filter(p, p > 99)[0] == 1`, `self.?other.value() == 1`,
		`has(saved.other.spec)`, `condition(self.other, "Ready") == ""`, `self.status.conditions.all(c, c.other == 1)`,
		`self.other.distinct() == []`, `self.other.map(x, string(x)).sort() == []`,
	} {
		_, err := mustCompile(t, text).Eval(sampleVars())
		require.ErrorIs(t, err, ErrMissing, text)
	}
	for _, text := range []string{`!has(self.spec)`, `condition(self, "Ready") == ""`} {
		_, err := mustCompile(t, text).Eval(Vars{})
		require.ErrorIs(t, err, ErrMissing, text)
	}
}

func TestEvalErrors(t *testing.T) {
	vars := sampleVars()
	vars.Output = strings.Repeat("x", 1<<20)
	for text, want := range map[string]string{
		`self.spec.replicas`:                    "is of type int",
		`self.spec.replicas > "1"`:              "no such overload",
		`fromJson(output) == 1`:                 "fromJson: invalid character",
		`condition(self.spec.ports, "") == ""`:  "no such overload",
		`output.contains(output + "y") || true`: "cost limit",
	} {
		_, err := mustCompile(t, text).Eval(vars)
		require.ErrorContains(t, err, want, text)
		assert.NotErrorIs(t, err, ErrMissing, text)
	}
}

func TestExplain(t *testing.T) {
	for text, want := range map[string][]Value{
		`kubelet ? elapsed >= duration("20s") : elapsed < duration("15s")`: {{"kubelet", "false"}, {"elapsed", "20.6s"}},
		`has(self.spec.ports) == first.apiserver`:                          {{"has(self.spec.ports)", "true"}, {"first.apiserver", "false"}},
		`condition(self, "Ready") == "True" && self.spec.ports[3] == phase`: {
			{`condition(self, "Ready")`, `"False"`}, {"self.spec.ports[3]", "<missing>"}, {"phase", "2"},
		},
		`self.spec.ports.exists(p, p == minor)`: {{"self.spec.ports.exists(p, p == minor)", "false"}, {"self.spec.ports", "[80]"}, {"minor", "33"}},
		`!output.contains("n")`:                 {{`output.contains("n")`, "true"}, {"output", `"{\"n\": 3}"`}},
		`self.?other.hasValue()`:                {{"self.?other.hasValue()", "false"}, {"self.?other", "<missing>"}},
	} {
		assert.Equal(t, want, mustCompile(t, text).Explain(sampleVars()), text)
	}
	long := mustCompile(t, `output == ""`).Explain(Vars{Output: strings.Repeat("é", 1000)})
	assert.Equal(t, `"`+strings.Repeat("é", 99)+"…", long[0].Value)
}

func TestRender(t *testing.T) {
	s := parseOne(t, base+`      - patch:
          kubectl: [yes, Off, n, 0644, 0x10, 1e3, 1.5, ~, "yes", '0644', 2001-01-01, 1.2.3, 10m, 1:30]
          typed: ["${phase + 1}", "${kubelet}", "${self.spec.ports}", "${{'a': {'b': '}'}}}"]
          text: ["${ns}-${phase}", "$${HOME} $$ $x", "${self.spec.ports}!", ""]
          key-${phase}: 1
      - exec: ["${self.other}"]
      - exec: [sleep, 010, yes, "${phase}"]
      - list: {apiVersion: v1, kind: Pod, labels: {on: yes, n: "${phase}"}}
      - list: {apiVersion: v1, kind: Pod, labels: "${{'a': ns}}"}
`)
	steps := s.Checks[0].Each
	render := func(step int) any {
		value, err := steps[step].Arg.Render(sampleVars())
		require.NoError(t, err)
		return value
	}
	want := map[string]any{
		"kubectl": []any{true, false, false, int64(420), int64(16), int64(1000), 1.5, nil, "yes", "0644", "2001-01-01", "1.2.3", "10m", "1:30"},
		"typed":   []any{int64(3), false, []any{int64(80)}, map[string]any{"a": map[string]any{"b": "}"}}},
		"text":    []any{"space-2", "${HOME} $$ $x", "[80]!", ""},
		"key-2":   int64(1),
	}
	first := render(1)
	require.Equal(t, want, first)
	first.(map[string]any)["kubectl"].([]any)[0] = "changed"
	assert.Equal(t, want, render(1), "each copy is fresh")

	_, err := steps[2].Arg.Render(sampleVars())
	require.ErrorIs(t, err, ErrMissing)
	assert.Equal(t, []any{"sleep", "010", "yes", "2"}, render(3))
	assert.Equal(t, map[string]any{"on": "yes", "n": "2"}, render(4).(map[string]any)["labels"])
	assert.Equal(t, map[string]any{"a": "space"}, render(5).(map[string]any)["labels"])
}

func TestReads(t *testing.T) {
	for text, want := range map[string]bool{
		`output == ""`: true, `[1].all(x, fromJson(output).n == x)`: true,
		`self.output == "output"`: false, `["a"].all(output, output == "a")`: false,
	} {
		assert.Equal(t, want, mustCompile(t, text).Reads("output"), text)
	}
}

func TestLastIsKnownWherePhaseIs(t *testing.T) {
	condition := parseOne(t, base+"  - {name: second, if: last, each: [expect: last]}\n").Checks[1].If
	for _, last := range []bool{true, false} {
		got, err := condition.Eval(Vars{Last: last})
		require.NoError(t, err)
		assert.Equal(t, last, got)
	}
}
