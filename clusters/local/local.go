// Package local runs a release's own binaries, embedded etcd and the host's
// containerd in namespaces of their own. It needs Linux and root, but no
// container engine and no image registry.
package local

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/gatematrix/gatematrix/clusters"
)

// Options configures the provider.
type Options struct {
	// Binaries returns the folder that holds a release's binaries, and its exact
	// version without the "v". An empty release means the user's own build. Required.
	Binaries func(ctx context.Context, release string) (dir, version string, err error)
	// Program returns the path of a program that few clusters need, such as
	// kube-proxy. Default: the file of that name in the release's folder.
	Program func(ctx context.Context, release, name string) (path string, err error)
}

var mainCalled atomic.Bool

// Main must be the first call in main or TestMain. The provider runs the program
// again as each node's init process and as etcd; in those, Main never returns.
func Main() {
	takeRole()
	mainCalled.Store(true)
}

// Check says what this machine lacks to run the provider, and how to get it.
func Check() error {
	_, err := findHost()
	return err
}

// Clean removes the folders and cgroups of runs that were killed, and returns the
// folders' paths. It leaves alone those of a run that is alive.
func Clean() ([]string, error) { return clean() }

// New returns the provider, after a Check and a Clean. On cgroup v2 it may move
// this process into a systemd scope of its own, to get the controllers that nodes need.
func New(o Options) (clusters.Provider, error) {
	if !mainCalled.Load() {
		return nil, errors.New("call local.Main first in main or TestMain: the local provider runs this program again")
	}
	if o.Binaries == nil {
		return nil, errors.New("the local provider needs Options.Binaries")
	}
	h, err := findHost()
	if err != nil {
		return nil, err
	}
	_, _ = clean() // What a dead run left does not stand in this one's way.
	return newProvider(o, h)
}
