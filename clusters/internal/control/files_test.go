package control

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
)

func TestAFilesNameBecomesItsPath(t *testing.T) {
	given := clusters.Settings{
		Files:         map[string]string{"a.yaml": "text"},
		Flags:         map[string]string{"config": "a.yaml", "other": "b/a.yaml"},
		KubeletConfig: map[string]any{"deep": []any{map[string]any{"file": "a.yaml"}, 3}},
	}
	placed, files, err := placeFiles(given, "/in")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"/in/a.yaml": "text"}, files)
	assert.Equal(t, map[string]string{"config": "/in/a.yaml", "other": "b/a.yaml"}, placed.Flags)
	assert.Equal(t, map[string]any{"deep": []any{map[string]any{"file": "/in/a.yaml"}, 3}}, placed.KubeletConfig)
	assert.Equal(t, "a.yaml", given.Flags["config"], "the caller's settings must still compare equal")

	for _, name := range []string{"", ".", "..", "/", "../a", "a/b"} {
		_, _, err := placeFiles(clusters.Settings{Files: map[string]string{name: ""}}, "/in")
		assert.Error(t, err, name)
	}
}
