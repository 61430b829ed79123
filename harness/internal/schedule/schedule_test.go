package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	three   = "matrix: {apiserver: [off, on, disable]}\n"
	creates = "checks: [{name: c, each: [{create: config}]}]\n"
	// failsOnDisable fails in the second phase of apiserver=disable alone.
	failsOnDisable = "checks: [{name: c, each: [{expect: apiserver == first.apiserver}]}]\n"
)

// trial is one run on fake clusters, one at a time.
type trial struct {
	*fake.Provider
	Options
	ctx context.Context //nolint:containedctx // it is the test's input

	out    string
	report *report.Report
	events []Event
}

func (tr *trial) run(t *testing.T, scenario string) *trial {
	t.Helper()
	if tr.Provider == nil {
		tr.Provider = &fake.Provider{}
	}
	if tr.ctx == nil {
		tr.ctx = t.Context()
	}
	if tr.Progress == nil {
		tr.Progress = func(e Event) { tr.events = append(tr.events, e) }
	}
	p, err := plan.New(t.Context(), []*scenarios.Scenario{fake.Scenario(t, scenario)}, plan.Options{Provider: tr.Provider, Releases: []string{"1.33.4"}, Parallel: 1})
	require.NoError(t, err)
	tr.out = t.TempDir()
	tr.Shared, tr.Again = walk.NewShared(tr.Provider, tr.out), func(_ *plan.Job, id string) string { return "again " + id }
	r := Execute(tr.ctx, p, tr.Options)
	tr.report = r.Report()
	assert.Len(t, r.Kept(), tr.Open())
	require.NoError(t, r.Close())
	assert.Zero(t, tr.Open(), "every cluster is removed")
	return tr
}

// verdicts reads "pass pass fail", in the order of the scenario's cases.
func (tr *trial) verdicts() string {
	var all []string
	for _, c := range tr.report.Scenarios[0].Cases {
		all = append(all, string(c.Verdict))
	}
	return strings.Join(all, " ")
}

func (tr *trial) of(sequence string) report.Case {
	cases := tr.report.Scenarios[0].Cases
	return cases[slices.IndexFunc(cases, func(c report.Case) bool { return c.ID == "apiserver="+sequence })]
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestCasesShareACluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := (&trial{}).run(t, "matrix: {apiserver: all}\nchecks: [{name: c, each: [{create: pod}, {create: config}]}]")
		assert.Equal(t, "pass pass pass pass pass", tr.verdicts())
		assert.Equal(t, []int{1, 2}, []int{tr.report.Stats.Clusters, tr.report.Stats.Transitions})
		var held []string
		for _, result := range tr.of("disable").Phases[1].Results[1:] {
			held = append(held, result.Invariant)
		}
		assert.Len(t, held, len(scenarios.Invariants())-1, "all but writes-accepted had something to judge: %v", held)
		last := tr.events[len(tr.events)-1]
		assert.Equal(t, []int{5, 5}, []int{last.Done, last.Total})
	})
}

func TestAFailureKeepsWhoWroteItsObject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Admit: func(c *fake.Cluster, o *unstructured.Unstructured) error {
			c.Write(clusters.Write{User: "ann", Verb: "patch", Resource: "configmaps", Namespace: o.GetNamespace(), Name: o.GetName(), Code: 409, Message: "not hunter22"})
			return nil
		}}}).run(t, `matrix: {apiserver: [on]}
checks: [{name: c, each: [{create: secret, with: {stringData: {a: hunter22}}}, {create: config}, {expect: self.data.colour == "blue", within: 1s}]}]`)
		c := tr.of("on")
		history := judge.With(c, report.Fail)[0].History
		assert.Contains(t, history.Manifest, "colour: red")
		assert.Equal(t, "409 not <redacted>", history.Writes[1].Answer)
		lines, err := os.ReadFile(filepath.Join(tr.out, c.Logs, "writes.jsonl"))
		require.NoError(t, err)
		assert.Regexp(t, `"phase":1,"user":"ann","verb":"patch","resource":"configmaps","name":"config-\w+","answer":"409 not <redacted>","case":"apiserver=on","check":"c"`, string(lines))
		assert.NotContains(t, string(lines), "hunter22")
	})
}

func TestConfirmingAlone(t *testing.T) {
	inBubble(t, "a failure is shown at once, and published once it is confirmed", func(t *testing.T) {
		tr := (&trial{}).run(t, three+failsOnDisable)
		assert.Equal(t, "pass pass fail", tr.verdicts())
		assert.True(t, tr.of("disable").Rerun)
		first := slices.IndexFunc(tr.events, func(e Event) bool { return e.Unconfirmed != nil })
		require.Positive(t, first)
		assert.Equal(t, "again apiserver=disable", tr.events[first].Unconfirmed.Again)
		assert.Less(t, first, slices.IndexFunc(tr.events, func(e Event) bool { return e.Cluster == 2 }))
	})
	inBubble(t, "also when an error stands beside it", func(t *testing.T) {
		tr := (&trial{}).run(t, three+`checks:
  - {name: c, each: [{expect: apiserver == first.apiserver}]}
  - {name: d, each: [{expect: "apiserver == first.apiserver || 1 / (phase - 1) == 0"}]}`)
		assert.Equal(t, "pass pass error", tr.verdicts())
		assert.True(t, tr.of("disable").Rerun)
		assert.Len(t, judge.With(tr.of("disable"), report.Fail), 1)
	})
	inBubble(t, "a failure that only sharing brings is an error", func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Admit: func(c *fake.Cluster, o *unstructured.Unstructured) error {
			if c.Number == 1 && !c.On(matrix.APIServer) && o.GetKind() == "ConfigMap" {
				return apierrors.NewBadRequest("no")
			}
			return nil
		}}}).run(t, three+creates)
		assert.Equal(t, "error pass error", tr.verdicts())
		assert.Contains(t, tr.of("off").Reason, "was a pass alone")
		assert.Empty(t, judge.With(tr.of("off"), report.Fail), "nothing is blamed on Kubernetes")
	})
	inBubble(t, "unless asked not to", func(t *testing.T) {
		tr := (&trial{Options: Options{Unconfirmed: true}}).run(t, three+failsOnDisable)
		assert.Equal(t, "pass pass fail", tr.verdicts())
		assert.Equal(t, 1, tr.report.Stats.Clusters)
	})
	inBubble(t, "a case that another has crowded out counts as it does alone", func(t *testing.T) {
		var pods [9]atomic.Int32
		tr := (&trial{Provider: &fake.Provider{Admit: func(c *fake.Cluster, o *unstructured.Unstructured) error {
			if o.GetKind() == "Pod" && pods[c.Number].Add(1) > 1 {
				o.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "PodScheduled", "status": "False", "message": "1 Insufficient cpu"}}}
			}
			return nil
		}}}).run(t, three+`checks: [{name: c, setup: [{create: pod}, {expect: 'condition(self, "Ready") == "True"'}]}]`)
		assert.Equal(t, "pass pass pass", tr.verdicts())
		assert.Equal(t, 3, tr.report.Stats.Clusters)
	})
}

const panicLog = "E1226 08:00:00.000000       1 runtime.go:78] Observed a panic: boom\ngoroutine 7 [running]:\nk8s.io/kubernetes/pkg/x.Sync()\n\t/x.go:1 +0x1\n"

func TestAPanicFailsOnlyTheCaseThatCausesIt(t *testing.T) {
	const podOnDisable = "checks: [{name: c, each: [{create: config}, {create: pod, if: apiserver != first.apiserver}]}]"
	panics := func(when func(*fake.Cluster) bool) *fake.Provider {
		return &fake.Provider{Admit: func(c *fake.Cluster, o *unstructured.Unstructured) error {
			if o.GetKind() == "Pod" && when(c) {
				c.Log(matrix.Scheduler, panicLog)
			}
			return nil
		}}
	}
	inBubble(t, "its neighbour passes", func(t *testing.T) {
		tr := (&trial{Provider: panics(func(*fake.Cluster) bool { return true })}).run(t, three+podOnDisable)
		assert.Equal(t, "pass pass fail", tr.verdicts())
		assert.Equal(t, "scheduler panics: boom, in k8s.io/kubernetes/pkg/x.Sync", judge.With(tr.of("disable"), report.Fail)[0].Message)
		assert.Contains(t, fmt.Sprint(tr.of("disable").Phases[1].Log), "{scheduler /x.go:1 +0x1}")
	})
	inBubble(t, "one that no case has alone is never a pass", func(t *testing.T) {
		tr := (&trial{Provider: panics(func(c *fake.Cluster) bool { return c.Number == 1 })}).run(t, three+podOnDisable)
		assert.Equal(t, "error pass error", tr.verdicts())
	})
}

func TestFaults(t *testing.T) {
	inBubble(t, "a cluster that breaks costs only the cases on it", func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Admit: func(c *fake.Cluster, _ *unstructured.Unstructured) error {
			if c.Number == 1 {
				c.Break(errors.New("etcd is gone"))
			}
			return nil
		}}}).run(t, three+creates)
		assert.Equal(t, "pass error error", tr.verdicts())
		assert.Contains(t, tr.of("on").Reason, "etcd is gone")
	})
	inBubble(t, "a component that will not start fails the cases that need it", func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Flip: func(c *fake.Cluster) error {
			if c.On(matrix.APIServer) {
				return nil
			}
			c.Log(matrix.APIServer, "E1226 08:00:00.000000       1 run.go:72] bad setting\n")
			return &clusters.StartError{Component: matrix.APIServer, Reason: "bad setting"}
		}}}).run(t, three+creates)
		assert.Equal(t, "fail pass fail", tr.verdicts())
		assert.Equal(t, scenarios.ComponentsStart, judge.With(tr.of("off"), report.Fail)[0].Invariant)
		assert.Len(t, tr.of("off").Phases[0].Log, 1)
	})
	inBubble(t, "what a provider lacks is a skip", func(t *testing.T) {
		assert.Equal(t, "skip skip", (&trial{}).run(t, "matrix: {apiserver: [on], apiserver2: [off, on]}\n"+creates).verdicts())
	})
	inBubble(t, "three boots that fail end the job", func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Boot: func(*fake.Cluster) error { return errors.New("no room") }}}).run(t, "matrix: {apiserver: all, kubelet: all}\n"+creates)
		assert.Equal(t, maxBootFailures, tr.report.Stats.Clusters)
		for _, c := range tr.report.Scenarios[0].Cases {
			assert.Equal(t, "error creating a cluster: no room", fmt.Sprint(c.Verdict, " ", c.Reason))
		}
	})
	inBubble(t, "a crash of our own costs no report", func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Flip: func(c *fake.Cluster) error {
			if c.Flips() > 0 {
				panic("our own")
			}
			return nil
		}}}).run(t, three+creates)
		assert.Equal(t, "error pass error", tr.verdicts())
		assert.Contains(t, tr.of("disable").Reason, "gatematrix crashed")
	})
	inBubble(t, "a runaway ends its check, and hides no other", func(t *testing.T) {
		tr := (&trial{Provider: &fake.Provider{Admit: func(c *fake.Cluster, o *unstructured.Unstructured) error {
			if o.GetKind() == "Secret" {
				time.AfterFunc(time.Second, func() {
					for i := range 250 {
						c.Add(o, "ConfigMap", fmt.Sprint("made-", i))
					}
				})
			}
			return nil
		}}}).run(t, `matrix: {apiserver: [disable]}
checks:
  - {name: runs away, each: [{create: secret}, {hold: "true", for: 1h}]}
  - {name: is false, finally: [{expect: "false"}]}
known: [{invariant: writes-settle, message: over the limit of 200, reason: r}]`)
		c := tr.of("disable")
		assert.Len(t, judge.With(c, report.Known), 1)
		assert.Equal(t, "fail is false", fmt.Sprint(c.Verdict, " ", judge.With(c, report.Fail)[0].Check))
		assert.Less(t, c.Seconds, 60.0)
	})
}

func TestEndingEarly(t *testing.T) {
	for name, cluster := range map[string]int{"an interruption leaves errors": 1, "and publishes no failure unconfirmed": 2} {
		inBubble(t, name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			tr := (&trial{ctx: ctx, Provider: &fake.Provider{Flip: func(c *fake.Cluster) error {
				if c.Number == cluster && c.Flips() == 1 {
					cancel()
				}
				return nil
			}}}).run(t, three+failsOnDisable)
			assert.Equal(t, map[int]string{1: "error pass error", 2: "pass pass error"}[cluster], tr.verdicts())
			assert.Empty(t, judge.With(tr.of("disable"), report.Fail))
		})
	}
	inBubble(t, "--fail-fast stops at the first confirmed failure", func(t *testing.T) {
		tr := (&trial{Options: Options{FailFast: true}}).run(t, "exclusive: true\nmatrix: {apiserver: [on, re-enable]}\nchecks: [{name: c, each: [{expect: '!apiserver'}]}]")
		assert.Equal(t, "skip fail", tr.verdicts())
		assert.Zero(t, tr.report.Stats.Transitions, "the case ends with the phase that fails")
	})
	inBubble(t, "progress and --fail-fast see what a mode adds", func(t *testing.T) {
		tr := (&trial{Options: Options{FailFast: true, Finished: func(c *judge.Case) bool {
			c.Add(0, report.Result{Verdict: report.Fail, Message: "added"})
			c.Conclude()
			return false
		}}}).run(t, "exclusive: true\nmatrix: {apiserver: [on, disable]}\n"+creates)
		assert.Equal(t, "skip fail", tr.verdicts())
		assert.Equal(t, report.Fail, tr.events[slices.IndexFunc(tr.events, func(e Event) bool { return e.Case != nil })].Case.Verdict)
	})
	inBubble(t, "a mode may have seen enough", func(t *testing.T) {
		tr := (&trial{Options: Options{Finished: func(c *judge.Case) bool { return len(c.Records) == 1 }}}).run(t, "matrix: {apiserver: all, kubelet: all}\n"+creates)
		assert.Less(t, tr.report.Stats.Transitions, 5)
	})
}

func TestAModeAddsCasesToARunningSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider := &fake.Provider{}
		var shown, logs []string
		r := New(t.Context(), &plan.Plan{Options: plan.Options{Provider: provider, Parallel: 1}}, Options{Shared: walk.NewShared(provider, t.TempDir()), FailFast: true, Progress: func(e Event) {
			if assert.Nil(t, e.Unconfirmed); e.Case != nil {
				shown = append(shown, fmt.Sprintf("%s %s %d/%d", e.Scenario, e.Case.Verdict, e.Done, e.Total))
			}
		}})
		added := func(name, sequence string, finished func(report.Case)) Added {
			s := fake.Scenario(t, "matrix: {apiserver: ["+sequence+"]}\n"+failsOnDisable)
			return Added{
				Job: plan.NewJob(s, "1.33.4"), Case: s.Cases[0],
				Logs:     func(cluster int) string { return fmt.Sprint("logs/", name, cluster) },
				Finished: func(c report.Case, _ bool) { logs = append(logs, c.Logs); finished(c) },
			}
		}
		publish := func(c report.Case) { r.Publish(Event{Scenario: "gate", Case: &c}) }
		r.Expect(2)
		r.Add(added("pool", "re-enable", func(c report.Case) {
			assert.Equal(t, report.Fail, c.Verdict)
			assert.NotEmpty(t, c.Phases[2].Results[0].Steps, "--fail-fast does not end an added case early")
			r.Add(added("alone", "disable", publish))
		}), added("other", "on", publish))
		r.Wait()
		require.NoError(t, r.Close())
		assert.Equal(t, []string{"logs/pool1", "logs/alone2"}, logs)
		assert.Equal(t, []string{"gate fail 1/2"}, shown)
		assert.True(t, r.Halted())
	})
}

func TestASlowTerminalStallsNoCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := (&trial{Options: Options{Progress: func(Event) { time.Sleep(time.Hour) }}}).run(t, three+creates)
		assert.Less(t, tr.of("disable").Seconds, 60.0)
	})
}

func TestOnlyTheLastClustersAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open, tr := 0, &trial{Provider: &fake.Provider{}}
		tr.Keep, tr.Boot = true, func(*fake.Cluster) error { open = max(open, tr.Open()); return nil }
		tr.run(t, "exclusive: true\n"+three+creates)
		assert.Equal(t, 2, open, "one is kept while the next runs")
	})
}

func TestACrashOfAModeIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider, s := &fake.Provider{}, fake.Scenario(t, "matrix: {apiserver: [on]}\n"+creates)
		r := New(t.Context(), &plan.Plan{Options: plan.Options{Provider: provider, Parallel: 1}}, Options{Shared: walk.NewShared(provider, t.TempDir())})
		r.Expect(1)
		r.Add(Added{Job: plan.NewJob(s, "1.33.4"), Case: s.Cases[0], Logs: func(int) string { return "logs/s" }, Finished: func(report.Case, bool) { panic("no such case") }})
		r.Wait()
		assert.ErrorContains(t, r.Close(), "gatematrix crashed, please report this: no such case")
	})
}
