package images

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// builder compiles Go programs of one file, each only once.
type builder struct {
	mu    sync.Mutex
	built map[[2]string][]byte
}

// build returns a static Linux program for an architecture.
func (b *builder) build(ctx context.Context, source, architecture string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := [2]string{source, architecture}
	if program := b.built[key]; program != nil {
		return program, nil
	}
	dir, err := os.MkdirTemp("", "gatematrix-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o600); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, "go", "build", "-buildmode=exe", "-ldflags=-s", "-o", "program", "main.go")
	command.Dir = dir
	command.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+architecture, "CGO_ENABLED=0", "GOFLAGS=", "GOWORK=off")
	if said, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build, which can use only the standard library here: %w: %s", err, said)
	}
	program, err := os.ReadFile(filepath.Join(dir, "program"))
	if b.built == nil {
		b.built = map[[2]string][]byte{}
	}
	b.built[key] = program
	return program, err
}
