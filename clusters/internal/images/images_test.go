package images

import (
	"archive/tar"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
)

func TestArchiveHoldsBothImages(t *testing.T) {
	busybox, err := FindBusyBox()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	require.NoError(t, err)
	archive := filepath.Join(t.TempDir(), "images.tar")
	require.NoError(t, new(Bundler).Write(t.Context(), archive, busybox, nil))

	for _, reference := range []string{clusters.WorkloadImage, Sandbox} {
		tag, err := name.NewTag(reference)
		require.NoError(t, err)
		image, err := tarball.ImageFromPath(archive, &tag)
		require.NoError(t, err)
		config, err := image.ConfigFile()
		require.NoError(t, err)
		assert.Equal(t, []string{"sh", "-c", idle}, config.Config.Cmd)

		headers := map[string]*tar.Header{}
		files := tar.NewReader(mutate.Extract(image))
		for header, err := files.Next(); err == nil; header, err = files.Next() {
			headers[header.Name] = header
		}
		require.Subset(t, headers, []string{"tmp", "bin/busybox", "bin/sleep"})
		assert.EqualValues(t, 0o1777, headers["tmp"].Mode)
		assert.Positive(t, headers["bin/busybox"].Size)
		assert.Equal(t, "busybox", headers["bin/sleep"].Linkname)
	}
}

func TestAScriptIsNoBusyBox(t *testing.T) {
	_, err := NewBusyBox("script", []byte("#!/bin/sh\necho sleep\n"), []byte("sleep"))
	assert.ErrorContains(t, err, "script is not a Linux program")
}
