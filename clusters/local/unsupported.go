//go:build !linux

package local

import (
	"fmt"
	"runtime"

	"github.com/gatematrix/gatematrix/clusters"
)

type host struct{}

func findHost() (host, error) {
	return host{}, fmt.Errorf("the local provider needs Linux, not %s: start Docker or Podman and use --provider kind", runtime.GOOS)
}

// Off Linux no local cluster ever starts, so there is no role and nothing to remove.

func takeRole()                                            {}
func clean() ([]string, error)                             { return nil, nil }
func newProvider(Options, host) (clusters.Provider, error) { return nil, nil }
