package kind

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gatematrix/gatematrix/clusters/internal/images"
)

// busyBoxImage is statically linked, and published for every architecture that kind runs on.
const busyBoxImage = "busybox:1.37.0-musl"

// workloadArchive builds the workload image for nodes on which "uname -m" prints machine.
func workloadArchive(ctx context.Context, e engine, machine string) ([]byte, error) {
	if busybox, err := images.BusyBox(); err == nil {
		architecture, err := images.Architecture(busybox)
		if err == nil && machine == map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[architecture] {
			var archive bytes.Buffer
			err := images.Archive(&archive, busybox)
			return archive.Bytes(), err
		}
	}
	// As on macOS. The engine picks the image for its own architecture, which is the nodes'.
	if err := e.ensureImage(ctx, busyBoxImage); err != nil {
		return nil, fmt.Errorf("this host has no static BusyBox for %s, and %w", machine, err)
	}
	return workloadFrom(ctx, e, busyBoxImage)
}

// workloadFrom builds the workload image from the /bin/busybox of another.
func workloadFrom(ctx context.Context, e engine, image string) ([]byte, error) {
	out, err := e.runIn(ctx, image, "/bin/busybox", "sh", "-c", "/bin/busybox --list && echo && /bin/busybox cat /bin/busybox").Output()
	if err != nil {
		return nil, fmt.Errorf("reading BusyBox from %s: %s", image, reason(err))
	}
	applets, program, _ := bytes.Cut(out, []byte("\n\n"))
	dir, err := os.MkdirTemp("", "gatematrix-busybox-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	busybox := filepath.Join(dir, "busybox")
	if err := os.WriteFile(busybox, program, 0o600); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	err = images.ArchiveApplets(&archive, busybox, strings.Fields(string(applets)))
	return archive.Bytes(), err
}
