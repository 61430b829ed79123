package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// processesCgroup is the child into which a v2 cgroup's processes move, because a cgroup
// that holds processes cannot pass controllers on to its children.
const processesCgroup = "gatematrix-processes"

func makeUnifiedCgroup(dir string) error {
	parent := filepath.Dir(dir)
	if err := checkControllers(parent); err != nil {
		return err
	}
	lock, err := lockFolder(parent, unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := delegate(parent); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o755)
}

// delegate passes all of a cgroup's controllers on to its children.
func delegate(dir string) error {
	// Only the machine's root cgroup, which has no type, may keep its processes.
	if len(readCgroup(dir, "cgroup.type")) > 0 && len(readCgroup(dir, "cgroup.procs")) > 0 {
		if err := os.Mkdir(filepath.Join(dir, processesCgroup), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := moveProcesses(dir, filepath.Join(dir, processesCgroup)); err != nil {
			return err
		}
	}
	for _, controller := range readCgroup(dir, "cgroup.controllers") {
		if err := writeCgroup(dir, "cgroup.subtree_control", "+"+controller); err != nil {
			return fmt.Errorf("pass on the %s controller: %w", controller, err)
		}
	}
	return nil
}

// undelegate undoes delegate once processesCgroup is a cgroup's only child.
func undelegate(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, processesCgroup)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lock, err := lockFolder(dir, unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if !slices.Equal(cgroupTree(dir), []string{dir, filepath.Join(dir, processesCgroup)}) {
		return nil
	}
	for _, controller := range readCgroup(dir, "cgroup.subtree_control") {
		if err := writeCgroup(dir, "cgroup.subtree_control", "-"+controller); err != nil {
			return err
		}
	}
	if err := moveProcesses(filepath.Join(dir, processesCgroup), dir); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dir, processesCgroup))
}

// moveProcesses takes several rounds, since the processes may be forking.
func moveProcesses(from, to string) error {
	for range 100 {
		pids := readCgroup(from, "cgroup.procs")
		if len(pids) == 0 {
			return nil
		}
		for _, pid := range pids {
			if err := writeCgroup(to, "cgroup.procs", pid); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return fmt.Errorf("cannot empty the cgroup %s: run under \"systemd-run --scope -p Delegate=yes\"", from)
}
