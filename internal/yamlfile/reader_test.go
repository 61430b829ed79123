package yamlfile

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var small = Reader{File: "f", MaxDepth: 10, MaxValues: 60, MaxBytes: 1 << 20}

// read returns each document as JSON, and each error, in their order.
func read(t *testing.T, r Reader, text string) (all []string) {
	t.Helper()
	for root, err := range r.Documents([]byte(text)) {
		var value any
		if err == nil {
			value, err = r.Value(root)
		}
		data, jsonErr := json.Marshal(value)
		require.NoError(t, jsonErr)
		if err != nil {
			data = []byte(err.Error())
		}
		all = append(all, string(data))
	}
	return all
}

func TestDocuments(t *testing.T) {
	for text, want := range map[string][]string{
		"[yes, 'yes', 0644, 1e3, 1.5, 2024-01-02, ~]":   {`[true,"yes",420,1000,1.5,"2024-01-02",null]`},
		"[&a {k: 1, l: 1}, {<<: [{l: 2}, *a], m: 3}]":   {`[{"k":1,"l":1},{"k":1,"l":2,"m":3}]`},
		"[&a {<<: {k: 1, l: 1}, k: 2}, *a]":             {`[{"k":2,"l":1},{"k":2,"l":1}]`},
		"a: 1\na: 2\n<<: 3\n---\nb":                     {`f:2:1: key "a" is repeated; it is also on line 1`, "f:3:5: << merges mappings only", `{"a":1}`, `"b"`},
		"{[a]: 1}":                                      {"f:1:2: a key must be a word, not a list or a mapping", "{}"},
		"{yes: 1, true: 2}":                             {`f:1:1: two keys of this mapping both mean "true"; quote them`},
		"a: .inf":                                       {"f:1:4: .inf has no JSON form; quote it"},
		"&a [*a]\n---\nb":                               {"f:1:5: nested deeper than the limit of 10 levels"},
		"[&a [1, 1, 1], &b [*a, *a, *a], [*b, *b, *b]]": {"f:1:2: with its aliases expanded, the file passes the limit of 60 values or 1 MiB"},
	} {
		assert.Equal(t, want, read(t, small, text), text)
	}
}

func TestAManifestMayRepeatAnInnerKeyWithTheSameValue(t *testing.T) {
	r := small
	r.Manifests = true
	assert.Equal(t, []string{`{"a":{"b":"c"}}`}, read(t, r, "a: {b: c, b: 'c'}"))
	assert.Contains(t, read(t, r, "a: {b: c, b: d}")[0], `key "b" is repeated`)
	assert.Contains(t, read(t, r, "a: 1\na: 1")[0], "put a line with --- between two objects")
}
