package invariants

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// recording writes the records of a check by hand. An object's name is its uid, and times are seconds after the last flip.
type recording struct {
	*testing.T
	record.Phase
	objects  map[string]record.Object
	revision int
	later    []scheduled
}

type scheduled struct {
	when time.Time
	what func()
}

func newRecording(t *testing.T) *recording {
	return &recording{T: t, objects: map[string]record.Object{}, Phase: record.Phase{Check: "c", Nodes: []string{"node"}, Flipped: epoch, Resumed: epoch, StepsEnded: epoch, Now: epoch}}
}

func (s *recording) time(second float64) time.Time {
	return s.Resumed.Add(time.Duration(second * float64(time.Second)))
}

func (s *recording) at(second float64, what func()) {
	s.later = append(s.later, scheduled{s.time(second), what})
}

func (s *recording) every(period, until float64, what func()) {
	for second := 0.0; second <= until; second += period {
		s.at(second, what)
	}
}

// add makes a root or, given "Kind/name/owner", something that an owner has.
func (s *recording) add(id, content string) {
	parts := strings.Split(id, "/")
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": parts[0]}}
	object.SetName(parts[1])
	object.SetUID(types.UID(parts[1]))
	o := record.Object{Unstructured: object, Root: &record.Root{}, Lineage: []types.UID{object.GetUID()}, Born: s.Now}
	o.Ref.Resource.Version, o.Ref.Resource.Resource = "v1", strings.ToLower(parts[0])+"s"
	if len(parts) > 2 {
		owner := s.objects[parts[2]]
		o.Root, o.Lineage = owner.Root, append(o.Lineage, owner.Lineage...)
		object.SetOwnerReferences([]metav1.OwnerReference{{Kind: owner.GetKind(), Name: parts[2], UID: owner.GetUID()}})
	}
	s.objects[parts[1]] = o
	s.set(parts[1], content)
}

// set applies a merge patch.
func (s *recording) set(name, patch string) {
	old := s.objects[name]
	change, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
	require.NoError(s, err, patch)
	original, _ := json.Marshal(old.Object)
	merged, err := jsonpatch.MergePatch(original, change)
	require.NoError(s, err)
	content := &unstructured.Unstructured{}
	require.NoError(s, content.UnmarshalJSON(merged))
	s.revision++
	content.SetResourceVersion(strconv.Itoa(s.revision))
	o := record.NewObject(old.Ref, content, s.Now)
	o.Root, o.Lineage, o.Born = old.Root, old.Lineage, old.Born
	s.objects[name], s.Versions = o, append(s.Versions, o)
}

func (s *recording) remove(name string) {
	s.set(name, "")
	s.Versions[len(s.Versions)-1].Gone = true
	delete(s.objects, name)
	s.stop(name)
}

const (
	running = `status: {phase: Running, qosClass: BestEffort, podIP: a, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: main, ready: true, state: {running: {}}}]}`
	unready = `status: {conditions: [{type: Ready, status: "False"}]}`
	// batch is the spec of a pod that is meant to end.
	batch = `restartPolicy: Never, containers: [{name: main, command: [work]}]`
)

// pod adds one that runs, with more in its spec.
func (s *recording) pod(id, spec string) {
	s.add("Pod/"+id, `spec: {nodeName: node, restartPolicy: Always, containers: [{name: main, image: "`+clusters.WorkloadImage+`"}]}, `+running)
	name, _, _ := strings.Cut(id, "/")
	s.set(name, "spec: {"+spec+"}")
	s.start(name, "main", name+"-1")
}

func (s *recording) start(pod, container, id string) {
	s.Containers = append(slices.Clone(s.Containers), clusters.Container{ID: id, Name: container, PodUID: pod})
}

func (s *recording) stop(pod string) {
	s.Containers = slices.DeleteFunc(slices.Clone(s.Containers), func(c clusters.Container) bool {
		if c.PodUID == pod && s.Missed != nil {
			s.Missed[c.ID] = s.Now
		}
		return c.PodUID == pod
	})
}

func (s *recording) restart(pod string) {
	s.stop(pod)
	s.start(pod, "main", pod+"-2")
	s.set(pod, `status: {containerStatuses: [{name: main, restartCount: 1, state: {running: {}}, lastState: {terminated: {exitCode: 137}}}]}`)
}

// exit ends a pod's main container, and with it the pod.
func (s *recording) exit(pod string, code int) {
	s.stop(pod)
	phase := map[bool]string{true: "Succeeded", false: "Failed"}[code == 0]
	s.set(pod, fmt.Sprintf(`status: {phase: %s, conditions: [], containerStatuses: [{name: main, state: {terminated: {exitCode: %d}}}]}`, phase, code))
}

// step acts on an object. For a patch, detail is the patch; for an exec or a kill, the container.
func (s *recording) step(verb scenarios.Verb, name, detail string) *record.Action {
	before := s.objects[name]
	a := record.Action{Time: s.Now.Add(-time.Millisecond), Verb: verb, UID: before.GetUID(), Ref: before.Ref, Container: detail}
	for _, c := range s.Containers {
		a.Running = append(a.Running, c.ID)
	}
	if verb == scenarios.Patch {
		s.set(name, detail)
		a.FromRevision, a.ToRevision = before.Revision(), s.objects[name].Revision()
		a.Container, a.Changes = "", fields.Diff(fields.WithoutTimesAndIDs(before.Object), fields.WithoutTimesAndIDs(s.objects[name].Object))
	}
	s.Actions, s.StepsEnded = append(s.Actions, a), s.Now
	return &s.Actions[len(s.Actions)-1]
}

// write takes "kubelet patch pods/status p", and for a refusal its code and words.
func (s *recording) write(request string, refusal ...any) {
	parts := append(strings.Fields(request), "")
	w := clusters.Write{Time: s.Now, Component: matrix.Component(parts[0]), Verb: parts[1], Name: parts[3], Code: 200, User: "its-user"}
	w.Resource, w.Subresource, _ = strings.Cut(parts[2], "/")
	if len(refusal) > 0 {
		w.Code, w.Message = refusal[0].(int), refusal[1].(string)
	}
	s.Writes = append(s.Writes, w)
}

func (s *recording) event(pod, reason, message string) {
	s.Events = append(s.Events, record.Event{Seen: s.Now, UID: types.UID(pod), Container: "main", Warning: reason != "Killing", Reason: reason, Message: message})
}

func (s *recording) snapshot() (objects record.Snapshot) {
	for _, o := range s.objects {
		objects = append(objects, o)
	}
	slices.SortFunc(objects, func(a, b record.Object) int { return strings.Compare(a.String(), b.String()) })
	return objects
}

// settle lets time pass until the invariants have decided.
func (s *recording) settle() *record.Phase {
	slices.SortStableFunc(s.later, func(a, b scheduled) int { return a.when.Compare(b.when) })
	for ; ; s.Now = s.Now.Add(time.Second) {
		for len(s.later) > 0 && !s.later[0].when.After(s.Now) {
			s.later[0].what()
			s.later = s.later[1:]
		}
		p := s.Phase
		if p.Objects = s.snapshot(); !s.Now.Before(s.StepsEnded) && Decided(&p) {
			return &p
		}
	}
}

// flip begins the next phase, 100 s after this one has.
func (s *recording) flip() {
	previous, now := s.Phase, s.time(100)
	previous.Objects = s.snapshot()
	s.Phase = record.Phase{
		Check: "c", Nodes: s.Nodes, Previous: &previous, AfterFlip: previous.Objects, Containers: s.Containers, Missed: map[string]time.Time{},
		Flipped: now, Resumed: now, StepsEnded: now, Now: now,
	}
}

// testCase is a recording with how one invariant must judge it.
type testCase struct {
	name  string
	build func(*recording)
	// want is "pass", "" for nothing to judge, or a pattern for the results, each "VERDICT OBJECT: MESSAGE\n".
	want string
}

func judgeCases(t *testing.T, invariant string, testCases []testCase) {
	t.Helper()
	var failed, quiet bool
	for _, testCase := range testCases {
		failed, quiet = failed || strings.HasPrefix(testCase.want, "fail"), quiet || testCase.want == "pass"
		t.Run(testCase.name, func(t *testing.T) {
			s := newRecording(t)
			testCase.build(s)
			var got string
			for _, f := range Judge(s.settle()) {
				if f.Invariant != invariant {
					continue
				} else if len(f.Breaches) == 0 {
					got = "pass"
				}
				for _, b := range f.Breaches {
					got += fmt.Sprintf("%s %s: %s\n", b.Verdict, b.Object, b.Message)
					assert.Contains(t, b.Message, b.Words)
					assert.True(t, b.Verdict != "fail" || b.Cause != "" && strings.Contains(b.Message, b.Cause), "the cause %q is part of the message", b.Cause)
					if b.Verdict == "fail" {
						assertFacts(t, invariant, b)
					}
				}
			}
			assert.Regexp(t, "^"+testCase.want+`[^\n]*\n?$`, got)
			assert.Equal(t, testCase.want == "", got == "")
		})
	}
	assert.True(t, failed && quiet, "an invariant needs a case in which it fails and one in which it keeps quiet")
}

// assertFacts checks that a failure has the facts from which a sweep writes its title and its script.
func assertFacts(t *testing.T, invariant string, b Breach) {
	t.Helper()
	switch facts := b.Facts; invariant {
	case scenarios.NoPanics:
		assert.Equal(t, strings.HasPrefix(b.Cause, "in "), b.Cause == "in "+facts.Function)
	case scenarios.ObjectsStayValid:
		assert.Equal(t, strings.Contains(b.Cause, "update"), facts.Verb == "patch")
		assert.Equal(t, strings.Contains(b.Cause, "status"), facts.Subresource == "status")
	case scenarios.ReadsAnswered, scenarios.WritesAccepted:
		assert.NotEmpty(t, facts.Resource)
		assert.Contains(t, b.Cause, strings.TrimSuffix(facts.Resource+"/"+facts.Subresource, "/"))
	case scenarios.SameAsFresh, scenarios.StatusHolds:
		assert.NotEmpty(t, facts.Fields)
	case scenarios.WorkloadsUndisturbed:
		assert.Equal(t, strings.HasPrefix(b.Message, "container "), strings.HasPrefix(b.Cause, "was "+facts.Container) && facts.Container != "")
	}
}

func TestEveryInvariantHasARule(t *testing.T) {
	var names []string
	for _, invariant := range scenarios.Invariants() {
		names = append(names, invariant.Name)
	}
	assert.ElementsMatch(t, names, append(slices.Collect(maps.Keys(rules)), scenarios.SameAsFresh))
}
