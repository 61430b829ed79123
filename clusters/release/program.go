package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"
)

// Program returns the path of any program of a release. It fetches one that Find
// leaves out, such as kube-proxy, only when asked for it.
func (f Finder) Program(ctx context.Context, version, name string) (string, error) {
	dir, exact, err := f.Find(ctx, version)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	if slices.Contains(servers, name) {
		return path, nil
	}
	_, broken := reportedVersion(ctx, path)
	if own, _ := filepath.Abs(f.BinDir); broken != nil && f.BinDir != "" && dir == own {
		return "", fmt.Errorf("%s needs a %s that runs: %w", f.BinDir, name, broken)
	}
	if broken != nil {
		if err := f.addProgram(ctx, exact, path); err != nil {
			return "", fmt.Errorf("get %s %s: %w", name, exact, err)
		}
	}
	return path, nil
}

// addProgram fetches one more program into a release's folder in the cache.
func (f Finder) addProgram(ctx context.Context, version, path string) error {
	dir := filepath.Dir(path)
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return fmt.Errorf("lock the cache: %w", err)
	}
	if _, err := reportedVersion(ctx, path); err == nil {
		return nil // Another run has fetched it.
	}
	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.MkdirAll(work, 0o755); err != nil {
		return err
	}
	fetched := filepath.Join(work, filepath.Base(path))
	if err := f.fetchProgram(ctx, version, fetched); err != nil {
		return err
	}
	if _, err := reportedVersion(ctx, fetched); err != nil {
		return err
	}
	return os.Rename(fetched, path)
}

func (f Finder) fetchProgram(ctx context.Context, version, target string) error {
	work, name := filepath.Split(target)
	f.say("Fetching %s %s", name, version)
	if client := condaClient(); client != "" {
		prefix := filepath.Join(work, "env")
		err := condaCreate(ctx, client, prefix, "kubernetes-server=="+version)
		if err == nil {
			err = copyProgram(filepath.Join(prefix, "bin", name), target)
		}
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		f.say("conda-forge cannot supply it: %v", err)
	}
	mirror, err := f.mirror()
	if err != nil {
		return err
	}
	source := mirror.JoinPath("v"+version, "bin", "linux", runtime.GOARCH, name)
	if err := f.downloadFile(ctx, source, target); err != nil {
		return fmt.Errorf("download %s: %w", source.Redacted(), err)
	}
	return nil
}
