package yamlfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryErrorHasItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"a: b: c":            "f:1:1: not valid YAML: mapping values",
		"a: 1\r\nb: *c\r\n":  "f:2:1: not valid YAML: unknown anchor",
		"a: 1\nb: caf\xe9\n": "f:2:7: this is not UTF-8",
		"\ufeffé: \xff":      "f:1:4: this is not UTF-8",
		strings.Repeat("# text\n", 9999) + "a: \xe9": "f:10000:4: this is not UTF-8",
		"a: 1\n---\nb: \x1b[0m\n":                    "f:3:4: control character U+001B",
		"a\x00:\x00":                                 "f:1:2: control character U+0000",
		"a:\n\tb: 1":                                 "f:2:1: not valid YAML: found character that cannot start any token; indent with spaces",
	} {
		var last error
		for _, last = range small.Documents([]byte(text)) {
		}
		assert.ErrorContains(t, last, want)
	}
}

func TestEncodingsMeanTheSame(t *testing.T) {
	const plain = "é\n---\nb\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for _, text := range []string{plain, utf16, "\ufeff\ufeffé\r\n\ufeff---\r\nb\r\n"} {
		var values []string
		for root, err := range small.Documents([]byte(text)) {
			require.NoError(t, err)
			values = append(values, root.Value)
		}
		assert.Equal(t, []string{"é", "b"}, values)
	}
}
