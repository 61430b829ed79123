package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/probe/internal/compare"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// This file finds the gate behind what an upgrade causes. A trial runs the new release again, with some of its gates at their older defaults.

// trialPhases is the most phases that all trials together may take.
const trialPhases = 16

// lead is a finding with the gates that may still be behind it.
type lead struct {
	compare.Finding
	suspects []string
	// shown says that a trial has been without the finding.
	shown bool
}

var gateWord = regexp.MustCompile(`[A-Z]+[a-z]{2,}|[A-Z]{3,}`)

// nextTrial returns a suspect most of whose name is in the finding's words, or else all of them, or half once all have shown it.
func (l *lead) nextTrial() []string {
	share := func(gate string) float64 {
		words := gateWord.FindAllString(gate, -1)
		shared := lo.CountBy(words, func(word string) bool { return strings.Contains(strings.ToLower(l.Words), strings.ToLower(word)) })
		return float64(shared) / float64(max(len(words), 2))
	}
	if best := slices.MaxFunc(l.suspects, func(a, b string) int { return cmp.Compare(share(a), share(b)) }); share(best) > 0.5 {
		return []string{best}
	} else if l.shown {
		return l.suspects[:(len(l.suspects)+1)/2]
	}
	return l.suspects
}

// trial runs with the gates at their older defaults, far enough to show the findings.
type trial func(gates []string, phases int, onlyPlain bool) (*compare.Answer, error)

// explainFindings names a gate only after a trial with that gate alone. older holds the default that each gate had before.
func explainFindings(findings []compare.Finding, older map[string]bool, run trial) error {
	open := lo.Map(findings, func(f compare.Finding, _ int) *lead {
		return &lead{Finding: f, suspects: slices.Sorted(slices.Values(lo.Keys(older)))}
	})
	for left := trialPhases; ; {
		if open = slices.DeleteFunc(open, func(l *lead) bool { return len(l.suspects) == 0 }); len(open) == 0 {
			return nil
		}
		gates, phases := open[0].nextTrial(), open[0].Phases
		if left -= max(phases, 1); left < 0 {
			return errors.New("it would take too many more clusters")
		}
		covered := lo.Filter(open, func(l *lead, _ int) bool { return l.Phases == phases })
		answer, err := run(gates, phases, lo.EveryBy(covered, func(l *lead) bool { return l.OfRelease }))
		if err != nil {
			return err
		}
		for _, l := range covered {
			if !l.GoneIn(answer) {
				l.suspects = lo.Without(l.suspects, gates...)
			} else if l.suspects, l.shown = lo.Intersect(gates, l.suspects), true; len(gates) == 1 && len(l.suspects) == 1 {
				l.Explain(gates[0], older[gates[0]])
				l.suspects = nil
			}
		}
	}
}

// findGates adds to an upgrade's answer the gates that are behind its blockers and differences, and to stats what that cost.
func (p *Plan) findGates(ctx context.Context, answer *compare.Answer, changedGates func() ([]harness.GateChange, error), stats *report.Stats) error {
	findings := answer.Findings()
	if len(findings) == 0 {
		return nil
	}
	defer p.announce("")
	p.announce("asking both releases for their gates")
	changes, err := changedGates()
	if err != nil {
		return err
	}
	stats.Clusters += 2
	older := map[string]bool{}
	for _, c := range changes {
		if (c.ChangesDefault() || c.Comes() && c.To.Default) && !c.To.Locked && !p.config.SetsGate(c.Name) {
			older[c.Name] = !c.To.Default
		}
	}
	return explainFindings(findings, older, func(gates []string, phases int, onlyPlain bool) (*compare.Answer, error) {
		p.announce(fmt.Sprintf("looking for the gate behind a change: trying %s as before", lo.Ternary(len(gates) == 1, gates[0], fmt.Sprint(len(gates), " gates"))))
		return p.runTrial(ctx, lo.PickByKeys(older, gates), phases, onlyPlain, stats)
	})
}

func (p *Plan) announce(activity string) {
	if p.options.Progress != nil {
		p.options.Progress(harness.Event{Scenario: p.scenario.Name, Release: p.change.Target(), Activity: activity})
	}
}

// runTrial runs one case, and keeps none of its reports.
func (p *Plan) runTrial(ctx context.Context, reverted map[string]bool, phases int, onlyPlain bool, stats *report.Stats) (*compare.Answer, error) {
	objections, err := plan.OfferGates(ctx, p.options.Provider, p.change.Target(), reverted)
	if err != nil {
		return nil, err
	}
	for dependent := range objections.Needs {
		reverted[dependent] = false
	}
	trial := Probe{change: p.change, app: p.app}
	if trial.change.Reverted, trial.change.Phases = reverted, phases; onlyPlain {
		trial.app = lo.Must(manifests.NewApp(nil))
		trial.app.AddPlainDeployment()
	}
	if trial.scenario, err = newScenario(trial.app, trial.change, ""); err != nil {
		return nil, err
	}
	out, err := os.MkdirTemp("", "gatematrix-trial-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(out)
	only := trial.scenario.Cases[lo.Ternary(phases == 0, 1, 0)]
	prepared, err := trial.prepare(ctx, harness.Options{Provider: p.options.Provider, Releases: p.change.Upgrade[:1], Out: out, Parallel: 1, Cases: []matrix.Selector{only.Sequences}})
	if err != nil {
		return nil, err
	}
	recorder := trial.newRecorder()
	ran, err := prepared.RunMode(ctx, harness.Mode{Finished: recorder.AddCase, Alone: true})
	if err != nil {
		return nil, err
	}
	stats.Clusters, stats.Transitions = stats.Clusters+ran.Stats.Clusters, stats.Transitions+ran.Stats.Transitions
	if c := ran.Scenarios[0].Cases[0]; c.Verdict == report.Error {
		return nil, fmt.Errorf("a trial ended in an error: %s", c.Reason)
	}
	return recorder.Answer(&ran.Scenarios[0]), nil
}
