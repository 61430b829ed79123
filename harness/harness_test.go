package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// gated has a gate without which a Secret is refused, and a new pod makes the scheduler exit.
func gated(tb testing.TB, o Options) Options {
	o.Releases, o.Out, o.Parallel = []string{"1.33.4"}, tb.TempDir(), 1
	o.Provider = &fake.Provider{Admit: func(c *fake.Cluster, object *unstructured.Unstructured) error {
		if on := c.On(matrix.APIServer); object.GetKind() == "Secret" && !on {
			return apierrors.NewBadRequest("the gate is off")
		} else if object.GetKind() == "Pod" && !on {
			c.Exit(clusters.Exit{Component: matrix.Scheduler, Code: 1})
		}
		return nil
	}}
	return o
}

func run(t *testing.T, o Options, scenario string) *report.Report {
	t.Helper()
	p, err := Prepare(t.Context(), []*scenarios.Scenario{fake.Scenario(t, scenario)}, o)
	require.NoError(t, err)
	r, err := p.Run(t.Context())
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(o.Out, "report.json"))
	return r
}

func TestKeptClustersSayWhatIsInThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var kept []KeptCluster
		run(t, gated(t, Options{Keep: func(_ context.Context, all []KeptCluster) { kept = all }}), "matrix: {apiserver: [disable]}\nchecks: [{name: c, each: [{create: config}]}]")
		assert.Equal(t, "[{kubeconfig-1 apiserver off [{check-0001 apiserver=disable c}]}]", fmt.Sprint(kept))
	})
}

func TestOnlyTheChosenChecksRun(t *testing.T) {
	const scenario = `matrix: {apiserver: [off]}
checks: [{name: wanted, each: [{create: config}]}, {name: other, each: [{create: secret}, {create: pod}]}]
known: [{check: other, message: gate is off, reason: r}, {invariant: no-panics, message: exits, reason: r}]`
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, report.Pass, run(t, gated(t, Options{Checks: regexp.MustCompile("^want")}), scenario).Scenarios[0].Verdict)
	})
	_, err := Prepare(t.Context(), []*scenarios.Scenario{fake.Scenario(t, scenario)}, gated(t, Options{Checks: regexp.MustCompile("none")}))
	require.ErrorAs(t, err, new(*UsageError))
	assert.ErrorContains(t, err, "matches no check's name, such as:\n  wanted\n  other")
}

func TestOnlyAChecksOwnStepsNoticeAMutation(t *testing.T) {
	for checks, want := range map[string]string{
		`[{name: c, each: [{create: secret, rejected: "!apiserver", message: gate}]}]`: "can fail",
		`[{name: c, each: [{create: config}]}]`:                                        "noticed nothing",
		`[{name: c, each: [{expect: "false"}]}]`:                                       "could not tell",
		// Inverted, the invariant fails in one case, and the entry is stale in the other.
		`[{name: c, each: [{create: pod}]}]` + "\nknown: [{invariant: no-panics, if: '!apiserver', message: exits, reason: r}]": "noticed nothing",
	} {
		synctest.Test(t, func(t *testing.T) {
			found, err := Mutate(t.Context(), []*scenarios.Scenario{fake.Scenario(t, "matrix: {apiserver: [off, on]}\nchecks: "+checks)}, gated(t, Options{Progress: func(Event) {}}))
			require.NoError(t, err)
			assert.Contains(t, found[0].String(), "s on 1.33.4: "+want)
			assert.Equal(t, []bool{want == "noticed nothing", want == "could not tell"}, []bool{found[0].NoticedNothing, found[0].Erred})
		})
	}
}

// BenchmarkPlanAndReport loads, plans and reports 1,000 and 10,000 cases, which do not run.
func BenchmarkPlanAndReport(b *testing.B) {
	const rest = "checks: [{name: c, each: [{create: config}]}]\nsequences: {a: [off, off, on], b: [on, on, off], c: [off, on, off], d: [on, restart], e: [off, restart]}\n"
	ended, cancel := context.WithCancel(b.Context())
	cancel()
	measure := func(axes string) (seconds, bytes float64) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began := time.Now()
		p, err := Prepare(b.Context(), []*scenarios.Scenario{fake.Scenario(b, rest+"matrix: {"+axes+"}")}, gated(b, Options{}))
		require.NoError(b, err)
		_, err = p.Run(ended)
		require.NoError(b, err)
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
