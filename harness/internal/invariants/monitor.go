// Package invariants judges what must hold of any check's objects under any gate.
package invariants

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
)

// Monitor follows one check's objects through a case. In each phase, call
// AfterFlip, then run the steps, then Settle, then Finish.
type Monitor struct {
	client *kube.Client
	ledger *track.Ledger
	scope  *track.Scope

	// stored holds the last copy of each object, including those whose resource is not served now.
	stored track.Snapshot
	// pods and containers are as the phase before left them.
	pods       track.Snapshot
	containers []clusters.Container

	judged   []string
	breaches []breach
}

// breach is one object's violation of one invariant.
type breach struct {
	invariant, object, message string
	component                  clusters.Component
}

// NewMonitor returns a monitor for a scope that is in the ledger.
func NewMonitor(client *kube.Client, ledger *track.Ledger, scope *track.Scope) *Monitor {
	return &Monitor{client: client, ledger: ledger, scope: scope}
}

// AfterFlip judges the stored objects before a step can change or delete them.
func (m *Monitor) AfterFlip(ctx context.Context) error {
	m.judged, m.breaches = nil, nil
	if len(m.stored) == 0 {
		return nil
	}
	_, err := m.inspect(ctx)
	return err
}

// Finish judges the settled phase, given the containers that run now, and returns the objects.
func (m *Monitor) Finish(ctx context.Context, running []clusters.Container) (track.Snapshot, error) {
	now, err := m.inspect(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.undisturbed(ctx, now, running); err != nil {
		return nil, err
	}
	m.pods, m.containers = now, running
	return now, nil
}

func (m *Monitor) judging(invariant string) {
	if !slices.Contains(m.judged, invariant) {
		m.judged = append(m.judged, invariant)
	}
}

func (m *Monitor) breach(b breach) {
	m.judging(b.invariant)
	if !slices.ContainsFunc(m.breaches, func(old breach) bool { return old.invariant == b.invariant && old.object == b.object }) {
		m.breaches = append(m.breaches, b)
	}
}

// Results returns this phase's verdicts, without a Check: a pass for each invariant
// that had something to judge, or a failure for each kind of thing that broke it.
// Kinds stay apart so that a known entry for one cannot hide another.
func (m *Monitor) Results() []report.Result {
	const shown = 3
	var results []report.Result
	for _, invariant := range m.judged {
		var order []string
		groups := map[string][]breach{}
		for _, b := range m.breaches {
			if b.invariant == invariant {
				kind, _, _ := strings.Cut(b.object, "/")
				if groups[kind] = append(groups[kind], b); len(groups[kind]) == 1 {
					order = append(order, kind)
				}
			}
		}
		if len(order) == 0 {
			results = append(results, report.Result{Invariant: invariant, Verdict: report.Pass})
		}
		for _, kind := range order {
			var messages []string
			for i, b := range groups[kind] {
				if i == shown {
					messages = append(messages, fmt.Sprintf("and %d more", len(groups[kind])-shown))
					break
				}
				messages = append(messages, b.message)
			}
			results = append(results, report.Result{
				Invariant: invariant, Verdict: report.Fail,
				Message: strings.Join(messages, "; "), Component: string(groups[kind][0].component),
			})
		}
	}
	return results
}
