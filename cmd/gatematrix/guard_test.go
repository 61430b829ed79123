package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoWriteFormsAWorkflowCommand(t *testing.T) {
	const text = "::error::a\n \t::warning::b\r::stop-commands::c\n\u00a0\u2003::error::d\n:::e\nx ###[error]f ##[group]"
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		w := guard(&out)
		for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
			n, err := w.Write([]byte(rest[:min(size, len(rest))]))
			require.NoError(t, err)
			require.Equal(t, min(size, len(rest)), n)
		}
		require.NotRegexp(t, `(^|[\r\n])[\s\pZ]*::|##\[`, out.String(), "in writes of %d bytes", size)
		require.Equal(t, text, strings.NewReplacer(`\:`, ":", `\u005b`, "[").Replace(out.String()))
	}
}

func TestTheGuardLeavesOtherTextAndJSONAlone(t *testing.T) {
	var out strings.Builder
	const plain = "listening on [::1]:80\n: a\n## Heading [x]\n"
	_, err := guard(&out).Write([]byte(plain))
	require.NoError(t, err)
	assert.Equal(t, plain, out.String())

	out.Reset()
	sent, got := []string{"##[error]x", "::error::y"}, []string{}
	require.NoError(t, writeJSON(guard(&out), sent))
	assert.NotContains(t, out.String(), "##[")
	require.NoError(t, json.Unmarshal([]byte(out.String()), &got))
	assert.Equal(t, sent, got)
}
