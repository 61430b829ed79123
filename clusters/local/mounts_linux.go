package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// shared is where a node sees the cluster's folder.
	shared = "/run/gatematrix"
	// hostView is where a node sees what its private folders cover.
	hostView = "/run/host"
)

// privateFolders are empty and in memory on a node. /run is first: it holds hostView.
var privateFolders = []string{"/run", "/var/lib", "/var/log"}

// kubeletSysctls are host-wide, and the kubelet writes each unless it reads this value.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// inNode returns the path under which a node sees one of the host's.
func inNode(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for _, dir := range privateFolders {
		target, err := filepath.EvalSymlinks(dir)
		if rest, below := strings.CutPrefix(path+"/", target+"/"); err == nil && below {
			return filepath.Join(hostView, dir, rest)
		}
	}
	return path
}

// isolate makes a new mount namespace safe for a kubelet, and shows it the
// cluster's folder, if there is one.
func isolate(folder string) error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("proc", "/proc", "proc", 0, ""); err != nil {
		return err
	}
	// Covering the host's cgroups would leave them in mountinfo, where runc looks.
	if err := unix.Unmount(cgroupRoot, unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmount %s: %w", cgroupRoot, err)
	}
	for _, dir := range privateFolders {
		if err := cover(dir); err != nil {
			return err
		}
	}
	if folder != "" {
		if err := bind(folder, shared); err != nil {
			return err
		}
	}
	for name, value := range kubeletSysctls {
		standIn := filepath.Join("/run", "sysctl."+filepath.Base(name))
		if err := os.WriteFile(standIn, []byte(value+"\n"), 0o600); err != nil {
			return err
		}
		if err := mount(standIn, filepath.Join("/proc/sys", name), "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	// Shared within the node only: the ties to the host were cut above.
	return mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

// cover puts a tmpfs on a folder, and its content below hostView.
func cover(dir string) error {
	// A recursive bind would copy a tmpfs that already sits on dir, so the tmpfs is
	// made elsewhere and moved. Nothing needs /sys/fs/cgroup just now.
	const staging = cgroupRoot
	if err := mount("tmpfs", staging, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	view := filepath.Join(hostView, dir)
	if rest, below := strings.CutPrefix(view, dir+"/"); below {
		view = filepath.Join(staging, rest)
	}
	if err := bind(dir, view); err != nil {
		return err
	}
	return mount(staging, dir, "", unix.MS_MOVE, "")
}

func bind(source, target string) error {
	if err := os.MkdirAll(target, 0o700); err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}
