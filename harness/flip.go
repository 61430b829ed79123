package harness

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/matrix"
)

// enter brings the cluster to the state of the current position, creating it at the first.
func (w *walker) enter(ctx context.Context) error {
	// A walk whose case names releases has no other case.
	releases, err := w.job.releases(w.walk.Visits[0].Case)
	if err != nil {
		return err
	}
	phase := w.walk.Phases[w.position]
	state := w.job.state(phase, releases[min(w.position, len(releases)-1)])
	var previous matrix.Phase
	if w.position > 0 {
		previous = w.walk.Phases[w.position-1]
	}

	queued := time.Now()
	select {
	case w.shared.flips <- struct{}{}:
		defer func() { <-w.shared.flips }()
	case <-ctx.Done():
		return ctx.Err()
	}
	started := time.Now()
	w.timing.Queued = seconds(started.Sub(queued))
	if w.position == 0 {
		if err := w.create(ctx, state); err != nil {
			return fmt.Errorf("creating a cluster: %w", err)
		}
	} else if err := w.beginPhase(ctx); err != nil {
		return err
	}
	logEnds, err := w.logEnds(ctx)
	if err != nil {
		return err
	}
	transition, err := w.cluster.Apply(ctx, state, w.job.restarts(previous, phase))
	if w.position == 0 {
		w.timing.Boot = seconds(time.Since(started))
	} else {
		w.timing.Flip, w.timing.Barrier = seconds(transition.Restart), seconds(transition.Barrier)
		w.shared.locked(func() { w.shared.stats.Transitions++ })
	}
	if err != nil {
		return err
	}
	for _, component := range transition.Restarted {
		w.logStart[component] = logEnds[component]
		if component == clusters.APIServer {
			w.env.Client.Reset()
		}
	}
	w.note(transition)
	return nil
}

func (w *walker) create(ctx context.Context, first clusters.State) (err error) {
	// Going back to the defaults must not be a change of release as well.
	floor := w.job.floor()
	for component, settings := range first {
		below := floor[component]
		below.Release = settings.Release
		floor[component] = below
	}
	spec := clusters.Spec{Release: first[clusters.APIServer].Release, SecondNode: w.job.hasAxis(matrix.Kubelet2), Floor: floor}
	cluster, err := w.shared.options.Provider.Create(ctx, spec)
	if err != nil {
		return err
	}
	w.cluster, w.ledger, w.logStart = cluster, track.NewLedger(cluster), map[clusters.Component]int64{}
	w.env = &steps.Env{
		Scenario: w.job.scenario, Cluster: cluster, Secrets: &w.shared.secrets, Starts: w.shared.starts,
		Log: w.currentLog, Tolerant: w.shared.options.Observe != nil,
	}
	w.env.Client, err = kube.New(cluster.RESTConfig())
	return err
}

// beginPhase makes sure that the cluster is whole before a flip, whose restarts would hide a fault.
func (w *walker) beginPhase(ctx context.Context) error {
	for _, c := range w.active {
		for _, k := range c.checks {
			k.scope.BeginPhase()
		}
	}
	return w.health(ctx)
}

// note records what a transition confirmed.
func (w *walker) note(transition clusters.Transition) {
	releases, confirmed, defaults := map[string]string{}, map[string]string{}, map[string]map[string]bool{}
	for component, says := range transition.Confirmed {
		name := string(component)
		releases[name] = says.Release
		if w.job.hasAxis(matrix.Component(component)) {
			confirmed[name] = says.Source
			continue
		}
		for _, gate := range w.job.scenario.Gates {
			if state, ok := says.Gates[gate]; ok {
				defaults[name] = merged(defaults[name], map[string]bool{gate: state.Enabled})
			}
		}
	}
	for _, c := range w.active {
		out := &c.result.Phases[w.phaseOf(c)]
		out.Releases, out.Confirmed = releases, confirmed
		for _, component := range w.job.components() {
			if w.phaseOf(c) > 0 && slices.Contains(transition.Restarted, component) {
				out.Restarted = append(out.Restarted, string(component))
			}
		}
	}
	w.shared.locked(func() {
		if releases[string(clusters.APIServer)] == w.job.release || w.job.defaults == nil {
			w.job.defaults = defaults
		}
	})
}
