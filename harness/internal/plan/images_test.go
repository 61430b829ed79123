package plan

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/scenarios"
)

func TestAnImagesFileMustBeThere(t *testing.T) {
	for _, source := range []string{"archive", "program", "go"} {
		_, err := prepare(t, Options{}, scenario(t, "matrix: {apiserver: [on]}\nimages: {own: {"+source+": absent}}"))
		assert.ErrorContains(t, err, "s.yaml:9:10: image own: ", source)
		assert.ErrorContains(t, err, "absent: no such file", source)
	}
}

func TestGoSourceNeedsTheGoCommand(t *testing.T) {
	source := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(source, []byte("package main"), 0o600))
	s := scenario(t, "matrix: {apiserver: [on]}\nimages: {own: {go: "+source+"}}")
	p, err := prepare(t, Options{}, s)
	require.NoError(t, err)
	assert.Equal(t, "package main", p.Jobs[0].images[0].GoSource)

	t.Setenv("PATH", t.TempDir())
	_, err = prepare(t, Options{}, s)
	require.ErrorContains(t, err, "the go command is not on PATH")
	s.Bundled = true
	p, err = prepare(t, Options{}, s, scenario(t, "matrix: {apiserver: [on]}"))
	require.NoError(t, err)
	assert.Empty(t, p.Jobs[0].Runnable())
	assert.Contains(t, p.Jobs[0].Reason, "the go command is not on PATH")
}

func TestBundledProgramsAreBuiltIn(t *testing.T) {
	all, err := scenarios.Bundled()
	require.NoError(t, err)
	programs := 0
	for _, s := range all {
		for name := range s.Images {
			image, err := findImage(s, name)
			require.NoError(t, err, s.Name)
			assert.Contains(t, image.GoSource, "package main", s.Name)
			programs++
		}
	}
	assert.Positive(t, programs)
}
