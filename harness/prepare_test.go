package harness

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const twoAxes = "matrix: {apiserver: all, kubelet: all}\n"

func scenario(tb testing.TB, more string) *scenarios.Scenario {
	tb.Helper()
	all, err := scenarios.Parse("s.yaml", []byte(`apiVersion: gatematrix/v1
kind: Scenario
name: s
title: t
gate: G
objects: {o: {apiVersion: v1, kind: ConfigMap}}
checks: [{name: c, each: [{create: o}]}]
`+more))
	require.NoError(tb, err)
	return all[0]
}

// answering is a provider that can be asked about gates, but makes no cluster.
type answering func(args string) string

func (answering) Name() string                                              { return "test" }
func (answering) MixesReleases() bool                                       { return false }
func (answering) Prepare(_ context.Context, release string) (string, error) { return release, nil }
func (answering) Create(context.Context, clusters.Spec) (clusters.Cluster, error) {
	return nil, errors.New("no room")
}

func (a answering) Ask(_ context.Context, _ string, _ clusters.Component, args ...string) (string, error) {
	if a == nil {
		return "", nil
	}
	return a(strings.Join(args, " ")), nil
}

func prepare(tb testing.TB, o Options, all ...*scenarios.Scenario) (*Plan, error) {
	tb.Helper()
	if o.Provider == nil {
		o.Provider = answering(nil)
	}
	o.Releases, o.Out = []string{"1.33.4"}, tb.TempDir()
	return Prepare(tb.Context(), all, o)
}

func TestDependentsGoOffWithTheGate(t *testing.T) {
	p, err := prepare(t, Options{Provider: answering(func(args string) string {
		for _, pair := range [][2]string{{"G", "Child"}, {"Child", "Grandchild"}} {
			if strings.Contains(args, pair[0]+"=false") && !strings.Contains(args, pair[1]+"=false") {
				return fmt.Sprintf("%s is enabled, but depends on features that are disabled: [%s]", pair[1], pair[0])
			}
		}
		return ""
	})}, scenario(t, twoAxes))
	require.NoError(t, err)
	state := p.jobs[0].state(matrix.Phase{matrix.APIServer: {On: true}, matrix.Kubelet: {}}, nil)
	assert.Equal(t, map[string]bool{"G": true}, state[clusters.APIServer].Gates)
	assert.Equal(t, map[string]bool{"G": false, "Child": false, "Grandchild": false}, state[clusters.Kubelet].Gates)
	assert.Empty(t, state[clusters.Scheduler].Gates)
	assert.Contains(t, p.jobs[0].notes[0], "turned off with it: Child, Grandchild")
}

func TestWhatCannotRunIsAUsageError(t *testing.T) {
	locked := answering(func(string) string { return "cannot set feature gate G to false, feature is locked to true" })
	for want, c := range map[string]struct {
		options Options
		more    string
	}{
		"the kubelet has no --emulated-version": {Options{Provider: locked}, twoAxes},
		"no version that it can emulate":        {Options{Provider: locked}, "matrix: {apiserver: all}"},
		"it is for Kubernetes <1.30":            {Options{}, twoAxes + `kubernetes: "<1.30"`},
		"runs one release at a time":            {Options{}, "sequences: {up: [on@1.33.4, on@1.34.3]}\nmatrix: {apiserver: [up]}"},
		"--shard-index 2 is out of range":       {Options{ShardIndex: 2, ShardCount: 2}, twoAxes},
	} {
		_, err := prepare(t, c.options, scenario(t, c.more))
		require.ErrorAs(t, err, new(*UsageError), want)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnUnreleasedGateRunsOnlyTheOffCase(t *testing.T) {
	unknown := answering(func(string) string { return "unrecognized feature gate: G" })
	p, err := prepare(t, Options{Provider: unknown}, scenario(t, twoAxes+"unreleased: true"))
	require.NoError(t, err)
	cases := p.jobs[0].runnable()
	require.Len(t, cases, 1)
	assert.Equal(t, "apiserver=off,kubelet=off", cases[0].ID)
	assert.Empty(t, p.jobs[0].state(cases[0].Phases[0], nil)[clusters.APIServer].Gates)
}

func TestOnlyWhatChangesIsRestarted(t *testing.T) {
	j := &job{scenario: scenario(t, "matrix: {apiserver: all, scheduler: all}")}
	phase := func(api, scheduler matrix.State) matrix.Phase {
		return matrix.Phase{matrix.APIServer: api, matrix.Scheduler: scheduler}
	}
	off, on, again := matrix.State{}, matrix.State{On: true}, matrix.State{Restart: true}
	assert.Equal(t, []clusters.Component{clusters.APIServer, clusters.ControllerManager}, j.restarts(phase(off, off), phase(on, off)))
	assert.Equal(t, []clusters.Component{clusters.Scheduler}, j.restarts(phase(off, again), phase(off, again)))
	assert.Empty(t, j.restarts(phase(off, again), phase(off, off)))
}

func TestShardsHoldEveryCaseOnce(t *testing.T) {
	big, small := scenario(t, twoAxes), scenario(t, "matrix: {apiserver: all}")
	for _, count := range []int{2, 3, 7, 40} {
		seen := map[string]int{}
		for index := range count {
			// Shards may run on machines of any size.
			p, err := prepare(t, Options{ShardIndex: index, ShardCount: count, Parallel: index + 1}, big, small)
			require.NoError(t, err)
			for _, j := range p.jobs {
				for _, walk := range j.walks {
					for _, visit := range walk.Visits {
						seen[visit.Case.ID]++
					}
				}
			}
		}
		assert.Len(t, seen, 30)
		for id, times := range seen {
			assert.Equal(t, 1, times, id)
		}
	}
}

func TestWithoutAClusterEveryCaseIsAnError(t *testing.T) {
	p, err := prepare(t, Options{Parallel: 1}, scenario(t, twoAxes))
	require.NoError(t, err)
	r, err := p.Run(t.Context())
	require.NoError(t, err)
	require.Len(t, r.Scenarios[0].Cases, 25)
	for _, c := range r.Scenarios[0].Cases {
		assert.Equal(t, report.Error, c.Verdict)
		assert.Equal(t, "creating a cluster: no room", c.Reason)
	}
	assert.Equal(t, maxBootFailures, r.Stats.Clusters)
}

// BenchmarkPlanAndReport loads, plans and reports 1,000 and 10,000 cases, which do not run.
func BenchmarkPlanAndReport(b *testing.B) {
	const sequences = "sequences: {a: [off, off, on], b: [on, on, off], c: [off, on, off], d: [on, restart], e: [off, restart]}\n"
	measure := func(axes string) (seconds, bytes float64) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began := time.Now()
		p, err := prepare(b, Options{}, scenario(b, sequences+"matrix: {"+axes+"}"))
		require.NoError(b, err)
		require.NoError(b, report.Write(p.options.Out, (&run{Plan: p}).report(began, true)))
		runtime.ReadMemStats(&after)
		return time.Since(began).Seconds(), float64(after.TotalAlloc - before.TotalAlloc)
	}
	for b.Loop() {
		small, smallBytes := measure("apiserver: all, scheduler: all, kubelet: all")
		large, largeBytes := measure("apiserver: all, controllerManager: all, scheduler: all, kubelet: all")
		b.ReportMetric(large, "s/10000-cases")
		b.ReportMetric(large/small, "x-time/10x-cases")
		b.ReportMetric(largeBytes/smallBytes, "x-memory/10x-cases")
	}
}

func TestAWalkThatMustWaitForAPlaceCostsARound(t *testing.T) {
	c := costs{phase: 10}
	assert.InDelta(t, 70, c.finish([]float64{7, 7, 7}, 3), 0)
	assert.InDelta(t, 140, c.finish([]float64{7, 7, 7}, 2), 0)
	assert.InDelta(t, 70, c.finish([]float64{3, 4, 7}, 2), 0)
	assert.Zero(t, c.finish(nil, 2))
}
