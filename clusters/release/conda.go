package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

func condaClient() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// fromConda installs a release below work, and returns a folder with only the programs and kubectl.
func fromConda(ctx context.Context, client, version, work string, programs []string) (string, error) {
	prefix, dir := filepath.Join(work, "env"), filepath.Join(work, "conda")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	err := condaCreate(ctx, client, prefix, "kubernetes-server=="+version, "kubernetes-client=="+version)
	if err != nil && ctx.Err() == nil {
		// kubectl is a convenience: do without it rather than without the release.
		err = condaCreate(ctx, client, prefix, "kubernetes-server=="+version)
	}
	if err != nil {
		return "", err
	}
	for _, name := range slices.Concat(programs, []string{"kubectl"}) {
		if err := copyProgram(filepath.Join(prefix, "bin", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	for _, name := range programs {
		got, err := reportedVersion(ctx, filepath.Join(dir, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("its package lacks %s", name)
		case err != nil:
			return "", fmt.Errorf("%w (`%s clean --all` empties its own cache)", err, filepath.Base(client))
		case got != version && !strings.HasPrefix(got, version+"-") && !strings.HasPrefix(got, version+"+"):
			return "", fmt.Errorf("its %s reports the version %s", name, got)
		}
	}
	return dir, nil
}

// copyProgram makes no link, since conda links to its own cache: damage to one must not reach the other.
func copyProgram(source, target string) error {
	program, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, program, 0o755)
}

func condaCreate(ctx context.Context, client, prefix string, packages ...string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)
	cmd := exec.CommandContext(ctx, client, args...)
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return withOutput(err, out)
	}
	return nil
}
