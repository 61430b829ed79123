package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// clusterFiles is where a node has its copy of the cluster's files.
	clusterFiles = "/run/gatematrix"
	// layers holds what a node writes to its overlays.
	layers = "/run/gatematrix-layers"
)

// machine is a node's init process's way to the machine's files. Its methods take
// paths that hold no symbolic link, since one would lead back into the node.
type machine struct {
	root *os.File

	mu sync.Mutex
	// overlays holds the device of each folder that the node has an overlay of.
	overlays map[string]uint64
}

func (m *machine) path(name string) string { return descriptorPath(m.root) + name }

func descriptorPath(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

// mountOverlay gives the node one of the machine's folders, at the same path. It is an
// overlay, so what the node writes there stays in the node's memory.
func (m *machine) mountOverlay(dir string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// By descriptor, since a path may hold the characters that separate an overlay's options.
	lower, err := os.Open(m.path(dir))
	if err != nil {
		return fmt.Errorf("mount %s in the node: %w", dir, err)
	}
	defer func() { _ = lower.Close() }()
	var stat unix.Stat_t
	if err := unix.Fstat(int(lower.Fd()), &stat); err != nil {
		return fmt.Errorf("mount %s in the node: %w", dir, err)
	}
	for parent, device := range m.overlays {
		if device == stat.Dev && strings.HasPrefix(dir+"/", parent+"/") {
			return nil
		}
	}
	layer := fmt.Sprintf("%s/%d", layers, len(m.overlays))
	for _, folder := range []string{layer + "/upper", layer + "/work", dir} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	m.overlays[dir] = stat.Dev
	return mount("overlay", dir, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s/upper,workdir=%[2]s/work", descriptorPath(lower), layer))
}

// copyIn copies one of the machine's files to a path in the node.
func (m *machine) copyIn(source, target string) error {
	data, err := os.ReadFile(m.path(source))
	if err != nil {
		return fmt.Errorf("copy %s into the node: %w", source, err)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	_ = os.Remove(target) // It may be a link, such as /etc/resolv.conf, to a folder that the node lacks.
	return os.WriteFile(target, data, 0o600)
}

// resolved returns a path of the machine's without its symbolic links.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
