package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/renameio/v2"

	"github.com/gatematrix/gatematrix/clusters/internal/cachedir"
)

// puller keeps pulled images in the cache, one file for each reference and architecture.
type puller struct {
	mu sync.Mutex
	// current holds the files that it has already compared with their registry.
	current map[string]bool
}

// pull takes the cached image if the registry has the same, or cannot be asked.
func (p *puller) pull(ctx context.Context, text, architecture string) (v1.Image, error) {
	reference, err := name.ParseReference(text)
	if err != nil {
		// Not the text itself: it may be a URL with a password.
		return nil, errors.New("its reference is not of the form REGISTRY/NAME:TAG")
	}
	cache, err := cachedir.Default()
	if err != nil {
		return nil, err
	}
	path := CacheFile(cache, reference, architecture)

	p.mu.Lock()
	defer p.mu.Unlock()
	cached, absent := tarball.ImageFromPath(path, nil)
	if absent == nil && p.current[path] {
		return cached, nil
	}
	published, err := remote.Image(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture}))
	if err == nil && (absent != nil || !sameImage(cached, published)) {
		if err := store(path, reference, published); err != nil {
			return nil, fmt.Errorf("pull %s: %w", reference, err)
		}
	} else if err != nil && (absent != nil || ctx.Err() != nil) {
		return nil, fmt.Errorf("pull %s: %w", reference, err)
	}
	if p.current == nil {
		p.current = map[string]bool{}
	}
	p.current[path] = true
	return tarball.ImageFromPath(path, nil)
}

// CacheFile is where a pulled image is kept.
func CacheFile(cache string, reference name.Reference, architecture string) string {
	return filepath.Join(cache, "images", fmt.Sprintf("%x-%s.tar", sha256.Sum256([]byte(reference.Name())), architecture))
}

func sameImage(a, b v1.Image) bool {
	idA, errA := a.ConfigName()
	idB, errB := b.ConfigName()
	return errA == nil && errB == nil && idA == idB
}

func store(path string, reference name.Reference, image v1.Image) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := tarball.Write(reference, image, file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
