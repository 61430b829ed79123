package kind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A system service has no home folder.
func TestClaimsLiveInTheCache(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")

	t.Setenv("GATEMATRIX_CACHE", "")
	if _, err := newClaim(t.Context()); err == nil || !strings.Contains(err.Error(), "set GATEMATRIX_CACHE") {
		t.Errorf("with no cache folder: %v, want an error that says what to set", err)
	}

	t.Chdir(t.TempDir())
	t.Setenv("GATEMATRIX_CACHE", "cache")
	c, err := newClaim(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join("cache", "kind", "clusters", c.name)); err != nil {
		t.Errorf("the claim is not in the cache: %v", err)
	}
	if err := c.release(); err != nil {
		t.Error(err)
	}
}
