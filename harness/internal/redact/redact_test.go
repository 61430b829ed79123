package redact

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
)

func TestText(t *testing.T) {
	var s Secrets
	s.Learn(map[string]any{"kind": "ConfigMap", "data": map[string]any{"a": "public words"}})
	s.Learn(map[string]any{"kind": "Secret", "stringData": map[string]any{"a": "first line\nsays \"hush\"", "b": "ab"}})
	s.Learn(map[string]any{"items": []any{map[string]any{"kind": "Secret", "data": map[string]any{"a": "aHVudGVyMjI="}}}})
	for text, want := range map[string]string{
		"public words, ab":                           "public words, ab",
		"hunter22 is aHVudGVyMjI=":                   "<redacted> is <redacted>",
		`"first line\nsays \"hush\""`:                `"<redacted>"`,
		`log: says "hush"`:                           "log: <redacted>",
		`"cut at hunte…"`:                            `"cut at <redacted>…"`,
		"Bearer eyJhbGciOiJSUzI1NiJ9.eyJhdWQ.c2ln x": "Bearer <redacted> x",
		"-----BEGIN EC PRIVATE KEY-----\nMHcC":       "<redacted>",
	} {
		assert.Equal(t, want, s.Text(text))
	}
}

func TestOverlappingAndQuotedValuesAreHidden(t *testing.T) {
	var s Secrets
	s.LearnValues(map[string]any{"a": "open-se", "b": "sesame!", "c": `pa"ss\word`})
	assert.Equal(t, "<redacted>.", s.Text("open-sesame!."))
	assert.Equal(t, `"\"<redacted>\""`, s.Text(strconv.Quote(strconv.Quote(`pa"ss\word`))))
}

func TestNoPartOfAValueSurvivesACut(t *testing.T) {
	var s Secrets
	s.LearnValues("hunter22")
	for n := 1; n < len("hunter22"); n++ {
		assert.NotContains(t, s.Cut("0000hunter22 and more", 4+n), "0h")
		assert.Equal(t, "0000<redacted>…", s.Text("0000"+"hunter22"[:n]+"…"), "a cut that was made elsewhere")
	}
}

func TestFieldHidesEvenShortValues(t *testing.T) {
	data := fields.Path{{Field: "data"}, {Field: "pin"}}
	assert.Equal(t, "<redacted>", Field("Secret", data, "MQ=="))
	assert.Equal(t, `"MQ=="`, Field("ConfigMap", data, "MQ=="))
}
