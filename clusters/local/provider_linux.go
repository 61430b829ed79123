package local

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/clusters/internal/images"
	"github.com/gatematrix/gatematrix/matrix"
)

type provider struct {
	options Options
	host    host
	// folders maps each prepared version to the folder of its binaries.
	folders sync.Map
	// fetched maps a release and a program from Options.Program to its path.
	fetched sync.Map
	images  images.Bundler
}

func newProvider(o Options, h host) (clusters.Provider, error) {
	if err := getControllers(context.Background()); err != nil {
		return nil, err
	}
	return &provider{options: o, host: h}, nil
}

func (p *provider) Name() string { return "local" }

func (p *provider) Prepare(ctx context.Context, release string) (string, error) {
	if _, ok := p.folders.Load(release); ok {
		return release, nil
	}
	dir, version, err := p.options.Binaries(ctx, release)
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	p.folders.Store(version, dir)
	return version, nil
}

// binary returns the path of a component of a release.
func (p *provider) binary(ctx context.Context, release string, component matrix.Component) (string, error) {
	if info := component.Info(); info.Optional && info.Like == "" && p.options.Program != nil {
		return p.fetch(ctx, release, info.Program)
	}
	dir, ok := p.folders.Load(release)
	if !ok {
		version, err := p.Prepare(ctx, release)
		if err != nil {
			return "", err
		}
		dir, _ = p.folders.Load(version)
	}
	path, err := exec.LookPath(filepath.Join(fmt.Sprint(dir), component.Info().Program))
	if err != nil {
		return "", fmt.Errorf("release %s has no %s: %w", release, component, err)
	}
	return resolved(path), nil
}

// fetch gets a program that a release's folder need not have.
func (p *provider) fetch(ctx context.Context, release, program string) (string, error) {
	key := [2]string{release, program}
	if path, ok := p.fetched.Load(key); ok {
		return fmt.Sprint(path), nil
	}
	path, err := p.options.Program(ctx, release, program)
	if err != nil {
		return "", err
	}
	p.fetched.Store(key, resolved(path))
	return resolved(path), nil
}

// Ask isolates the component all the same: a kubelet that gets further than it
// was meant to would change the host.
func (p *provider) Ask(ctx context.Context, release string, component matrix.Component, args ...string) (string, error) {
	path, err := p.binary(ctx, release, component)
	if err != nil {
		return "", err
	}
	output, err := inNamespaces(ctx, roleAsk, append([]string{path, component.Info().Program}, args...)...).CombinedOutput()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited() || exit.ExitCode() == roleFailed) {
		return "", fmt.Errorf("run %s: %w: %s", path, err, output)
	}
	return string(output), nil
}

func (p *provider) Create(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	for _, component := range spec.With {
		if _, err := p.binary(ctx, spec.Release, component); err != nil {
			return nil, err
		}
	}
	d := &driver{provider: p}
	if err := d.boot(ctx, spec); err != nil {
		return nil, errors.Join(fmt.Errorf("create a local cluster: %w", err), d.Close())
	}
	return control.New(d, spec)
}
