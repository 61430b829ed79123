package main

import (
	"io"
	"os"
	"sync"
)

// guarded is a stream on which no text can form a command to GitHub's runner,
// which obeys "::" at the start of a line, indented or not, and "##[" anywhere.
// Scenarios, manifests and logs are quoted in many messages, so the guard is on
// the stream and not in each of them.
//
// It respells the last byte of a marker, so it never holds output back, and a
// marker that is split over two writes is still caught. The bracket becomes
// \u005b, which leaves the meaning of JSON unchanged.
type guarded struct {
	raw io.Writer

	mu sync.Mutex
	// inLine says that the line has something visible on it.
	inLine bool
	// colon says that all that is visible on the line is one colon.
	colon bool
	// hashes counts the "#" that the output ends in.
	hashes int
}

func guard(w io.Writer) io.Writer { return &guarded{raw: w} }

// unguarded returns the stream below any guard, for the annotations that are meant as commands.
func unguarded(w io.Writer) io.Writer {
	if g, ok := w.(*guarded); ok {
		return g.raw
	}
	return w
}

func (g *guarded) Write(data []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	out := make([]byte, 0, len(data))
	for _, b := range data {
		switch {
		case b == ':' && g.colon:
			out = append(out, `\:`...)
		case b == '[' && g.hashes >= 2:
			out = append(out, `\u005b`...)
		default:
			out = append(out, b)
		}
		g.see(b)
	}
	if _, err := g.raw.Write(out); err != nil {
		return 0, err
	}
	return len(data), nil
}

// see takes any byte outside printable ASCII for a blank, since the runner trims Unicode's spaces too.
func (g *guarded) see(b byte) {
	if g.hashes++; b != '#' {
		g.hashes = 0
	}
	switch {
	case b == '\n' || b == '\r':
		g.inLine, g.colon = false, false
	case b > ' ' && b <= '~':
		g.inLine, g.colon = true, b == ':' && !g.inLine
	case b == ' ':
		g.colon = false
	}
}

// Fd lets those who draw on a terminal recognise one. It is invalid for a stream that is no file.
func (g *guarded) Fd() uintptr {
	if file, ok := g.raw.(*os.File); ok {
		return file.Fd()
	}
	return ^uintptr(0)
}
