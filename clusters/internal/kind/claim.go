package kind

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/gatematrix/gatematrix/clusters/internal/cachedir"
)

// claim is a cluster's name and folder. Its lock shows that the run is alive:
// the kernel releases it however the process ends.
type claim struct {
	name, dir string
	lock      *flock.Flock
}

// claimFolder is the folder of this user's claims, locked against other runs.
type claimFolder struct {
	dir string
	// prefix begins the names of this user's clusters. Others that share the
	// engine have other prefixes, since their locks cannot be seen from here.
	prefix string
	lock   *flock.Flock
}

func openClaimFolder(ctx context.Context) (*claimFolder, error) {
	cache, err := cachedir.Default()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(cache, "kind", "clusters")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l := &claimFolder{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if _, err := l.lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	ownerFile := filepath.Join(dir, "owner")
	owner, err := os.ReadFile(ownerFile)
	if errors.Is(err, fs.ErrNotExist) {
		owner = []byte(randomWord())
		err = renameio.WriteFile(ownerFile, owner, 0o600)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	l.prefix = "gatematrix-" + string(owner) + "-"
	return l, nil
}

func (l *claimFolder) close() { _ = l.lock.Close() }

// claim returns nil if a live run has the name.
func (l *claimFolder) claim(name string) (*claim, error) {
	dir := filepath.Join(l.dir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if free, err := lock.TryLock(); !free {
		return nil, err
	}
	return &claim{name: name, dir: dir, lock: lock}, nil
}

func newClaim(ctx context.Context) (*claim, error) {
	l, err := openClaimFolder(ctx)
	if err != nil {
		return nil, err
	}
	defer l.close()
	for {
		if c, err := l.claim(l.prefix + randomWord()); c != nil || err != nil {
			return c, err
		}
	}
}

func randomWord() string { return strings.ToLower(rand.Text()[:8]) }

func (c *claim) kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

func (c *claim) images() string { return filepath.Join(c.dir, "images.tar") }

// removeNodes names a kubeconfig because kind would otherwise edit the user's.
func (c *claim) removeNodes(e engine) error {
	if err := e.library().Delete(c.name, filepath.Join(c.dir, "unused")); err != nil {
		return fmt.Errorf("removing the kind cluster %s (\"gatematrix clean\" tries again): %w", c.name, withCommandOutput(err))
	}
	return nil
}

func (c *claim) release() error { return errors.Join(os.RemoveAll(c.dir), c.lock.Close()) }

// Clean removes the clusters that this user's killed runs have left, and returns
// their names. It does nothing if no container engine answers.
func Clean(ctx context.Context) ([]string, error) {
	e, err := detect(ctx)
	if err != nil {
		return nil, ctx.Err()
	}
	abandoned, err := claimAbandoned(ctx, e)
	var removed []string
	for _, c := range abandoned {
		nodes, failure := e.library().ListNodes(c.name)
		if len(nodes) > 0 && ctx.Err() == nil {
			if failure = c.removeNodes(e); failure == nil {
				removed = append(removed, c.name)
			}
		}
		err = errors.Join(err, failure, c.release())
	}
	return removed, errors.Join(err, ctx.Err())
}

// claimAbandoned takes over each name of ours, in the engine or the claim folder, that no run holds.
func claimAbandoned(ctx context.Context, e engine) ([]*claim, error) {
	names, err := e.library().List()
	if err != nil {
		return nil, withCommandOutput(err)
	}
	l, err := openClaimFolder(ctx)
	if err != nil {
		return nil, err
	}
	defer l.close()
	folders, err := os.ReadDir(l.dir)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		names = append(names, folder.Name())
	}
	slices.Sort(names)

	var abandoned []*claim
	for _, name := range slices.Compact(names) {
		if !strings.HasPrefix(name, l.prefix) || filepath.Base(name) != name {
			continue
		}
		c, err := l.claim(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // Its run has just removed it.
		}
		if err != nil {
			return abandoned, err
		}
		if c != nil {
			abandoned = append(abandoned, c)
		}
	}
	return abandoned, nil
}
