// Package kind provides clusters made by kind: a control plane and one or two
// workers, each a container of Docker or Podman.
//
// kubeadm boots each cluster on the release's defaults. From then on the API
// server, controller manager and scheduler run as systemd units, with the
// programs and flags of their static pods, so that a flip need not wait for a
// kubelet to notice it. All that runs on a node is part of stock node images.
package kind

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/clusters/release"
)

// Options configure the provider.
type Options struct {
	// Image is a node image, such as one from "kind build node-image".
	// Default: kindest/node for each release.
	Image string
}

type provider struct {
	engine engine
	image  string

	mu       sync.Mutex
	prepared map[string]*nodeImage
}

// nodeImage is all that the clusters of one release are made from.
type nodeImage struct {
	name string
	// workload is an archive of clusters.WorkloadImage for the node's architecture.
	workload []byte
}

// New returns the provider. It fails if no container engine answers.
func New(o Options) (clusters.Provider, error) {
	if o.Image != "" {
		if _, err := name.ParseReference(o.Image); err != nil || strings.HasPrefix(o.Image, "-") {
			return nil, fmt.Errorf("%q is not the name of an image, such as kindest/node:v%s", o.Image, release.Default)
		}
	}
	engine, err := detect(context.Background())
	if err != nil {
		return nil, err
	}
	return &provider{engine: engine, image: o.Image, prepared: map[string]*nodeImage{}}, nil
}

func (*provider) Name() string { return "kind" }

func (*provider) MixesReleases() bool { return false }

func (p *provider) Prepare(ctx context.Context, wanted string) (string, error) {
	if wanted == "" && p.image == "" {
		wanted = release.Default
	}
	if wanted != "" {
		var err error
		if wanted, err = release.Parse(wanted); err != nil {
			return "", err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.prepared[wanted] != nil {
		return wanted, nil
	}

	image := p.image
	if image == "" {
		image = "kindest/node:v" + wanted
	}
	if err := p.engine.ensureImage(ctx, image); err != nil {
		return "", fmt.Errorf("%w; kind publishes only some releases, and --image takes one from \"kind build node-image\"", err)
	}
	out, err := p.engine.runIn(ctx, image, "sh", "-c", "cat /kind/version && echo && uname -m").Output()
	words := strings.Fields(string(out))
	if err != nil || len(words) != 2 {
		return "", errors.Join(ctx.Err(), fmt.Errorf("%s is not a kind node image: reading its /kind/version: %s", image, reason(err)))
	}
	version, machine := strings.TrimPrefix(words[0], "v"), words[1]
	if plain, _, _ := strings.Cut(version, "+"); wanted != "" && wanted != version && wanted != plain {
		return "", fmt.Errorf("%s holds Kubernetes %s, not %s", image, version, wanted)
	}
	workload, err := workloadArchive(ctx, p.engine, machine)
	if err != nil {
		return "", fmt.Errorf("making the workload image: %w", err)
	}
	p.prepared[version] = &nodeImage{name: image, workload: workload}
	return version, nil
}

func (p *provider) imageOf(version string) (*nodeImage, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	image := p.prepared[version]
	if image == nil {
		return nil, fmt.Errorf("release %q has not been prepared", version)
	}
	return image, nil
}

func (p *provider) Ask(ctx context.Context, version string, component clusters.Component, args ...string) (string, error) {
	if !component.IsKubelet() {
		return "", fmt.Errorf("a node image holds %s only inside another image: %w", component, errors.ErrUnsupported)
	}
	image, err := p.imageOf(version)
	if err != nil {
		return "", err
	}
	// The shell hides the kubelet's exit code, so any that is left is the engine's.
	out, err := p.engine.runIn(ctx, image.name, "sh", append([]string{"-c", `kubelet "$@" 2>&1; true`, "sh"}, args...)...).Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return "", fmt.Errorf("running the kubelet of %s: %s", image.name, reason(err))
	}
	return string(out), err
}

func (p *provider) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	image, err := p.imageOf(spec.Release)
	if err != nil {
		return nil, err
	}
	d, err := boot(ctx, p.engine, image, spec.SecondNode)
	if err != nil {
		return nil, err
	}
	if err := d.takeOver(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	cluster, err := control.New(d, spec)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return cluster, nil
}
