package invariants

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// created adds a root as a step does.
func (s *recording) created(id, name, content string) {
	s.add(id+"/"+name, content)
	s.step(scenarios.Create, name, "")
}

// copyOf returns the record of a copy that has been watched for some time. number tells the two copies apart.
func copyOf(t *testing.T, build func(s *recording, number int), number int, age time.Duration) *record.Phase {
	s := newRecording(t)
	build(s, number)
	s.Objects, s.Now = s.snapshot(), s.Now.Add(age)
	return &s.Phase
}

// compared makes the original, flips, changes it, and gives the record two copies that are older than it.
func compared(original, change func(*recording), fresh func(s *recording, number int)) func(*recording) {
	return func(s *recording) {
		original(s)
		s.flip()
		s.Details, s.Gauges = s.Previous.Details, s.Previous.Gauges
		change(s)
		s.Fresh = &record.Fresh{Copies: []*record.Phase{copyOf(s.T, fresh, 1, 0), copyOf(s.T, fresh, 2, time.Hour)}}
	}
}

func widget(content string) func(*recording) {
	return func(s *recording) { s.created("Widget", "w", content) }
}

// widgets gives each copy the versions in turn, with its own number for each %d.
func widgets(first string, later ...string) func(*recording, int) {
	return func(s *recording, number int) {
		s.created("Widget", "w", numbered(first, number))
		for _, version := range later {
			s.set("w", numbered(version, number))
		}
	}
}

func numbered(text string, number int) string {
	return strings.ReplaceAll(text, "%d", fmt.Sprint(number))
}

func becomes(versions ...string) func(*recording) {
	return func(s *recording) {
		for _, version := range versions {
			s.set("w", version)
		}
	}
}

// flipBetween has the first version come while the cluster still waits for its flip.
func flipBetween(first string, later ...string) func(*recording) {
	return func(s *recording) {
		s.set("w", first)
		s.Versions[len(s.Versions)-1].Seen, s.Stopping = s.Now.Add(-2*time.Second), s.Now.Add(-time.Second)
		becomes(later...)(s)
	}
}

func TestSameAsFreshOnFields(t *testing.T) {
	const red, green, blue = "status: {colour: red}", "status: {colour: green}", "status: {colour: blue}"
	judgeCases(t, scenarios.SameAsFresh, []testCase{
		{"a value stays, though a copy differs", compared(widget(red), nothing, widgets(green)), "pass"},
		{"a controller adds to an object's history", compared(widget(red), func(s *recording) { s.add("ControllerRevision/second/w", "revision: 2") }, widgets(red)), "pass"},
		{"it adds another kind", compared(widget(red), func(s *recording) { s.add("ConfigMap/second/w", "") }, widgets(red)), `fail Widget/w: .*number of ConfigMap.*\ndependents`},
		{"it becomes the copy's", compared(widget(red), becomes(green), widgets(green)), "pass"},
		{"it becomes a third", compared(widget(red), becomes(blue), widgets(green)),
			`fail Widget/w: Widget/w changes status.colour, .*\nstatus.colour  before: "red" \| after: "blue" \| fresh: "green"`},
		{"it vanishes", compared(widget(red), becomes("status: null"), widgets(red)), `fail Widget/w: .*\nstatus.colour  before: "red" \| after: nothing \| fresh: "red"`},
		{"it stops at one that the copy only passes through", compared(widget(red), becomes(blue), widgets(blue, red)), "fail Widget/w: Widget/w changes status.colour.*\n"},
		{"it passes through one that the copy does", compared(widget(red), becomes(blue, red), widgets(blue, red)), "pass"},
		{"it passes through another", compared(widget(red), becomes(blue, red), widgets(green, red)), "fail Widget/w: Widget/w briefly changes status.colour.*\n"},
		{"it changes before the flip", compared(widget(red), flipBetween(blue), widgets(green)), "pass"},
		{"and the flip undoes that", compared(widget(red), flipBetween(blue, red), widgets(green)), "pass"},
		{"and the flip makes it a third", compared(widget(red), flipBetween(blue, "status: {colour: pink}"), widgets(green)),
			`fail Widget/w: .*\nstatus.colour  before: "blue" \| after: "pink" \| fresh: "green"`},
		{"the copies differ from each other", compared(widget("status: {id: a}"), becomes("status: {id: b}"), widgets("status: {id: c%d}")), "pass"},
		{"but each has one", compared(widget("status: {id: a}"), becomes("status: null"), widgets("status: {id: c%d}")), "fail Widget/w: Widget/w changes status.id.*\n"},
		{"noise in one field hides no other", compared(widget(red), becomes("status: {id: b, colour: blue}"), widgets("status: {id: c%d, colour: red}")),
			"fail Widget/w: Widget/w changes status.colour, and.*\n"},
		{"an item has another name in each copy", compared(widget(red), becomes("status: {parts: [{name: a, size: 1}]}"), widgets("status: {colour: red, parts: [{name: p%d, size: 1}]}")), "pass"},
		{"an item is in no copy", compared(widget(red), becomes("status: {parts: [{name: a}, {name: p}]}"), widgets("status: {colour: red, parts: [{name: p}]}")),
			"fail Widget/w: Widget/w changes status.parts.*\n"},
		{"a list comes in another order", compared(widget("status: {all: [a, b]}"), becomes("status: {all: [b, a]}"), widgets("status: {all: [a, b]}")), "pass"},
		{"a time moves on", compared(widget(`status: {at: "2030-01-01T00:00:00Z"}`), becomes(`status: {at: "2030-01-01T00:01:00Z"}`), widgets("")), "pass"},
		{"a Secret's data is not shown", compared(func(s *recording) { s.created("Secret", "w", "") }, becomes("data: {key: abc}"), func(s *recording, _ int) { s.created("Secret", "w", "") }),
			`fail Secret/w: .*\ndata.key  before: nothing \| after: <redacted> \| fresh: nothing`},
	})
}

func TestNearMissesOfSameAsFresh(t *testing.T) {
	const red, blue = "spec: {size: 1}, status: {colour: red}", "status: {colour: blue}"
	const changed = "fail Widget/w: Widget/w changes status.colour.*\n"
	patched := func(name, patch string) func(*recording) {
		return func(s *recording) { s.step(scenarios.Patch, name, patch) }
	}
	both := func(first, second func(*recording)) func(*recording) {
		return func(s *recording) { first(s); second(s) }
	}
	same := func(build func(*recording)) func(*recording, int) { return func(s *recording, _ int) { build(s) } }
	two := both(widget(red), func(s *recording) { s.created("Widget", "other", red) })
	resized, labelled, otherResized := patched("w", "spec: {size: 2}"), patched("w", "metadata: {labels: {a: b}}"), patched("other", "spec: {size: 2}")
	withPod := both(widget(red), func(s *recording) { s.pod("p", ""); s.step(scenarios.Create, "p", "") })
	judgeCases(t, scenarios.SameAsFresh, []testCase{
		{"a step changes its spec", compared(widget(red), both(resized, becomes(blue)), same(both(widget(red), resized))), "pass"},
		{"only its label", compared(widget(red), both(labelled, becomes(blue)), same(both(widget(red), labelled))), changed},
		{"another object's spec", compared(two, both(otherResized, becomes(blue)), same(both(two, otherResized))), changed},
		{"a step moves a leftover on", compared(widget(red), both(labelled, becomes(blue)), same(both(widget("spec: {size: 1}"), labelled))), "pass"},
		{"no step does", compared(widget(red), becomes(blue), widgets("spec: {size: 1}")), changed},
		{"the copy lacks a stored field", compared(widget(red), becomes(blue), widgets("status: {colour: red}")), "skip Widget/w: .*stored with another spec.size"},
		{"its spec differs by noise", compared(widget(red), becomes(blue), widgets("spec: {size: 1%d}, status: {colour: red}")), changed},
		{"a step was not repeated", compared(two, both(otherResized, becomes(blue)), same(two)), "skip Widget/w: .*not all that was done to it"},
		{"another invariant has found a fault", compared(withPod, both(func(s *recording) { s.restart("p") }, becomes(blue)), same(withPod)),
			"skip .*may follow from what workloads-undisturbed has found of Pod/p"},
		{"it has only found a loop that changes nothing", compared(widget(red), both(becomes(blue), func(s *recording) {
			s.every(10, 200, func() { s.write("kubelet patch widgets/status w") })
		}), widgets(red)), changed},
		{"it is restless", compared(both(widget(red), func(s *recording) { s.objects["w"].Root.Restless = true }), becomes(blue), widgets(red)), ""},
		{"another is", compared(both(two, func(s *recording) { s.objects["other"].Root.Restless = true }), becomes(blue), same(two)), changed},
		{"no copy can be made", func(s *recording) {
			widget(red)(s)
			s.flip()
			s.set("w", blue)
			s.Fresh = &record.Fresh{Impossible: "create: refused"}
		}, "skip Widget/w: .*no fresh copy can be made: create: refused"},
		{"the copy never gets as old as it", func(s *recording) {
			compared(widget(red), becomes(blue), widgets(red))(s)
			s.Fresh.Copies[1] = copyOf(s.T, widgets(red), 2, time.Minute)
		}, "error : gave up waiting for the fresh copy of Widget/w to be as old"},
	})
}

func TestSameAsFreshOnWhatIsNoField(t *testing.T) {
	owner := func(s *recording) { s.created("Widget", "w", ""); s.add("Part/first/w", "size: 1") }
	deleted := func(remade string) func(*recording) {
		return func(s *recording) {
			s.step(scenarios.Delete, "first", "")
			if s.remove("first"); remade != "" {
				s.add("Part/second/w", remade)
			}
		}
	}
	remakes := func(s *recording, _ int) { owner(s); deleted("size: 1")(s) }
	gauge := func(s *recording, metrics ...string) {
		s.Gauges = map[matrix.Component][]record.Gauge{matrix.APIServer: nil}
		for _, metric := range metrics {
			s.Gauges[matrix.APIServer] = append(s.Gauges[matrix.APIServer], record.Gauge{Metric: metric, Object: "w"})
		}
	}
	measured := func(s *recording) { widget("")(s); gauge(s, "free") }
	container := func(s *recording, limit int64) {
		s.Details = map[string]record.Details{"p-1": {ContainerDetails: clusters.ContainerDetails{Limits: &clusters.Limits{MemoryBytes: limit}}}}
	}
	limited := func(limit int64) func(*recording) {
		return func(s *recording) { s.pod("p", ""); s.step(scenarios.Create, "p", ""); container(s, limit) }
	}
	restartedWith := func(now, fresh string) func(*recording) {
		env := func(value string) clusters.ContainerDetails {
			return clusters.ContainerDetails{Env: map[string]string{"A": value}}
		}
		return func(s *recording) {
			compared(limited(1), nothing, func(s *recording, _ int) {
				limited(1)(s)
				s.Details["p-1"] = record.Details{ContainerDetails: env(fresh)}
			})(s)
			s.Fresh.Copies, s.Fresh.Restarted = nil, s.Fresh.Copies
			s.Restarts = []record.Restart{{Pod: s.objects["p"], Started: true, Old: map[string]clusters.ContainerDetails{"main": env("old")}, New: map[string]clusters.ContainerDetails{"main": env(now)}}}
		}
	}
	judgeCases(t, scenarios.SameAsFresh, []testCase{
		{"a deleted dependent is made again", compared(owner, deleted("size: 1"), remakes), "pass"},
		{"it is not", compared(owner, deleted(""), remakes), `fail Widget/w: Widget/w changes its number of Part objects.*\ndependents.Part  before: 1 \| after: nothing \| fresh: 1`},
		{"it is, but differently", compared(owner, deleted("size: 2"), remakes), "fail Part/second: Part/second changes size.*\n"},
		{"a second one appears", compared(owner, func(s *recording) { s.add("Part/second/w", "size: 1") }, func(s *recording, number int) {
			widget("")(s)
			s.add(numbered("Part/part%d/w", number), "size: 1")
		}), `fail Widget/w: .*\n.*after: 2`},
		{"a gauge vanishes", compared(measured, func(s *recording) { gauge(s) }, func(s *recording, _ int) { measured(s) }), "fail Widget/w: Widget/w changes the gauge free.*\n"},
		{"a step has changed its object", compared(measured, func(s *recording) { gauge(s); s.step(scenarios.Patch, "w", "spec: {size: 2}") }, func(s *recording, _ int) { measured(s) }), "pass"},
		{"the metrics cannot be read", compared(measured, func(s *recording) { s.Gauges = nil }, func(s *recording, _ int) { measured(s) }), "pass"},
		{"a limit becomes the copy's", compared(limited(1), func(s *recording) { container(s, 2) }, func(s *recording, _ int) { limited(2)(s) }), "pass"},
		{"it becomes a third", compared(limited(1), func(s *recording) { container(s, 3) }, func(s *recording, _ int) { limited(2)(s) }),
			`fail Pod/p: Pod/p changes a container's limits.*\nruntime\[container=main\].limits.memoryBytes  before: 1 \| after: 3 \| fresh: 2`},
		{"a restarted container gets the copy's variable", restartedWith("new", "new"), "pass"},
		{"it gets another", restartedWith("odd", "new"), "fail Pod/p: Pod/p changes a container's env.*\n"},
	})

	s := newRecording(t)
	compared(measured, func(s *recording) { gauge(s) }, func(s *recording, _ int) { widget("")(s); gauge(s) })(s)
	p := s.settle()
	assert.Equal(t, []report.LostMetric{{Check: "c", Object: "Widget/w", Component: "apiserver", Metric: "free"}}, LostMetrics(p))
	for _, f := range Judge(p) {
		assert.Empty(t, f.Breaches, "a gauge that a copy lacks too fails nothing")
	}
}

func TestTheGaugeOfAContainerThatEndsIsNotLost(t *testing.T) {
	s := newRecording(t)
	job := func(s *recording) { s.pod("p", batch); s.step(scenarios.Create, "p", "") }
	ends := func(s *recording) {
		s.exit("p", 0)
		s.Gauges = map[matrix.Component][]record.Gauge{matrix.Kubelet: nil}
	}
	compared(func(s *recording) {
		job(s)
		s.Details, s.Gauges = map[string]record.Details{"p-1": {}}, map[matrix.Component][]record.Gauge{matrix.Kubelet: {{Metric: "log_bytes", Object: "p"}}}
	}, ends, func(s *recording, _ int) { job(s); ends(s) })(s)
	assert.Empty(t, LostMetrics(s.settle()))
}

func TestOnlyAPodThatHasEndedMayLoseItsAddress(t *testing.T) {
	loses := func(phase, field string) func(*recording) {
		pod := func(s *recording, _ int) {
			s.created("Pod", "w", "status: {phase: "+phase+", podIP: 10.0.0.1, podIPs: [{ip: 10.0.0.1}], reason: Done}")
		}
		return compared(func(s *recording) { pod(s, 0) }, becomes("status: {"+field+": null}"), pod)
	}
	judgeCases(t, scenarios.SameAsFresh, []testCase{
		{"one that has ended", loses("Succeeded", "podIP"), "pass"},
		{"with all its addresses", loses("Failed", "podIPs"), "pass"},
		{"but nothing else", loses("Succeeded", "reason"), "fail Pod/w: Pod/w changes status.reason.*\n"},
		{"one that waits", loses("Pending", "podIP"), "fail Pod/w: Pod/w changes status.podIP.*\n"},
	})
}
