package main

import (
	"context"
	"errors"
	"fmt"

	kubeversion "k8s.io/apimachinery/pkg/util/version"
)

// upgrade returns the releases that --from and --to lead through, with the newest patch of each minor between them.
func (f *probeFlags) upgrade(ctx context.Context) ([]string, error) {
	switch {
	case f.from == "" && f.to == "" && f.andBack:
		return nil, errors.New("--and-back needs --from and --to")
	case !f.set.Changed("from") && !f.set.Changed("to"):
		return nil, nil
	case f.from == "" || f.to == "":
		return nil, errors.New("an upgrade needs both --from and --to")
	case len(f.Kubernetes) > 0 || f.BinDir != "" || f.Image != "":
		return nil, errors.New("--from and --to say which Kubernetes to run: leave out --kubernetes, --bin-dir and --image")
	case len(f.components) > 0 && len(f.gates) == 0:
		return nil, errors.New("--components needs --gate: an upgrade moves every component")
	}
	from, err := f.Resolve(ctx, f.from)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	to, err := f.Resolve(ctx, f.to)
	if err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	first, last := kubeversion.MustParseGeneric(from), kubeversion.MustParseGeneric(to)
	if !first.LessThan(last) {
		return nil, fmt.Errorf("--to %s is not newer than --from %s; for a downgrade, name the older release first and add --and-back", to, from)
	}
	path := []string{from}
	for minor := first.Minor() + 1; minor < last.Minor(); minor++ {
		between, err := f.Resolve(ctx, fmt.Sprintf("%d.%d", first.Major(), minor))
		if err != nil {
			return nil, fmt.Errorf("the way from %s to %s leads through every minor: %w", from, to, err)
		}
		path = append(path, between)
	}
	return append(path, to), nil
}
