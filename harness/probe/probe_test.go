package probe

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const plainPod = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main}]}}`

func options(text string) Options {
	return Options{Gates: []string{"SomeGate"}, Files: []File{{"in.yaml", []byte(text)}}}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	const block = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\nspec:\n  containers:\n  - name: main\n"
	const want = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[{"name":"main"}]}}`
	for name, text := range map[string]string{
		"documents": "---\n# nothing\n---\napiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n---\n" + block,
		"windows":   "\ufeff" + strings.ReplaceAll(block, "\n", "\r\n"),
		"json":      want,
		"flow":      plainPod,
		"list":      "apiVersion: v1\nkind: List\nitems: [" + plainPod + "]",
		"pod list":  "apiVersion: v1\nkind: PodList\nitems: [{metadata: {name: p}, spec: {containers: [{name: main}]}}]",
		"exported": `apiVersion: v1
kind: Pod
metadata: {name: p, generateName: p-, namespace: shop, uid: u, resourceVersion: "1", ownerReferences: [{uid: x}]}
spec:
  nodeName: elsewhere
  volumes: [{name: kube-api-access-abcde}]
  containers: [{name: main, image: nginx, args: [-g], livenessProbe: {}, volumeMounts: [{name: kube-api-access-abcde}]}]
status: {phase: Running}`,
	} {
		manifests, err := readManifests(options(text))
		require.NoError(t, err, name)
		require.Len(t, manifests, 1, name)
		assert.JSONEq(t, want, fields.JSON(manifests[0].Object), name)
	}
}

func TestBadManifestsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no object",
		"a: [":                                   "in.yaml: document 1",
		"kind: Pod":                              "in.yaml: document 1: apiVersion or kind is missing",
		"apiVersion: v1\nkind: List\nitems: [1]": "item 1: this is not a Kubernetes object",
		"---\n" + plainPod + "\n---\n" + plainPod: "Pod/p is there twice",
	} {
		_, err := Scenario(options(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestShellVariablesStayText(t *testing.T) {
	s, err := Scenario(options("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {a: '${HOME}', b: 'yes', c: '0644'}"))
	require.NoError(t, err)
	rendered, err := s.Objects["configmap-c"].Render(scenarios.Vars{})
	require.NoError(t, err)
	assert.Contains(t, fields.JSON(rendered), `{"a":"${HOME}","b":"yes","c":"0644"}`)
}

// record shows a recorder a pod in every phase of the matrix. An empty status means a refusal.
func record(t *testing.T, status func(history) string) (*Recorder, *report.Report, []harness.Observation) {
	t.Helper()
	o := options(plainPod)
	s, err := Scenario(o)
	require.NoError(t, err)
	recorder, ran := NewRecorder(o), report.Scenario{Kubernetes: "1.33.4"}
	var all []harness.Observation
	for _, c := range s.Cases {
		ran.Cases = append(ran.Cases, report.Case{ID: c.ID, Verdict: report.Pass})
		for i := range c.Phases {
			seen := harness.Observation{Release: ran.Kubernetes, History: c.Phases[:i+1]}
			if text := status(seen.History); text != "" {
				seen.Objects = []harness.Observed{{Root: "pod-p"}}
				require.NoError(t, yaml.Unmarshal([]byte("status: "+text), &seen.Objects[0].Content))
			} else if i == 0 {
				seen.Results = []report.Result{{Steps: []report.Step{{Text: "create: pod-p", Refusal: "no"}}}}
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
	assert.Contains(t, described(recorder), "Pod/p: no difference")
	assert.NoError(t, recorder.Err())
}

func TestAManifestThatIsAlwaysRefusedIsAnError(t *testing.T) {
	recorder, _, _ := record(t, func(history) string { return "" })
	assert.ErrorContains(t, recorder.Err(), "Pod/p is refused on 1.33.4 whatever the gate's state: no")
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
