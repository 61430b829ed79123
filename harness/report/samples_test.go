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
