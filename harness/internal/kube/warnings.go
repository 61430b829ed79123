package kube

import (
	"context"
	"slices"
	"sync"
)

// Warnings collects those that the API server sends with its answers.
type Warnings struct {
	mu    sync.Mutex
	texts []string
}

type warningsKey struct{}

// Collect returns a context whose requests add their warnings to w.
func (w *Warnings) Collect(ctx context.Context) context.Context {
	return context.WithValue(ctx, warningsKey{}, w)
}

// Texts returns each warning once.
func (w *Warnings) Texts() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.texts)
}

// warningHandler drops the warnings of requests whose context collects none.
type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if w, ok := ctx.Value(warningsKey{}).(*Warnings); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !slices.Contains(w.texts, text) {
			w.texts = append(w.texts, text)
		}
	}
}
