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
		return dir, f.refill(ctx, version, dir)
	}
	f.say("The cached Kubernetes %s is damaged: %v", version, damage)
	if err := f.refill(ctx, version, dir); err != nil {
		return "", fmt.Errorf("%s is damaged (%w), so delete it; fetching it again failed: %w", dir, damage, err)
	}
	return dir, nil
}

// refill fetches a release into dir, unless another run does so first.
func (f Finder) refill(ctx context.Context, version, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return fmt.Errorf("make the cache (GATEMATRIX_CACHE moves it): %w", err)
	}
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		f.say("Waiting for another run that is fetching Kubernetes %s", version)
		_, err = lock.TryLockContext(ctx, lockInterval)
	}
	if err != nil {
		return fmt.Errorf("lock the cache: %w", err)
	}
	if verify(ctx, dir) == nil {
		return nil
	}
	return f.fill(ctx, version, dir)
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

// fill fetches a release into dir. The caller holds its lock, so whatever is in
// the work folder was left by a run that was killed.
func (f Finder) fill(ctx context.Context, version, dir string) error {
	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	fetched, err := f.fetch(ctx, version, work)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(fetched, dir)
}

// fetch tries each source in turn, and returns the folder below work that holds the release.
func (f Finder) fetch(ctx context.Context, version, work string) (string, error) {
	if client := condaClient(); client != "" {
		f.say("Fetching Kubernetes %s from conda-forge with %s", version, filepath.Base(client))
		dir, err := fromConda(ctx, client, version, work)
		if err == nil || ctx.Err() != nil {
			return dir, ctx.Err()
		}
		f.say("conda-forge cannot supply Kubernetes %s: %v", version, err)
	}
	dir := filepath.Join(work, "download")
	if err := f.download(ctx, version, dir); err != nil {
		return "", fmt.Errorf("%w (GATEMATRIX_MIRROR names another source, and --bin-dir takes your own binaries)", err)
	}
	return dir, seal(ctx, dir)
}
