package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/gatematrix/gatematrix/clusters/internal/cachedir"
)

// lockInterval is how often a run tries for a release that another is fetching.
const lockInterval = 100 * time.Millisecond

// cached returns a release's folder in the cache, fetching it first if need be.
// The folder appears by one rename, so a reader needs no lock.
func (f Finder) cached(ctx context.Context, version string) (string, error) {
	root, err := f.cacheRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, version)
	damage := verify(ctx, dir)
	if damage == nil || ctx.Err() != nil {
		return dir, ctx.Err()
	}
	if _, err := os.Stat(dir); err != nil {
		return dir, f.addRelease(ctx, version, dir)
	}
	f.progressf("The cached Kubernetes %s is damaged: %v", version, damage)
	if err := f.addRelease(ctx, version, dir); err != nil {
		return "", fmt.Errorf("%s is damaged (%w), so delete it; fetching it again failed: %w", dir, damage, err)
	}
	return dir, nil
}

// addRelease fetches a release into dir, unless another run does so first.
func (f Finder) addRelease(ctx context.Context, version, dir string) error {
	return f.withLock(ctx, version, dir, func(work string) error {
		if verify(ctx, dir) == nil {
			return nil
		}
		fetched, err := f.fetch(ctx, "Kubernetes", version, work, servers)
		if err != nil {
			return err
		}
		if err := saveChecksums(ctx, fetched); err != nil {
			return err
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		return os.Rename(fetched, dir)
	})
}

// addProgram fetches one more program into a release's folder, unless another run does so first.
func (f Finder) addProgram(ctx context.Context, version, dir, name string) error {
	return f.withLock(ctx, version, dir, func(work string) error {
		if _, err := reportedVersion(ctx, filepath.Join(dir, name)); err == nil {
			return nil
		}
		fetched, err := f.fetch(ctx, name, version, work, []string{name})
		if err != nil {
			return err
		}
		if _, err := reportedVersion(ctx, filepath.Join(fetched, name)); err != nil {
			return err
		}
		return os.Rename(filepath.Join(fetched, name), filepath.Join(dir, name))
	})
}

// withLock calls change while no other run changes a release's folder. work is
// the path for a temporary folder beside it.
func (f Finder) withLock(ctx context.Context, version, dir string, change func(work string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return fmt.Errorf("make the cache (GATEMATRIX_CACHE moves it): %w", err)
	}
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		f.progressf("Waiting for another run that is fetching Kubernetes %s", version)
		_, err = lock.TryLockContext(ctx, lockInterval)
	}
	if err != nil {
		return fmt.Errorf("lock the cache: %w", err)
	}
	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil { // A run that was killed may have left it.
		return err
	}
	defer os.RemoveAll(work)
	return change(work)
}

func (f Finder) cacheRoot() (string, error) {
	base := f.CacheDir
	if base == "" {
		var err error
		if base, err = cachedir.Default(); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(base, "kubernetes", "linux-"+runtime.GOARCH))
}

// fetch tries each source in turn, and returns a folder below work that holds the
// programs. title names them in messages.
func (f Finder) fetch(ctx context.Context, title, version, work string, programs []string) (string, error) {
	if client := condaClient(); client != "" {
		f.progressf("Fetching %s %s from conda-forge with %s", title, version, filepath.Base(client))
		dir, err := fromConda(ctx, client, version, work, programs)
		if err == nil || ctx.Err() != nil {
			return dir, ctx.Err()
		}
		f.progressf("conda-forge cannot supply %s %s: %v", title, version, err)
	}
	dir := filepath.Join(work, "download")
	if err := f.download(ctx, title, version, dir, programs); err != nil {
		return "", fmt.Errorf("%w (GATEMATRIX_MIRROR names another source, and --bin-dir takes your own binaries)", err)
	}
	return dir, nil
}
