package probe

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Plan is a probe that has been checked against its releases and laid out over clusters.
type Plan struct {
	plan     *harness.Plan
	cases    []matrix.Case
	recorder *Recorder
	progress *blockerProgress
}

// ErrSharded is Prepare's answer to options with several shards.
var ErrSharded = errors.New("a probe cannot be split into shards, because it compares its cases with each other")

// Prepare is harness.Prepare for the probe's scenario. For an upgrade, the options' one release is the first of Upgrade.
func (p *Probe) Prepare(ctx context.Context, options harness.Options) (*Plan, error) {
	if options.ShardCount > 1 {
		return nil, ErrSharded
	}
	progress := &blockerProgress{show: options.Progress}
	if options.Progress != nil {
		options.Progress = progress.update
	}
	fitted := *p
	if p.question.upgrades() && len(p.question.Gates) > 0 && !options.DryRun {
		if err := fitted.markAbsent(ctx, options.Provider); err != nil {
			return nil, err
		}
	}
	prepared, err := harness.Prepare(ctx, []*scenarios.Scenario{fitted.scenario}, options)
	if err != nil {
		return nil, err
	}
	return &Plan{plan: prepared, cases: fitted.scenario.Cases, recorder: fitted.newRecorder(), progress: progress}, nil
}

// markAbsent leaves the gates unset in those releases of an upgrade that lack them.
func (p *Probe) markAbsent(ctx context.Context, provider clusters.Provider) error {
	lacks := map[string]bool{}
	for _, release := range p.question.Upgrade {
		if _, err := provider.Prepare(ctx, release); err != nil {
			return err
		}
		if has, err := plan.HasGate(ctx, provider, release, p.question.Gates[0]); err != nil {
			return err
		} else if !has {
			lacks[release] = true
		}
	}
	if len(lacks) == len(p.question.Upgrade) { // a misspelt gate, which the plan will name
		return nil
	}
	p.question.lacksGate = lacks
	skeleton, err := p.question.skeleton()
	if err != nil {
		return err
	}
	s := *p.scenario
	s.Axes, s.Cases, p.scenario = skeleton.Axes, skeleton.Cases, &s
	return nil
}

// Describe prints the plan, and what was done to the manifests.
func (p *Plan) Describe(w io.Writer) {
	p.plan.Describe(w)
	p.recorder.app.describe(w)
}

// Run is harness.Plan.Run, with the answer in each scenario's Probe.
func (p *Plan) Run(ctx context.Context) (*report.Report, error) {
	return p.plan.RunMode(ctx, harness.Mode{
		Finished: func(c *judge.Case) { p.progress.add(c.Job.Release, c.ID, p.recorder.blockers(p.recorder.read(c))) },
		Amend: func(r *report.Report) {
			for i := range r.Scenarios {
				p.recorder.answer(&r.Scenarios[i], p.cases)
			}
		},
	})
}

// Recorder returns what the run has seen, for its Err and Pin.
func (p *Plan) Recorder() *Recorder { return p.recorder }

// read takes in the records of a finished case, and returns its sightings.
func (r *Recorder) read(c *judge.Case) (own []*sighting) {
	if s := r.refusedFixture(c.Job.Release, c.Phases[:1], c.Result); s != nil {
		return []*sighting{s}
	}
	for phase, records := range c.Records {
		s := r.begin(c.Job.Release, c.Phases[:phase+1], c.Result.Phases[phase].Results)
		if s == nil {
			continue
		}
		s.caseID, own = c.ID, append(own, s)
		for _, record := range records {
			for _, object := range record.Objects {
				r.see(s, object.Root.Name, len(object.Lineage) > 1, object.Object)
			}
			// Some reasons, such as a volume that cannot be mounted, are only in Events.
			for _, object := range record.Objects {
				if t := s.tally(object.Root.Name); len(object.Lineage) == 1 && t.reason == "" && r.app.byKey[object.Root.Name].runs() {
					why, _ := record.Obstacle(object.GetUID())
					t.explain(why)
				}
			}
		}
	}
	return own
}

// blockerProgress adds a finished case's blockers to its event, so that it is never shown as a pass.
type blockerProgress struct {
	show func(harness.Event)
	// blockers holds a []blocker for each release and case id.
	blockers sync.Map
}

func (h *blockerProgress) add(release, caseID string, blockers []blocker) {
	h.blockers.Store([2]string{release, caseID}, blockers)
}

func (h *blockerProgress) update(e harness.Event) {
	if e.Case != nil {
		c := *e.Case
		c.Phases = slices.Clone(c.Phases)
		stored, _ := h.blockers.Load([2]string{e.Release, c.ID})
		blockers, _ := stored.([]blocker)
		for _, b := range blockers {
			b.addTo(&c, report.Fail)
		}
		e.Case = &c
	}
	h.show(e)
}
