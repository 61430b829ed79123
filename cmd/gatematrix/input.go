package main

import (
	"context"
	"fmt"
	"io"
	"os"
)

// maxInput is far above any kep.yaml or set of manifests, and stops a stream without end.
const maxInput = 16 << 20

// read returns the name for messages and the content of a file, or for "-" of
// standard input. A pipe or terminal that sends nothing does not hold up Ctrl-C.
func (a *app) read(ctx context.Context, path string) (name string, data []byte, err error) {
	name = path
	if path == "-" {
		name = "stdin"
	}
	type result struct {
		data []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		data, err := a.readLimited(path)
		done <- result{data, err}
	}()
	select {
	case <-ctx.Done():
		return "", nil, ctx.Err()
	case r := <-done:
		if len(r.data) > maxInput {
			return "", nil, fmt.Errorf("%s is larger than %d MiB", name, maxInput>>20)
		}
		return name, r.data, r.err
	}
}

func (a *app) readLimited(path string) ([]byte, error) {
	source := a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	return io.ReadAll(io.LimitReader(source, maxInput+1))
}
