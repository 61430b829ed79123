package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	folderPrefix = "gatematrix-local-"
	// cgroupList names the cluster's cgroups, for whoever removes the folder.
	cgroupList = "cgroups"
)

// folder holds all that a cluster keeps on the host. It is locked while its run lives.
type folder struct {
	path string
	lock *os.File
}

func newFolder() (*folder, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(temp, folderPrefix)
	if err != nil {
		return nil, err
	}
	lock, err := lockFolder(path, unix.LOCK_EX)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &folder{path: path, lock: lock}, nil
}

func lockFolder(path string, how int) (*os.File, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), how); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), dir.Close())
	}
	return dir, nil
}

func (f *folder) file(name string) string { return filepath.Join(f.path, name) }

func (f *folder) write(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.file(name)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.file(name), data, 0o600)
}

// cgroup is the cluster's in one hierarchy. It has the folder's name.
func (f *folder) cgroup(h hierarchy) string { return filepath.Join(h.Own, filepath.Base(f.path)) }

func (f *folder) makeCgroups(hierarchies []hierarchy) error {
	var list strings.Builder
	for _, h := range hierarchies {
		list.WriteString(f.cgroup(h) + "\n")
	}
	if err := f.write(cgroupList, []byte(list.String())); err != nil {
		return err
	}
	for _, h := range hierarchies {
		if err := h.makeCgroup(f.cgroup(h)); err != nil {
			return fmt.Errorf("make a cgroup: %w", err)
		}
	}
	return nil
}

// checkSpace fails when the components' logs are about to lose lines.
func (f *folder) checkSpace() error {
	var disk unix.Statfs_t
	if err := unix.Statfs(f.path, &disk); err != nil {
		return fmt.Errorf("inspect %s: %w", f.path, err)
	}
	if disk.Blocks > 0 && disk.Bavail == 0 {
		return fmt.Errorf("the disk of %s is full: free some space, or set TMPDIR", f.path)
	}
	return nil
}

// remove keeps the folder if a cgroup stays, so that a later Clean finds that.
func (f *folder) remove() error {
	defer func() { _ = f.lock.Close() }()
	list, err := os.ReadFile(f.file(cgroupList))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var group errgroup.Group // All at once: the others stay busy until the freezer's is thawed.
	for dir := range strings.SplitSeq(string(list), "\n") {
		if strings.HasPrefix(filepath.Clean(dir), cgroupRoot+"/") && filepath.Base(dir) == filepath.Base(f.path) {
			group.Go(func() error { return removeCgroup(dir) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return os.RemoveAll(f.path)
}

func clean() ([]string, error) {
	entries, err := os.ReadDir(os.TempDir())
	if err != nil {
		return nil, err
	}
	var removed []string
	var failures []error
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		f := abandoned(filepath.Join(os.TempDir(), entry.Name()))
		if f == nil {
			continue
		}
		if err := f.remove(); err != nil {
			failures = append(failures, err)
		} else {
			removed = append(removed, f.path)
		}
	}
	return removed, errors.Join(failures...)
}

// abandoned locks and returns a folder of this user's whose run is dead, or nil.
func abandoned(path string) *folder {
	lock, err := lockFolder(path, unix.LOCK_EX|unix.LOCK_NB)
	if err != nil {
		return nil
	}
	if info, err := lock.Stat(); err == nil {
		stat, ok := info.Sys().(*syscall.Stat_t)
		_, err := os.Stat(filepath.Join(path, cgroupList))
		// Without the list, its run may be just about to lock it.
		if ok && int(stat.Uid) == os.Geteuid() && (err == nil || time.Since(info.ModTime()) > time.Minute) {
			return &folder{path: path, lock: lock}
		}
	}
	_ = lock.Close()
	return nil
}
