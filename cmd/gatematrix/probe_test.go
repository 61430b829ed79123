package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyItsOwnerCanReadASavedProbe(t *testing.T) {
	file := newFile{path: filepath.Join(t.TempDir(), "saved.yaml")}
	for _, file.force = range []bool{false, true} {
		require.NoError(t, file.savePrivate([]byte("text")))
		info, err := os.Stat(file.path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm(), "force: %t", file.force)
		require.NoError(t, os.Chmod(file.path, 0o644))
	}
	file.force = false
	assert.ErrorContains(t, file.savePrivate(nil), "exists")
}
