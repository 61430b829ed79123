package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

const cgroupRoot = "/sys/fs/cgroup"

// hierarchy is one mounted tree of cgroups.
type hierarchy struct {
	Mountpoint string
	// Controllers is as in /proc/self/cgroup, such as "cpu,cpuacct". It is empty for v2.
	Controllers string
	// Own is the folder of this process's cgroup.
	Own string
}

// unified reports whether this is the only hierarchy of a cgroup v2 host.
func (h hierarchy) unified() bool { return h.Controllers == "" && h.Mountpoint == cgroupRoot }

func ownHierarchies() ([]hierarchy, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(cgroupRoot))
	if err != nil {
		return nil, err
	}
	found := matchHierarchies(string(membership), mounts)
	if len(found) == 0 {
		return nil, fmt.Errorf("this process's cgroup is not below %s", cgroupRoot)
	}
	return found, nil
}

func matchHierarchies(membership string, mounts []*mountinfo.Info) []hierarchy {
	var found []hierarchy
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers, path := fields[1], fields[2]
		first, _, _ := strings.Cut(controllers, ",")
		for _, m := range mounts {
			v1 := m.FSType == "cgroup" && slices.Contains(strings.Split(m.VFSOptions, ","), first)
			v2 := m.FSType == "cgroup2" && controllers == ""
			if below, err := filepath.Rel(m.Root, path); (v1 || v2) && err == nil && filepath.IsLocal(below) {
				own := strings.TrimSuffix(filepath.Join(m.Mountpoint, below), "/"+processesCgroup)
				found = append(found, hierarchy{Mountpoint: m.Mountpoint, Controllers: controllers, Own: own})
				break
			}
		}
	}
	return found
}

// makeCgroup makes a cgroup that can take processes and all its parent's controllers.
func (h hierarchy) makeCgroup(dir string) error {
	parent := filepath.Dir(dir)
	if h.unified() {
		return makeUnifiedCgroup(dir)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if !slices.Contains(strings.Split(h.Controllers, ","), "cpuset") {
		return nil
	}
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		if err := writeCgroup(dir, file, strings.Join(readCgroup(parent, file), "")); err != nil {
			return err
		}
	}
	return nil
}

// mountCgroups mounts, on a node, the hierarchies from its cgroup namespace's root.
func mountCgroups(hierarchies []hierarchy) error {
	if slices.ContainsFunc(hierarchies, hierarchy.unified) {
		if err := mount("cgroup2", cgroupRoot, "cgroup2", 0, ""); err != nil {
			return err
		}
		return delegate(cgroupRoot)
	}
	if err := mount("tmpfs", cgroupRoot, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, h := range hierarchies {
		kind, options := "cgroup", h.Controllers
		if options == "" {
			kind = "cgroup2"
		} else if strings.HasPrefix(options, "name=") {
			options = "none," + options
		}
		if err := os.MkdirAll(h.Mountpoint, 0o755); err != nil {
			return err
		}
		if err := mount(kind, h.Mountpoint, kind, 0, options); err != nil {
			return err
		}
		if !strings.Contains(h.Controllers, ",") {
			continue
		}
		for name := range strings.SplitSeq(h.Controllers, ",") {
			if err := os.Symlink(h.Mountpoint, filepath.Join(cgroupRoot, name)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// cgroupTree lists a cgroup and those below it, parents first.
func cgroupTree(dir string) []string {
	var tree []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			tree = append(tree, path)
		}
		return nil // What cannot be read is gone, or fails its removal.
	})
	return tree
}

// removeCgroup removes a tree whose processes have been killed, as they end.
func removeCgroup(dir string) error {
	var err error
	gone := func(context.Context) (bool, error) {
		err = nil
		for _, group := range slices.Backward(cgroupTree(dir)) {
			if err = unix.Rmdir(group); errors.Is(err, unix.EBUSY) {
				// runc freezes a container to update it, and on v1 the frozen cannot die.
				_ = writeCgroup(group, "freezer.state", "THAWED")
			}
		}
		return err == nil || errors.Is(err, unix.ENOENT), nil
	}
	if wait.PollUntilContextTimeout(context.Background(), 20*time.Millisecond, 10*time.Second, true, gone) != nil {
		return fmt.Errorf("remove the cgroup %s: %w", dir, err)
	}
	return undelegate(filepath.Dir(dir))
}

// readCgroup returns the words of a file, or none if the cgroup lacks it.
func readCgroup(dir, file string) []string {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	return strings.Fields(string(data))
}

func writeCgroup(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}
