package sweep

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/harness/internal/openapi"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/matrix"
)

func TestAPoolsFailureIsTracedOnTheScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider := &fake.Provider{Flip: func(c *fake.Cluster) error {
			if c.Number != 1 && c.Number != 4 || c.On(matrix.APIServer) { // the pool, and after the control the second gate alone
				return nil
			}
			return &clusters.StartError{Component: matrix.APIServer, Reason: "bad setting"}
		}}
		var last harness.Event
		o := harness.Options{
			Provider: provider, Releases: []string{"1.33.4"}, Out: t.TempDir(), Parallel: 1,
			Cases: []matrix.Selector{{matrix.APIServer: checks.Rollback}}, Progress: func(e harness.Event) { last = e },
		}
		p := &Plan{options: Options{Options: o}}
		require.NoError(t, p.checkOptions(t.Context()))
		r := &run{
			Plan: p, Release: &survey.Release{Version: "1.33.4"}, targets: []string{"First", "Second"},
			checks: map[string]*checks.Gate{}, cases: map[string]map[string]report.Case{},
		}
		accepted := objects.Answer{Code: 201}
		config := &objects.Candidate{Kind: &openapi.Kind{}, Answer: accepted, Object: objects.Manifest{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": objects.Manifest{"name": objects.Name},
		}}
		config.Kind.Kind = "ConfigMap"
		for _, name := range r.targets {
			r.Gates = append(r.Gates, &survey.Gate{Name: name, Evidence: []report.Evidence{{}}, Witnesses: []survey.Witness{{Candidate: config, Off: accepted, Innermost: true}}})
		}
		var stats report.Stats
		r.flipAll(t.Context(), r.writeChecks(), &stats)
		require.NoError(t, r.schedule.Close())

		first, second := r.gateReport(r.Gates[0], nil, report.Result{}), r.gateReport(r.Gates[1], nil, report.Result{})
		assert.Equal(t, report.Pass, first.Cases[0].Verdict, first.Cases[0].Reason)
		assert.Equal(t, report.Fail, second.Cases[0].Verdict, second.Cases[0].Reason)
		assert.Len(t, second.Sweep.Findings, 1)
		assert.Equal(t, "logs/Second/1.33.4-4", second.Cases[0].Logs)
		assert.DirExists(t, filepath.Join(o.Out, "logs", "pools", "1.33.4-1"))
		assert.DirExists(t, filepath.Join(o.Out, "logs", "pools", "1.33.4-2"), "the control's")
		assert.FileExists(t, filepath.Join(o.Out, "scenarios", "Second.yaml"))
		assert.Equal(t, []int{4, 2, 2, 0}, []int{stats.Clusters, last.Done, last.Total, provider.Open()})

		// The cluster of the shrunk case starts, so nothing smaller is confirmed, and the issue says so.
		r.reproduceAll(t.Context(), &stats)
		require.NoError(t, errors.Join(r.errs...))
		assert.Empty(t, second.Sweep.Findings[0].Scenario)
		assert.Contains(t, second.Sweep.Findings[0].BugReport, "have not shown the fault by themselves")
		assert.Zero(t, provider.Open())

		// Now it fails whenever the API server's gate is off, which needs no flip, no object and no other component.
		provider.Flip = func(c *fake.Cluster) error {
			return lo.Ternary[error](c.On(matrix.APIServer), nil, &clusters.StartError{Component: matrix.APIServer, Reason: "bad setting"})
		}
		r.reproduceAll(t.Context(), &stats)
		small, err := parse("small.yaml", []byte(second.Sweep.Findings[0].Scenario))
		require.NoError(t, err)
		assert.Equal(t, []matrix.Phase{{matrix.APIServer: {}}}, small.Cases[0].Phases)
		assert.Empty(t, small.Objects)
		assert.Empty(t, small.Cluster.RuntimeConfig)
		assert.Contains(t, second.Sweep.Findings[0].BugReport, "1. Start a cluster that runs kube-apiserver with `--feature-gates=Second=false`.")
	})
}

func TestEveryCaseHasAControl(t *testing.T) {
	p := &Plan{options: Options{Options: harness.Options{Provider: &fake.Provider{}, Releases: []string{"1.33.4"}}}}
	require.NoError(t, p.checkOptions(t.Context()))
	r := &run{Plan: p, Release: &survey.Release{Version: "1.33.4"}}
	require.Len(t, p.outline.Cases, 3)
	for _, c := range p.outline.Cases {
		added, err := r.prepare(flip{gates: []*checks.Gate{checks.Control(r.Release)}, Case: c})
		require.NoError(t, err)
		assert.Equal(t, c.Phases, added.Case.Phases)
	}
}
