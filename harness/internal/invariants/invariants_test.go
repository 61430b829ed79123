package invariants

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/track"
)

func content(t *testing.T, text string) (o map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &o))
	return o
}

func pod(t *testing.T, fields string) track.Object {
	t.Helper()
	object := &unstructured.Unstructured{Object: content(t, `{kind: Pod, metadata: {name: p, uid: u}, `+fields+`}`)}
	return track.Object{Unstructured: object, Ref: kube.Ref{Resource: kube.Pods, Name: "p"}, Root: &track.Root{}}
}

func every(period, until float64) (times []float64) {
	for at := 0.0; at <= until; at += period {
		times = append(times, at)
	}
	return times
}

// settle plays writes to a pod, at these seconds after the steps, and returns when the wait ends.
func settle(t *testing.T, object track.Object, write clusters.Write, changes bool, times []float64) (float64, []stream) {
	t.Helper()
	began := time.Unix(0, 0)
	s := settling{began: began, unchanged: map[kube.Ref]version{}}
	s.see(track.Snapshot{object}, began)
	var writes []clusters.Write
	for _, elapsed := range every(0.5, 200) {
		now := began.Add(time.Duration(elapsed * float64(time.Second)))
		for len(times) > 0 && times[0] <= elapsed {
			write.Time, times = now, times[1:]
			if writes = append(writes, write); changes {
				object.SetResourceVersion(fmt.Sprint(len(writes)))
			}
			s.see(track.Snapshot{object}, now)
		}
		if loops, done := s.judge(s.counted(writes, object.Root.Restless), began, now); done {
			return elapsed, loops
		}
	}
	t.Fatal("the wait never ended")
	return 0, nil
}

func TestSettling(t *testing.T) {
	status := clusters.Write{Component: clusters.Kubelet, Verb: "patch", Resource: "pods", Subresource: "status", Name: "p"}
	create := clusters.Write{Component: clusters.ControllerManager, Verb: "create", Group: "apps", Resource: "replicasets"}
	const running, gated = `spec: {}`, `spec: {schedulingGates: [{name: g}]}`
	for name, c := range map[string]struct {
		spec     string
		write    clusters.Write
		changes  bool
		restless bool
		times    []float64
		ends     float64
		message  string
	}{
		"silence outlasts the kubelet's cycle": {spec: running, ends: 12},
		"no wait for a pod that never runs":    {spec: gated, ends: 3},
		"one write earns the long wait":        {spec: gated, write: status, times: []float64{1}, ends: 13},
		"a pod that starts":                    {spec: running, write: status, changes: true, times: []float64{0, 1, 2}, ends: 14},
		"slow progress that ends":              {spec: running, write: status, changes: true, times: every(5, 30), ends: 42},
		"a burst that changes nothing":         {spec: running, write: status, times: []float64{0, 0.5, 1, 1.5}, ends: 13.5},
		"restless by design":                   {spec: running, write: status, restless: true, times: every(1, 200), ends: 12},
		"a loop that changes nothing": {
			spec: running, write: status, times: every(10, 200), ends: 20,
			message: "kubelet keeps writing pods/status of p: 3 requests in 20 s, one every 10.0 s",
		},
		"a loop that changes something": {
			spec: running, write: status, changes: true, times: every(10, 200), ends: 45,
			message: "kubelet keeps writing pods/status of p: 4 requests in 30 s, one every 10.0 s",
		},
		"endless creating": {
			spec: gated, write: create, times: every(5, 200), ends: 45,
			message: "controllerManager keeps creating replicasets (the last: a generated name): 8 requests in 35 s, one every 5.0 s",
		},
	} {
		object := pod(t, c.spec)
		object.Root.Restless = c.restless
		ends, loops := settle(t, object, c.write, c.changes, c.times)
		assert.InDelta(t, c.ends, ends, 0.1, name)
		if c.message == "" {
			assert.Empty(t, loops, name)
		} else if assert.Len(t, loops, 1, name) {
			assert.Equal(t, c.message, loops[0].breach().message, name)
		}
	}
}

func TestPassingObjectsAreNoLoop(t *testing.T) {
	began := time.Unix(0, 0)
	var writes []clusters.Write
	add := func(name, verb string, times ...int) {
		for _, at := range times {
			writes = append(writes, clusters.Write{Time: began.Add(time.Duration(at) * time.Second), Verb: verb, Resource: "pods", Name: name})
		}
	}
	add("looping", "patch", 12, 22, 32, 42)
	add("new", "patch", 42, 43, 44)
	add("gone", "patch", 20, 21, 40)
	add("gone", "delete", 41)
	loops, done := (&settling{began: began}).judge(writes, began, began.Add(grace+window))
	assert.True(t, done)
	require.Len(t, loops, 1)
	assert.Equal(t, "looping", loops[0][0].Name)
}

func TestLost(t *testing.T) {
	for _, c := range [][3]string{
		{`{spec: {a: 1}, status: {b: 1}, metadata: {c: 1}}`, `{spec: {a: 1, added: 2}}`, ""},
		{`spec: {hook: {sleep: 1}}`, `spec: {hook: {}}`, "loses spec.hook.sleep (was 1)"},
		{`rules: [{verb: get}]`, `rules: [{verb: list}]`, `changes rules[0].verb from "get" to "list"`},
		{`{kind: Secret, data: {k: YQ==}}`, `kind: Secret`, "loses data (was <redacted>)"},
	} {
		assert.Equal(t, c[2], lost(content(t, c[0]), content(t, c[1])))
	}
}

func TestFate(t *testing.T) {
	container := clusters.Container{ID: "old", Name: "main", PodUID: "u"}
	const exited = `status: {containerStatuses: [{name: main, state: {terminated: {exitCode: %d}}}]}`
	const job = `spec: {restartPolicy: Never, containers: [{name: main, command: [work]}]}, `
	idle := fmt.Sprintf(`spec: {restartPolicy: Never, containers: [{name: main, image: %q}]}, `, clusters.WorkloadImage)
	for name, c := range map[string]struct {
		pod, running, want string
		lagging            bool
	}{
		"runs on":              {pod: `spec: {}`, running: "old"},
		"finished its work":    {pod: job + fmt.Sprintf(exited, 0)},
		"restarted":            {pod: `spec: {}`, running: "new", want: "was restarted (old became new)"},
		"replaced":             {want: "was stopped: its pod was deleted or replaced"},
		"evicted":              {pod: `status: {phase: Failed, reason: Evicted, message: m}`, running: "old", want: "was stopped: its pod failed (Evicted m)"},
		"killed":               {pod: job + fmt.Sprintf(exited, 137), want: "was stopped (exit code 137)"},
		"idle never finishes":  {pod: idle + fmt.Sprintf(exited, 0), want: "was stopped (exit code 0)"},
		"status says not, yet": {pod: `spec: {}`, want: "was stopped", lagging: true},
	} {
		var now track.Snapshot
		if c.pod != "" {
			now = append(now, pod(t, c.pod))
		}
		running := slices.DeleteFunc([]clusters.Container{{ID: c.running, Name: "main", PodUID: "u"}}, func(c clusters.Container) bool { return c.ID == "" })
		what, lagging, err := fate(container, now, running)
		require.NoError(t, err)
		assert.Equal(t, c.want, what, name)
		assert.Equal(t, c.lagging, lagging, name)
	}
}

func TestGivingUpIsNoPass(t *testing.T) {
	began := time.Unix(0, 0)
	var writes []clusters.Write
	for _, at := range every(5, patience.Seconds()) {
		writes = append(writes, clusters.Write{Time: began.Add(time.Duration(at) * time.Second), Verb: "patch", Resource: "pods", Name: fmt.Sprint(at)})
	}
	_, done := (&settling{began: began}).judge(writes, began, began.Add(patience))
	assert.False(t, done, "writes that never stopped have not settled")
}
