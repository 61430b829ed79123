package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/probe/internal/compare"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/probe/internal/save"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Plan is a probe that has been checked against its releases and laid out over clusters.
type Plan struct {
	plan     *harness.Plan
	app      *manifests.App
	recorder *compare.Recorder
}

// ErrSharded is Prepare's answer to options with several shards.
var ErrSharded = errors.New("a probe cannot be split into shards, because it compares its cases with each other")

// Prepare is harness.Prepare for the probe's scenario. An upgrade starts on its first release, whatever the options name.
func (p *Probe) Prepare(ctx context.Context, options harness.Options) (*Plan, error) {
	if options.ShardCount > 1 {
		return nil, ErrSharded
	}
	if p.change.IsUpgrade() {
		options.Releases = p.change.Upgrade[:1]
	}
	fitted := *p
	if p.change.IsUpgrade() && len(p.change.Gates) > 0 && !options.DryRun {
		if err := fitted.markAbsent(ctx, options.Provider); err != nil {
			return nil, err
		}
	}
	prepared, err := harness.Prepare(ctx, []*scenarios.Scenario{fitted.scenario}, options)
	if err != nil {
		return nil, err
	}
	return &Plan{plan: prepared, app: p.app, recorder: fitted.newRecorder()}, nil
}

func (p *Probe) newRecorder() *compare.Recorder {
	return compare.NewRecorder(p.change, p.app, p.scenario.Cases, p.failOn == FailOnDifference)
}

// Describe prints the plan, and what was done to the manifests.
func (p *Plan) Describe(w io.Writer) {
	p.plan.Describe(w)
	for _, note := range p.app.Changes() {
		fmt.Fprintf(w, "Stand-in: %s\n", printable(note))
	}
	for _, note := range p.app.LeftOut {
		fmt.Fprintf(w, "Left out: %s\n", printable(note))
	}
}

// Run is harness.Plan.Run, with the answer in each scenario's Probe.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) { return p.plan.RunMode(ctx, p.mode()) }

func (p *Plan) mode() harness.Mode {
	return harness.Mode{
		Finished: p.recorder.AddCase,
		Amend: func(r *report.Report) {
			for i := range r.Scenarios {
				p.recorder.AddAnswer(&r.Scenarios[i])
			}
		},
	}
}

// Err names the manifests that the run saw refused in every state. That is a fault of the input.
func (p *Plan) Err() error { return p.recorder.Err() }

// Save returns a scenario file that expects what the run saw, for the cases that ran.
func (p *Plan) Save(run *report.Report) ([]byte, error) { return save.Scenario(p.recorder, run) }

// CheckSave says, before a run with these options, if Save is bound to fail.
func (p *Probe) CheckSave(options harness.Options) error {
	if len(options.Releases) > 1 {
		return save.ErrOneRelease
	}
	return save.CheckSize(p.app, p.change)
}

// printable keeps a manifest's text from moving the cursor or starting a line.
func printable(note report.ProbeNote) string {
	return strings.Join(strings.FieldsFunc(note.Object+": "+note.Text, unicode.IsControl), " ")
}
