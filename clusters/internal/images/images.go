// Package images builds the container images that a node needs, from one BusyBox
// binary, so that no cluster depends on a registry, and adds a scenario's own.
package images

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/gatematrix/gatematrix/clusters"
)

// Sandbox is the image that holds a pod's namespaces open.
const Sandbox = "gatematrix.test/sandbox:1"

// idle is the command of both images. A shell runs a trap only between
// commands or during wait, hence the background sleep.
const idle = `trap 'exit 0' TERM INT; while :; do sleep 86400 & wait; done`

// Archive writes clusters.WorkloadImage and Sandbox in the format of "docker
// save". The busybox must be one that BusyBox would return.
func Archive(w io.Writer, busybox string) error {
	if _, err := Architecture(busybox); err != nil {
		return err
	}
	names, err := applets(busybox)
	if err != nil {
		return err
	}
	return ArchiveApplets(w, busybox, names)
}

// ArchiveApplets is Archive for a BusyBox that this host cannot run to ask for its applets.
func ArchiveApplets(w io.Writer, busybox string, applets []string) error {
	architecture, err := Architecture(busybox)
	if err != nil {
		return err
	}
	layer, err := rootFiles(busybox, applets)
	if err != nil {
		return err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return err
	}
	base, err = mutate.AppendLayers(base, layer)
	if err != nil {
		return err
	}
	tagged := map[name.Reference]v1.Image{}
	for _, reference := range []string{clusters.WorkloadImage, Sandbox} {
		tag, err := name.NewTag(reference)
		if err != nil {
			return err
		}
		// The label gives each its own id, so that a pod's status names the right one.
		tagged[tag], err = mutate.Config(base, v1.Config{
			Env:    []string{"PATH=/bin"},
			Cmd:    []string{"sh", "-c", idle},
			Labels: map[string]string{"org.opencontainers.image.ref.name": reference},
		})
		if err != nil {
			return err
		}
	}
	if err := tarball.MultiRefWrite(tagged, w); err != nil {
		return fmt.Errorf("writing the workload image: %w", err)
	}
	return nil
}

// rootFiles returns the images' only layer.
func rootFiles(busybox string, applets []string) (v1.Layer, error) {
	program, err := os.ReadFile(busybox)
	if err != nil {
		return nil, err
	}
	headers := []tar.Header{
		{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777},
		{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755},
		{Typeflag: tar.TypeReg, Name: "bin/busybox", Mode: 0o755, Size: int64(len(program))},
	}
	for _, applet := range applets {
		if applet == "busybox" {
			continue
		}
		headers = append(headers, tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox", Mode: 0o777})
	}
	return layerOf(headers, program)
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
