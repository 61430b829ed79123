package local

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// nodeFolders exist from the start, as on any server, since a hostPath of the
// type Directory needs them to.
var nodeFolders = []string{
	"/boot", "/dev", "/home", "/media", "/mnt", "/opt", "/proc", "/root", "/run", "/srv", "/sys", "/tmp",
	"/var/cache", "/var/lib", "/var/log", "/var/tmp",
}

// systemFolders hold the libraries and tools, such as mount, that a node's programs use.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix"}

// devices are all that a node has of the machine's. They include no disk.
var devices = []string{"null", "zero", "full", "random", "urandom", "tty", "kmsg", "fuse", "net/tun"}

// hostWide are the parts of /proc through which a write would change the machine.
var hostWide = []string{"sys", "sysrq-trigger", "irq", "bus", "fs"}

// kubeletSysctls are host-wide, and the kubelet writes each unless it reads this value.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// isolate gives a new mount namespace a root of its own, in memory, and returns
// the only way back to the machine's files.
func isolate() (*machine, error) {
	m, err := switchRoot()
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{makeFolders, mountProc, m.makeDevices, m.mountSystemFolders} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := mount("sysfs", "/sys", "sysfs", unix.MS_RDONLY, ""); err != nil {
		return nil, err
	}
	// Shared within the node only, for mountPropagation: switchRoot has cut the ties to the machine.
	return m, mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

// switchRoot mounts an empty root over the machine's. No path then leads to the
// machine's mounts, and a pod that mounts "/" gets no copy of them.
func switchRoot() (*machine, error) {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, err
	}
	// The kernel lets a pod with a user namespace mount /proc only if the node has
	// one that nothing is mounted over, even if no path leads to it.
	if err := mount("proc", "/proc", "proc", 0, ""); err != nil {
		return nil, err
	}
	root, err := os.Open("/")
	if err != nil {
		return nil, err
	}
	const staging = "/sys"
	if err := mount("node", staging, "tmpfs", 0, "mode=755"); err != nil {
		return nil, err
	}
	if err := os.Chdir(staging); err != nil {
		return nil, err
	}
	if err := mount(".", "/", "", unix.MS_MOVE, ""); err != nil {
		return nil, err
	}
	if err := unix.Chroot("."); err != nil {
		return nil, fmt.Errorf("enter the node's root: %w", err)
	}
	return &machine{root: root, overlays: map[string]uint64{}}, nil
}

func makeFolders() error {
	for _, dir := range nodeFolders {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		if err := os.Chmod(dir, os.ModeSticky|0o777); err != nil {
			return err
		}
	}
	return os.Symlink("../run", "/var/run")
}

// mountProc takes the host-wide parts from a second, read-only /proc. A mere
// read-only bind would not do: runc clears that flag on a hostPath's mount.
func mountProc() error {
	const readOnly, writable = "/mnt", "/media"
	if err := mount("proc", "/proc", "proc", 0, ""); err != nil {
		return err
	}
	if err := mount("proc", readOnly, "proc", unix.MS_RDONLY, ""); err != nil {
		return err
	}
	if err := mount("/proc/sys/net", writable, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	for _, name := range hostWide {
		if _, err := os.Stat(filepath.Join("/proc", name)); err != nil {
			continue // Not every kernel has each.
		}
		if err := mount(filepath.Join(readOnly, name), filepath.Join("/proc", name), "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	if err := mount(writable, "/proc/sys/net", "", unix.MS_MOVE, ""); err != nil {
		return err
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
	return unix.Unmount(readOnly, 0)
}

func (m *machine) makeDevices() error {
	if err := mount("dev", "/dev", "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, dir := range []string{"net", "pts", "shm"} {
		if err := os.Mkdir(filepath.Join("/dev", dir), 0o755); err != nil {
			return err
		}
	}
	for _, name := range devices {
		path := filepath.Join("/dev", name)
		var device unix.Stat_t
		if unix.Stat(m.path(path), &device) != nil {
			continue // Not every machine has each.
		}
		if err := unix.Mknod(path, device.Mode, int(device.Rdev)); err != nil {
			return fmt.Errorf("make %s: %w", path, err)
		}
		if err := unix.Chmod(path, device.Mode&0o777); err != nil { // Mknod heeds the umask.
			return fmt.Errorf("make %s: %w", path, err)
		}
	}
	for name, target := range map[string]string{"/dev/ptmx": "pts/ptmx", "/dev/fd": "/proc/self/fd", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2"} {
		if err := os.Symlink(target, name); err != nil {
			return err
		}
	}
	return mount("devpts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=0666")
}

func (m *machine) mountSystemFolders() error {
	for _, dir := range systemFolders {
		var err error
		if target, notLink := os.Readlink(m.path(dir)); notLink == nil {
			err = os.Symlink(target, dir)
		} else if _, absent := os.Stat(m.path(dir)); absent == nil {
			err = m.mountOverlay(dir)
		}
		if err != nil {
			return err
		}
	}
	// In a container the machine's is a mount of its own, which an overlay does not show.
	if err := os.RemoveAll("/etc/hosts"); err != nil {
		return err
	}
	return os.WriteFile("/etc/hosts", []byte("127.0.0.1 localhost\n::1 localhost\n"), 0o644)
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}
