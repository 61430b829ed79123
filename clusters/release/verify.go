package release

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// sumsFile holds a checksum of each server in a cached folder. They guard against
// damage, not forgery, so CRC-32 serves: it costs little enough for every run.
const sumsFile = "checksums.json"

// verify fails if a cached folder is incomplete or one of its servers has changed.
func verify(ctx context.Context, dir string) error {
	if lacking := missing(dir); len(lacking) > 0 {
		return fmt.Errorf("it lacks %s", strings.Join(lacking, ", "))
	}
	var want map[string]uint32
	if stored, err := os.ReadFile(filepath.Join(dir, sumsFile)); err != nil || json.Unmarshal(stored, &want) != nil {
		return saveChecksums(ctx, dir)
	}
	for _, name := range servers {
		sum, err := checksumOf(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		if sum != want[name] {
			return fmt.Errorf("its %s has changed since it was fetched", name)
		}
	}
	return nil
}

// saveChecksums stores the checksums of a folder that has none, if each of its servers runs.
func saveChecksums(ctx context.Context, dir string) error {
	sums := map[string]uint32{}
	for _, name := range servers {
		path := filepath.Join(dir, name)
		_, err := reportedVersion(ctx, path)
		if err == nil {
			sums[name], err = checksumOf(path)
		}
		if err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(sums)
	if err != nil {
		return err
	}
	_ = renameio.WriteFile(filepath.Join(dir, sumsFile), encoded, 0o644) // A read-only cache is tried again next time.
	return nil
}

func checksumOf(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	_, err = io.Copy(hash, file)
	return hash.Sum32(), err
}
