// Package images builds the container images that a node needs, from one BusyBox
// binary, so that no cluster depends on a registry, and adds a scenario's own.
package images

import (
	"archive/tar"
	"bytes"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Sandbox is the image that holds a pod's namespaces open.
const Sandbox = "gatematrix.test/sandbox:1"

// idle is the command of both images. A shell runs a trap only between
// commands or during wait, hence the background sleep.
const idle = `trap 'exit 0' TERM INT; while :; do sleep 86400 & wait; done`

// Image builds clusters.WorkloadImage or Sandbox, whichever reference names.
func (b BusyBox) Image(reference string) (v1.Image, error) {
	layer, err := b.layer()
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: b.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Env: []string{"PATH=/bin"},
			Cmd: []string{"sh", "-c", idle},
			// The label gives each its own id, so that a pod's status names the right one.
			Labels: map[string]string{"org.opencontainers.image.ref.name": reference},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// layer returns the images' only layer.
func (b BusyBox) layer() (v1.Layer, error) {
	headers := []tar.Header{
		{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777},
		{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755},
		{Typeflag: tar.TypeReg, Name: "bin/busybox", Mode: 0o755, Size: int64(len(b.Program))},
	}
	for _, applet := range b.Applets {
		if applet == "busybox" {
			continue
		}
		headers = append(headers, tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox", Mode: 0o777})
	}
	return layerOf(headers, b.Program)
}

// layerOf returns a layer in which the only file that has content holds program.
func layerOf(headers []tar.Header, program []byte) (v1.Layer, error) {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	for _, header := range headers {
		if err := files.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := files.Write(program[:header.Size]); err != nil {
			return nil, err
		}
	}
	if err := files.Close(); err != nil {
		return nil, err
	}
	// Compressing would cost more than it saves on the way to a local runtime.
	return static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer), nil
}
