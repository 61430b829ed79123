package probe

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// record shows a recorder an object in every phase of the matrix. An empty status means a refusal.
func record(t *testing.T, status func(history) string) (*Recorder, *report.Report, []observation) {
	t.Helper()
	o := options(object("v1", "Service", "name: p", ""))
	s, err := Scenario(o)
	require.NoError(t, err)
	recorder, ran := NewRecorder(o), report.Scenario{Kubernetes: "1.33.4"}
	var all []observation
	for _, c := range s.Cases {
		ran.Cases = append(ran.Cases, report.Case{ID: c.ID, Verdict: report.Pass})
		for i := range c.Phases {
			seen := observation{Release: ran.Kubernetes, History: c.Phases[:i+1]}
			if text := status(seen.History); text != "" {
				seen.Objects = []observed{{Root: "service-p"}}
				require.NoError(t, yaml.Unmarshal([]byte("status: "+text), &seen.Objects[0].Content))
			} else if i == 0 {
				seen.Results = []report.Result{{Steps: []report.Step{{Object: "service-p", Refusal: "no"}}}}
			}
			recorder.Observe(seen)
			all = append(all, seen)
		}
	}
	return recorder, &report.Report{Scenarios: []report.Scenario{ran}}, all
}

func described(r *Recorder) string {
	var b strings.Builder
	r.Describe(&b)
	return b.String()
}

func TestChanceAndRestartsAreNoDifference(t *testing.T) {
	n := 0
	recorder, _, _ := record(t, func(h history) string {
		n++
		return fmt.Sprintf(`{random: %d, age: %d, bounced: %t, podIP: "%d", message: "%s"}`, n, len(h), h[0][matrix.Kubelet] != h[len(h)-1][matrix.Kubelet], n, h.key())
	})
	assert.Contains(t, described(recorder), "Service/p: no difference")
	assert.NoError(t, recorder.Err())
}

func TestAManifestThatIsAlwaysRefusedIsAnError(t *testing.T) {
	recorder, _, _ := record(t, func(history) string { return "" })
	assert.ErrorContains(t, recorder.Err(), "Service/p is refused on 1.33.4 whatever the gate's state: no")
}

func TestDifferencesAreDescribedAndPinned(t *testing.T) {
	recorder, run, seen := record(t, func(h history) string {
		if !h[0][matrix.APIServer].On {
			return ""
		} else if h[len(h)-1][matrix.Kubelet].On {
			return `{conditions: [{type: New, status: "True"}], list: [1], empty: {}}`
		}
		return `{conditions: [{type: Old}]}`
	})
	assert.Contains(t, described(recorder), "refused: created with apiserver off\n")
	assert.Contains(t, described(recorder), "status.conditions[type=New].status\n      \"True\"    kubelet is on\n      absent    kubelet is off\n")

	text, err := recorder.Pin(run)
	require.NoError(t, err)
	pinned, err := scenarios.Parse("pinned.yaml", text)
	require.NoError(t, err)
	assert.Equal(t, "!first.apiserver", pinned[0].Checks[1].If.String())
	judged := 0
	for _, o := range seen {
		for _, step := range pinned[0].Checks[0].Each {
			if len(o.Objects) == 0 || step.Expr == nil {
				continue
			}
			on := o.History[len(o.History)-1][matrix.Kubelet].On
			for _, told := range []bool{on, !on} {
				holds, err := step.Expr.Eval(scenarios.Vars{Self: o.Objects[0].Content, Now: map[matrix.Component]bool{matrix.Kubelet: told}})
				require.NoError(t, err)
				assert.Equal(t, told == on, holds, step.Text)
				judged++
			}
		}
	}
	assert.Positive(t, judged)
}

// observation is what a case's objects were like when a phase had settled.
type observation struct {
	Release string
	History history
	Results []report.Result
	Objects []observed
}

type observed struct {
	Root    string
	Content map[string]any
}

func (r *Recorder) Observe(o observation) {
	if s := r.begin(o.Release, o.History, o.Results); s != nil {
		for _, object := range o.Objects {
			r.see(s, object.Root, false, object.Content)
		}
	}
}
