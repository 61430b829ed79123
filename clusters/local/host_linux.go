package local

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gatematrix/gatematrix/clusters/internal/images"
)

const shim = "containerd-shim-runc-v2"

// host is what the provider uses of the machine. Its folders hold no symbolic links.
type host struct {
	containerd, ctr, runc, cniPlugins string
	busybox                           images.BusyBox
	// path holds the folders in which a node's programs look for others.
	path []string
}

func findHost() (host, error) {
	var h host
	var missing []string
	if os.Geteuid() != 0 {
		missing = append(missing, "root: run it with sudo")
	} else if !hasCapabilities() {
		missing = append(missing, "CAP_SYS_ADMIN and CAP_NET_ADMIN: in a container, run it privileged")
	}
	h.path = append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
	h.path = slices.DeleteFunc(h.path, func(dir string) bool { return !filepath.IsAbs(dir) })
	for i, dir := range h.path {
		h.path[i] = resolved(dir)
	}

	if dir := folderWith(h.path, "containerd", "ctr", shim); dir != "" {
		h.containerd, h.ctr = filepath.Join(dir, "containerd"), filepath.Join(dir, "ctr")
	} else {
		missing = append(missing, "containerd, with ctr and its shim: apt-get install containerd")
	}
	if dir := folderWith(h.path, "runc"); dir != "" {
		h.runc = filepath.Join(dir, "runc")
	} else {
		missing = append(missing, "runc: apt-get install runc")
	}
	cniPath := append(filepath.SplitList(os.Getenv("CNI_PATH")), "/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin")
	if h.cniPlugins = folderWith(cniPath, "ptp", "host-local", "loopback"); h.cniPlugins == "" {
		missing = append(missing, "the CNI plugins: apt-get install containernetworking-plugins, or set CNI_PATH")
	}
	var err error
	if h.busybox, err = images.FindBusyBox(); err != nil {
		missing = append(missing, "a static BusyBox: apt-get install busybox-static")
	}
	if err := checkControllers(ownUnified()); err != nil && !underSystemd() { // New asks systemd for them.
		missing = append(missing, "cgroup controllers: "+err.Error())
	}
	if len(missing) > 0 {
		return h, fmt.Errorf("the local provider needs\n  %s\nor start Docker or Podman and use --provider kind", strings.Join(missing, "\n  "))
	}
	return h, nil
}

// folders lists what a node needs of the machine to run containers: where each program
// is found, where it really is, and the libraries of an installation such as conda's.
func (h host) folders() []string {
	var folders []string
	for _, program := range []string{h.containerd, h.ctr, filepath.Join(filepath.Dir(h.containerd), shim), h.runc, filepath.Join(h.cniPlugins, "ptp")} {
		home := filepath.Dir(resolved(program))
		folders = append(folders, filepath.Dir(program), home)
		if lib, err := filepath.EvalSymlinks(filepath.Join(home, "..", "lib")); err == nil {
			folders = append(folders, lib)
		}
	}
	slices.Sort(folders) // Parents first.
	return slices.Compact(folders)
}

// folderWith returns the first folder that holds all the programs, or "".
func folderWith(folders []string, programs ...string) string {
	for _, dir := range folders {
		lacks := func(program string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err != nil
		}
		if filepath.IsAbs(dir) && !slices.ContainsFunc(programs, lacks) {
			return resolved(dir)
		}
	}
	return ""
}

func hasCapabilities() bool {
	const needed = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_NET_ADMIN
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&needed == needed
}
