package findings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

func pod(t *testing.T, status string) track.Object {
	t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`{kind: Pod, metadata: {name: p, uid: u}, status: `+status+`}`), &object.Object))
	return track.Object{Unstructured: object, Ref: kube.Ref{Resource: kube.Pods, Namespace: "ns", Name: "p"}, Root: &track.Root{Name: "pod"}}
}

func TestLeftoversNeedEvidence(t *testing.T) {
	off, on := map[matrix.Component]bool{matrix.Kubelet: false}, map[matrix.Component]bool{matrix.Kubelet: true}
	stale := pod(t, `{phase: Running, podIP: a, conditions: [{type: Ready}, {type: SandboxIsReady, status: "True"}], containerStatuses: [{name: c, signal: x}]}`)
	l := Leftovers{Gates: []string{"Unrelated"}}
	_, suspected := l.See("check", stale, on, on)
	assert.False(t, suspected, "the gate is still on")
	suspect, suspected := l.See("check", stale, off, on)
	require.True(t, suspected)

	l.See("check", pod(t, `{phase: Pending}`), off, off)
	assert.Empty(t, l.Of(suspect), "a pending pod lacks fields for other reasons")
	l.Gates = []string{"SandboxIsReadyCondition"}
	assert.Len(t, l.Of(suspect), 1, "but the gate's name gives one away")

	l.See("check", pod(t, `{phase: Running, podIP: b, conditions: [{type: Ready}], containerStatuses: [{name: d}]}`), off, off)
	var commands []string
	for _, leftover := range l.Of(suspect) {
		commands = append(commands, leftover.Command)
	}
	assert.Equal(t, []string{
		`kubectl patch pods p -n ns --subresource=status --type=strategic -p '{"status":{"conditions":[{"type":"SandboxIsReady","$patch":"delete"}]}}'`,
		`kubectl patch pods p -n ns --subresource=status --type=json -p '[{"op":"test","path":"/status/containerStatuses/0/name","value":"c"},{"op":"remove","path":"/status/containerStatuses/0/signal"}]'`,
	}, commands)
}

func TestChanges(t *testing.T) {
	before, after := track.Snapshot{pod(t, `{phase: Pending, podIP: a}`)}, track.Snapshot{pod(t, `{phase: Running, podIP: b}`)}
	assert.Equal(t, []report.Change{{Check: "c", Object: "Pod/p", Path: "status.phase", Before: `"Pending"`, After: `"Running"`}}, Changes("c", before, after))
	assert.Equal(t, []report.Change{{Check: "c", Object: "Pod/p", Before: "exists"}}, Changes("c", before, nil))
}

func TestStatusWritesCountDeletedObjectsToo(t *testing.T) {
	gone := clusters.Write{Resource: "pods", Subresource: "status", Name: "gone"}
	count, over := StatusWrites([]clusters.Write{gone, gone, {Resource: "pods", Subresource: "binding", Name: "p"}}, track.Snapshot{pod(t, `{}`)})
	assert.Equal(t, []int{2, 2}, []int{count, over})
}
