// Package cachedir finds the folder for fetched releases and images, and for the claims on kind clusters.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Default returns $GATEMATRIX_CACHE, or else "gatematrix" in the user's cache folder.
func Default() (string, error) {
	if dir := os.Getenv("GATEMATRIX_CACHE"); dir != "" {
		return dir, nil
	}
	user, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder (set GATEMATRIX_CACHE): %w", err)
	}
	return filepath.Join(user, "gatematrix"), nil
}
