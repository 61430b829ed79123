package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/probe/internal/compare"
	"github.com/gatematrix/gatematrix/harness/probe/internal/config"
	"github.com/gatematrix/gatematrix/harness/probe/internal/save"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Plan is a probe that has been checked against its releases and laid out over clusters.
type Plan struct {
	Probe
	options  harness.Options
	plan     *harness.Plan
	recorder *compare.Recorder
	// unused lists the settings of the user's cluster that the test cluster lacks.
	unused []report.ProbeNote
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
	prepared := &Plan{Probe: *p, options: options}
	var refused []config.Refusal
	var err error
	if !options.DryRun {
		if refused, err = prepared.askReleases(ctx); err != nil {
			return nil, err
		}
	}
	if prepared.unused, err = prepared.configure(refused); err != nil {
		return nil, err
	}
	prepared.recorder = prepared.newRecorder()
	prepared.recorder.Refusals = refused
	if show := options.Progress; show != nil && p.change.IsUpgrade() {
		options.Progress = func(e harness.Event) { showBriefly(show, e) }
	}
	prepared.plan, err = prepared.prepare(ctx, options)
	return prepared, err
}

// showBriefly leaves an upgrade's failures for its answer to tell, which speaks of stages and not of phases and gates.
func showBriefly(show func(harness.Event), e harness.Event) {
	if e.Case != nil {
		e.Case = &report.Case{ID: e.Case.ID, Verdict: e.Case.Verdict, Reason: cmp.Or(e.Case.Reason, "the answer at the end says why")}
	}
	if e.Unconfirmed == nil {
		show(e)
	}
}

// prepare takes the empty place of the probe's scenario out of the engine's errors.
func (p *Probe) prepare(ctx context.Context, options harness.Options) (*harness.Plan, error) {
	prepared, err := harness.Prepare(ctx, []*scenarios.Scenario{p.scenario}, options)
	if errors.As(err, new(*harness.UsageError)) {
		return nil, plan.Usagef("%s", strings.ReplaceAll(err.Error(), scenarios.Pos{}.String()+": ", ""))
	}
	return prepared, err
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
	for _, note := range slices.Concat(p.app.LeftOut, p.unused) {
		fmt.Fprintf(w, "Left out: %s\n", printable(note))
	}
}

// Run is harness.Plan.Run, with the answer in each scenario's Probe.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) {
	plainUpgrade := p.change.IsUpgrade() && len(p.change.Gates) == 0
	explains := plainUpgrade && !p.options.FailFast
	changedGates := sync.OnceValues(func() ([]harness.GateChange, error) {
		return harness.CompareGates(ctx, p.options.Provider, p.change.Upgrade[0], p.change.Target())
	})
	var asking sync.WaitGroup
	defer asking.Wait()
	finished := func(c *judge.Case) {
		// The fresh install ends long before the upgrade, and leaves room for the clusters that are asked for their gates.
		if p.recorder.AddCase(c); explains && p.change.IsFresh(c.Case) && p.options.Parallel != 1 && len(p.options.Cases) == 0 {
			asking.Go(func() { _, _ = changedGates() }) // findGates gets the error.
		}
	}
	return p.plan.RunMode(ctx, harness.Mode{Finished: finished, Alone: plainUpgrade, Amend: func(r *report.Report) {
		started := time.Now()
		for i := range r.Scenarios {
			answer := p.recorder.Answer(&r.Scenarios[i])
			answer.Probe.NotJudged = append(answer.Probe.NotJudged, p.unused...)
			if !explains || r.Interrupted {
				continue
			}
			if err := p.findGates(ctx, answer, changedGates, &r.Stats); err != nil {
				answer.NotTested("", "which gate is behind each blocker and difference: %s", p.recorder.Redact(err.Error()))
			}
		}
		r.Stats.Seconds += time.Since(started).Round(time.Millisecond).Seconds()
	}})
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
