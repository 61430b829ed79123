package harness

import (
	"context"
	"errors"

	"github.com/gatematrix/gatematrix/harness/internal/engine"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
)

// This file converts between the public types and the engine's.

func (o Options) inner() engine.Options {
	inner := engine.Options{
		Options: plan.Options{
			Provider: o.Provider, Releases: o.Releases, ReleaseFor: o.ReleaseFor, Cases: o.Cases,
			Parallel: o.Parallel, Isolate: o.Isolate, DryRun: o.DryRun, ShardIndex: o.ShardIndex, ShardCount: o.ShardCount,
		},
		Checks: o.Checks, Out: o.Out, Records: o.Records, Version: o.Version, FailFast: o.FailFast, Again: o.Again,
	}
	if o.Progress != nil {
		inner.Progress = func(e schedule.Event) { o.Progress(Event(e)) }
	}
	if o.Observe != nil {
		inner.Observe = o.observe
	}
	if o.Keep != nil || o.Kept != nil {
		inner.Keep = o.keep
	}
	return inner
}

func (o Options) observe(inner engine.Observation) {
	observation := Observation{Release: inner.Release, History: inner.History, Results: inner.Results}
	for _, object := range inner.Objects {
		observation.Objects = append(observation.Objects, Observed{object.Root.Name, len(object.Lineage) > 1, object.DeepCopy().Object})
	}
	o.Observe(observation)
}

func (o Options) keep(ctx context.Context, inner []engine.Kept) {
	kept, kubeconfigs := make([]KeptCluster, len(inner)), make([]string, len(inner))
	for i, cluster := range inner {
		kept[i], kubeconfigs[i] = KeptCluster{Kubeconfig: cluster.Kubeconfig, State: cluster.State}, cluster.Kubeconfig
		for _, namespace := range cluster.Namespaces {
			kept[i].Namespaces = append(kept[i].Namespaces, KeptNamespace(namespace))
		}
	}
	if o.Kept != nil {
		o.Kept(ctx, kept)
	}
	if o.Keep != nil {
		o.Keep(ctx, kubeconfigs)
	}
}

func outer(err error) error {
	if _, misuse := errors.AsType[*plan.UsageError](err); misuse {
		return &UsageError{err.Error()}
	}
	return err
}
