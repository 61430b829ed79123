package walk

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/spelling"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// The namespaces of the cluster's own objects.
const (
	fixturesNamespace = "fixtures"
	canaryNamespace   = "gatematrix-canary"
)

// enter brings the cluster to the state of the current position, creating it at the first.
func (w *walker) enter(ctx context.Context) error {
	// A walk whose case names releases has no other case.
	releases, err := w.Job.Releases(w.Walk.Visits[0].Case)
	if err != nil {
		return err
	}
	w.states = append(w.states, w.Job.State(w.Walk.Phases[w.position], releases[min(w.position, len(releases)-1)]))
	transition, err := w.flip(ctx)
	if err != nil {
		return err
	}
	w.note(transition)
	if w.position == 0 {
		return w.prepareCluster(ctx, w.vars(w.active[0]))
	}
	w.describeServers()
	w.recorder.Resume(transition)
	return nil
}

func (w *walker) flip(ctx context.Context) (transition clusters.Transition, err error) {
	queued := time.Now()
	if err := w.shared.flips.take(ctx, w.left()); err != nil {
		return transition, err
	}
	defer w.shared.flips.give()
	started, state := time.Now(), w.states[w.position]
	w.timing.Queued = seconds(started.Sub(queued))
	var previous matrix.Phase
	if w.position == 0 {
		if w.cluster, err = w.shared.provider.Create(ctx, w.spec(state)); err != nil {
			w.cluster = nil
			return transition, fmt.Errorf("creating a cluster: %w", err)
		}
	} else {
		previous = w.Walk.Phases[w.position-1]
		if err := w.health(ctx); err != nil { // a restart would hide a fault
			return transition, err
		}
	}
	if err := w.markLogs(ctx); err != nil {
		return transition, err
	}
	transition, err = w.cluster.Apply(ctx, state, w.Job.Restarts(previous, w.Walk.Phases[w.position]))
	if w.position == 0 {
		w.timing.Boot = seconds(time.Since(started))
	} else {
		w.timing.Flip, w.timing.Barrier = seconds(transition.Restart), seconds(transition.Barrier)
		w.out.Transitions++
	}
	for _, component := range transition.Restarted {
		w.logs.process[component] = w.logs.phase[component]
		if component == matrix.APIServer && w.env != nil {
			w.env.Client.Reset()
		} else if w.env != nil && w.env.Others[component] != nil {
			w.env.Others[component].Reset()
		}
	}
	return transition, err
}

// left guesses the seconds that the walk's remaining checks will take. It starts from their
// number, since the slowest ends a phase, and goes over to what the phases so far have taken.
func (w *walker) left() float64 {
	if w.First {
		return math.Inf(1)
	}
	const settling, perCheck = 12, 3
	guess := settling + perCheck*float64(len(w.Job.Scenario.Checks))
	each := (guess + w.out.Profile.Steps + w.out.Profile.Settle) / float64(1+w.position)
	return each * float64(len(w.Walk.Phases)-w.position)
}

// prepareCluster gets a cluster that has just booted ready for cases.
func (w *walker) prepareCluster(ctx context.Context, vars scenarios.Vars) error {
	client, err := kube.New(w.cluster.RESTConfig(matrix.APIServer))
	if err != nil {
		return err
	}
	s := w.Job.Scenario
	w.env = &steps.Env{Scenario: s, Cluster: w.cluster, Client: client, Secrets: &w.shared.Secrets, Starts: w.shared.starts, Log: w.currentLog, Exec: (*kube.Client).Exec}
	w.env.Funcs, w.env.Out, w.env.Logs = w.shared.Funcs, outdir.Dir(w.shared.out), w.Logs
	if w.env.Others, err = w.otherServers(); err != nil {
		return err
	}
	var nodes []string
	for _, component := range w.Job.Components() {
		if component.IsKubelet() {
			nodes = append(nodes, w.cluster.Node(component))
		}
	}
	if err := labelNodes(ctx, client, nodes, s.NodeLabels); err != nil {
		return err
	}
	w.recorder = record.NewRecorder(w.cluster, client, nodes)
	w.recorder.Others, w.recorder.Axes = w.env.Others, slices.DeleteFunc(w.Job.Components(), func(c matrix.Component) bool { return !w.Job.HasAxis(c) })
	if w.own, err = w.recorder.OpenCluster(ctx, fixturesNamespace, w.reportsOften()); err != nil {
		return err
	}
	if w.canary, err = w.recorder.Open(ctx, "", canaryNamespace); err != nil {
		return err
	}
	w.describeServers()
	return w.env.MakeFixtures(ctx, w.own, vars)
}

// describeServers has the API servers asked afresh which fields there are, since a flip can change their release and their kinds.
func (w *walker) describeServers() {
	w.env.Servers = nil
	for _, component := range w.Job.Components() {
		if component.Info().Server {
			client := cmp.Or(w.env.Others[component], w.env.Client)
			w.env.Servers = append(w.env.Servers, spelling.NewServer(w.states[w.position][component].Release, client.OpenAPI))
		}
	}
}

// otherServers returns a client for each API server but the first.
func (w *walker) otherServers() (map[matrix.Component]*kube.Client, error) {
	others := map[matrix.Component]*kube.Client{}
	for _, component := range w.Job.Components() {
		if !component.Info().Server || component == matrix.APIServer {
			continue
		}
		client, err := kube.New(w.cluster.RESTConfig(component))
		if err != nil {
			return nil, err
		}
		others[component] = client
	}
	return others, nil
}

func labelNodes(ctx context.Context, client *kube.Client, nodes []string, labels map[string]string) error {
	if len(labels) == 0 {
		return nil
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	for i := 0; i < len(nodes) && err == nil; i++ {
		_, err = client.Core.Nodes().Patch(ctx, nodes[i], types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("labelling the nodes: %w", err)
	}
	return nil
}

// reportsOften reports whether the scenario sets how often a kubelet writes its Node, which is then no loop.
func (w *walker) reportsOften() bool {
	s := w.Job.Scenario
	keys := slices.Concat(slices.Collect(maps.Keys(s.Cluster.KubeletConfig)), slices.Collect(maps.Keys(s.WhileOn.KubeletConfig)),
		slices.Collect(maps.Keys(s.Cluster.Flags[matrix.Kubelet])), slices.Collect(maps.Keys(s.WhileOn.Flags[matrix.Kubelet])))
	return slices.ContainsFunc(keys, func(key string) bool {
		return key == "nodeStatusReportFrequency" || key == "nodeStatusUpdateFrequency" || key == "node-status-update-frequency"
	})
}

// health records the components' exits, and fails if the cluster is not whole.
func (w *walker) health(ctx context.Context) error {
	exits, err := w.cluster.Health(ctx)
	w.logs.exits = append(w.logs.exits, exits...)
	for _, c := range w.active {
		out := &c.Result.Phases[w.phaseOf(c)]
		for _, exit := range exits {
			out.Exits = append(out.Exits, report.Exit{Component: string(exit.Component), Code: exit.Code})
		}
	}
	if err != nil {
		return fmt.Errorf("the cluster broke, so nothing that it showed in this phase counts: %w", err)
	}
	return nil
}

// note records what a transition confirmed.
func (w *walker) note(transition clusters.Transition) {
	releases, confirmed, defaults := map[string]string{}, map[string]string{}, map[string]map[string]bool{}
	for component, says := range transition.Confirmed {
		name := string(component)
		releases[name] = says.Release
		if w.Job.HasAxis(component) {
			confirmed[name] = says.Source
			continue
		}
		for _, gate := range w.Job.Scenario.Gates {
			if state, ok := says.Gates[gate]; ok {
				if defaults[name] == nil {
					defaults[name] = map[string]bool{}
				}
				defaults[name][gate] = state.Enabled
			}
		}
	}
	for _, c := range w.active {
		out := &c.Result.Phases[w.phaseOf(c)]
		out.Releases, out.Confirmed = releases, confirmed
		for _, component := range w.Job.Components() {
			if w.phaseOf(c) > 0 && slices.Contains(transition.Restarted, component) {
				out.Restarted = append(out.Restarted, string(component))
			}
		}
	}
	w.out.State = w.Job.DescribePhase(w.Walk.Phases[w.position])
	if releases[string(matrix.APIServer)] == w.Job.Release || w.out.Defaults == nil {
		w.out.Defaults = defaults
	}
}
