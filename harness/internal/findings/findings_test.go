package findings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

func pod(t *testing.T, status string) record.Object {
	t.Helper()
	content := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(`{kind: Pod, metadata: {name: p, namespace: ns, uid: u}, status: `+status+`}`), &content.Object))
	object := record.NewObject(kube.Ref{Resource: kube.Pods}, content, time.Time{})
	object.Root, object.Lineage = &record.Root{Name: "pod"}, []types.UID{"u"}
	return object
}

var (
	off, on = map[matrix.Component]bool{matrix.Kubelet: false}, map[matrix.Component]bool{matrix.Kubelet: true}
	first   = &record.Phase{Check: "c"}
)

// disabled shows an object as it was with the gate on, and as it is with the gate off.
func disabled(t *testing.T, l *Leftovers, before, after record.Object) Candidate {
	t.Helper()
	candidate, suspected := l.See(&record.Phase{Check: "c", Previous: &record.Phase{Objects: record.Snapshot{before}}}, after, GateHistory{off, on})
	require.True(t, suspected)
	return candidate
}

func paths(leftovers []report.Leftover) (all []string) {
	for _, leftover := range leftovers {
		all = append(all, leftover.Path)
	}
	return all
}

func TestLeftoversNeedEvidence(t *testing.T) {
	stale := pod(t, `{phase: Running, podIP: a, conditions: [{type: Ready}, {type: SandboxIsReady, status: "True"}], containerStatuses: [{name: c, signal: x}]}`)
	l := &Leftovers{Gates: []string{"Unrelated"}}
	_, suspected := l.See(first, stale, GateHistory{on, on})
	assert.False(t, suspected, "the gate is still on")
	candidate := disabled(t, l, stale, stale)

	l.See(first, pod(t, `{phase: Pending}`), GateHistory{off, off})
	assert.Empty(t, l.Of(candidate), "a pending pod lacks fields for other reasons")
	l.Gates = []string{"SandboxIsReadyCondition"}
	assert.Len(t, l.Of(candidate), 1, "but the gate's name gives one away")

	l.See(first, pod(t, `{phase: Running, podIP: b, conditions: [{type: Ready}], containerStatuses: [{name: d}]}`), GateHistory{off, off})
	var commands []string
	for _, leftover := range l.Of(candidate) {
		commands = append(commands, leftover.Command)
	}
	assert.Equal(t, []string{
		`kubectl patch pods p -n ns --subresource=status --type=strategic -p '{"status":{"conditions":[{"$patch":"delete","type":"SandboxIsReady"}]}}'`,
		`kubectl patch pods p -n ns --subresource=status --type=json -p '[{"op":"test","path":"/status/containerStatuses/0/name","value":"c"},{"op":"remove","path":"/status/containerStatuses/0/signal"}]'`,
	}, commands)
}

func TestALeftoverIsOnlyWhatTheGateWrote(t *testing.T) {
	l := &Leftovers{}
	l.See(first, pod(t, `{phase: Running, gated: 1, byChance: 1}`), GateHistory{on, on})
	l.See(first, pod(t, `{phase: Running, gated: 1}`), GateHistory{on, on})
	l.See(first, pod(t, `{phase: Running}`), GateHistory{off, off})

	other := pod(t, `{phase: Running, gated: 1, byChance: 1, ofItsOwnManifest: 1}`)
	other.Root = &record.Root{Name: "other"}
	assert.Equal(t, []string{"status.gated"}, paths(l.Of(disabled(t, l, other, other))), "what one manifest shows holds for the kind")
	assert.Empty(t, l.Of(disabled(t, l, pod(t, `{phase: Running}`), other)), "it came while the gate was off")
}

func TestChanges(t *testing.T) {
	before, after := record.Snapshot{pod(t, `{phase: Pending, podIP: a}`)}, record.Snapshot{pod(t, `{phase: Running, podIP: b}`)}
	assert.Equal(t, []report.Change{{Check: "c", Object: "Pod/p", Path: "status.phase", Before: `"Pending"`, After: `"Running"`}}, Changes("c", before, after))
	assert.Equal(t, []report.Change{{Check: "c", Object: "Pod/p", Before: "exists"}}, Changes("c", before, nil))
}

func TestStatusWritesCountDeletedObjectsToo(t *testing.T) {
	gone := clusters.Write{Resource: "pods", Subresource: "status", Name: "gone"}
	count, over := StatusWrites([]clusters.Write{gone, gone, {Resource: "pods", Subresource: "binding", Name: "p"}}, record.Snapshot{pod(t, `{}`)})
	assert.Equal(t, []int{2, 2}, []int{count, over})
}

func TestAStatusThatNoControllerHasWrittenShowsNothing(t *testing.T) {
	l, written := &Leftovers{}, pod(t, `{replicas: 0, currentRevision: a}`)
	l.See(first, written, GateHistory{on, on})
	l.See(first, pod(t, `{replicas: 0}`), GateHistory{off, off})
	assert.Empty(t, l.Of(disabled(t, l, written, written)))
}
