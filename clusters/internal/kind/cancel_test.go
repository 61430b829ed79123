//go:build kind

package kind

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
)

func TestCancelledCreateLeavesNothing(t *testing.T) {
	p, version := prepare(t)
	// Each says whether the moment has come, given something that the cluster has made.
	moments := map[string]func(ctx context.Context, made string) bool{
		"before any node": func(context.Context, string) bool { return true },
		"as nodes start":  func(_ context.Context, made string) bool { return strings.HasSuffix(made, "-worker") },
		"during kubeadm": func(ctx context.Context, made string) bool {
			return strings.HasSuffix(made, "-control-plane") && p.engine.command(ctx, "exec", made, "pgrep", "kubeadm").Run() == nil
		},
	}
	for name, reached := range moments {
		t.Run(name, func(t *testing.T) {
			volumes, err := p.engine.output(t.Context(), "volume", "ls", "--quiet")
			require.NoError(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			done := make(chan error, 1)
			go func() {
				cluster, err := p.Create(ctx, clusters.Spec{Release: version})
				if err == nil {
					err = cluster.Close()
				}
				done <- err
			}()
			for !slices.ContainsFunc(leftovers(t, p.engine), func(made string) bool { return reached(ctx, made) }) {
				select {
				case err := <-done:
					t.Fatalf("Create has ended first: %v", err)
				case <-time.After(100 * time.Millisecond):
				}
			}

			cancel()
			cancelled := time.Now()
			assert.ErrorIs(t, <-done, context.Canceled)
			t.Logf("gone after %s", time.Since(cancelled))
			assert.Empty(t, leftovers(t, p.engine))
			after, err := p.engine.output(t.Context(), "volume", "ls", "--quiet")
			require.NoError(t, err)
			assert.Subset(t, strings.Fields(string(volumes)), strings.Fields(string(after)))
		})
	}
}
