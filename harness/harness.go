// Package harness runs scenarios on clusters, and turns what it sees into verdicts.
//
// It only declares and forwards: docs/architecture.md says what the packages below it do.
// Its types are declared here, not aliased, because apidiff takes a type that moves for a break.
package harness

import (
	"context"
	"io"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/engine"
	"github.com/gatematrix/gatematrix/harness/internal/mutate"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Plan is a run that has been checked against its releases and laid out over clusters.
type Plan engine.Plan

// Prepare gets the releases, asks them about the gates and flags, and plans the
// walks. What the caller can mend is reported as a *UsageError.
func Prepare(ctx context.Context, all []*scenarios.Scenario, options Options) (*Plan, error) {
	p, err := engine.Prepare(ctx, all, options.inner())
	return (*Plan)(p), outer(err)
}

// Describe prints the plan: each cluster's walk with the cases that start along it, and an estimate of the time.
func (p *Plan) Describe(w io.Writer) { (*engine.Plan)(p).Describe(w) }

// Run runs the plan, writes the reports, and then removes the last clusters. When
// ctx is cancelled it does the same, with the unfinished cases as errors. The
// report is valid even if there is an error.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) { return (*engine.Plan)(p).Run(ctx) }

// Judge applies the invariants and the scenarios' known entries to the records that a run has saved in a folder.
func Judge(all []*scenarios.Scenario, records string) (*report.Report, error) {
	r, err := engine.Judge(all, records)
	return r, outer(err)
}

// Mutation is what one scenario noticed of its axes being inverted.
type Mutation struct {
	// Blind says that it noticed nothing; Erred, that we could not tell.
	Blind, Erred bool
	text         string
}

// String names every check that never noticed, and every axis that made no difference.
func (m Mutation) String() string { return m.text }

// Mutate runs scenarios with each axis secretly inverted, to show that they can
// fail. It stops as soon as every check and axis has noticed, and then runs the
// cases that noticed as they are: a check that always fails notices nothing.
func Mutate(ctx context.Context, all []*scenarios.Scenario, options Options) (mutations []Mutation, err error) {
	found, err := mutate.Run(ctx, all, options.inner())
	for _, m := range found {
		mutations = append(mutations, Mutation{m.Blind, m.Erred, m.String()})
	}
	return mutations, outer(err)
}

// Gates returns a release's exact version, and every gate with its stage and default.
// It starts a cluster to ask, because --help leaves out GA and deprecated gates.
func Gates(ctx context.Context, provider clusters.Provider, release string) (version string, gates map[string]clusters.Gate, err error) {
	version, gates, err = engine.Gates(ctx, provider, release)
	return version, gates, outer(err)
}

// UsageError says that what was asked for cannot run. No check has run.
type UsageError struct{ message string }

func (e *UsageError) Error() string { return e.message }
