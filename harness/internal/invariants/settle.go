package invariants

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	// Quiet is longer than the kubelet's 10 s cycle, with room for a busy machine.
	Quiet = 12 * time.Second
	// ShortQuiet is enough when no component has shown an interest in the objects.
	ShortQuiet = 3 * time.Second
	// grace lets the work that the steps began finish: starting a pod takes three writes too.
	grace = 10 * time.Second
	// window is the span in which three writes make a loop.
	window = 35 * time.Second
	// patience ends the wait when writes neither stop nor repeat on any one object.
	patience = 2 * (grace + window)
	tick     = 500 * time.Millisecond
	// MaxObjects is the most that one namespace may hold.
	MaxObjects = 200
)

// Settle waits until the components have stopped writing, or have shown that they will not.
func (m *Monitor) Settle(ctx context.Context) error {
	began := time.Now()
	s := settling{began: began, unchanged: map[kube.Ref]version{}}
	for known := -1; ; {
		upTo, err := m.ledger.Sync(ctx, tick/2)
		if err != nil {
			return err
		}
		writes, lastStep := m.scope.Activity()
		if len(writes) != known {
			known = len(writes)
			snapshot, err := m.scope.Snapshot(ctx)
			if err != nil {
				return err
			}
			s.see(snapshot, time.Now())
		}
		loops, done := s.judge(s.counted(writes, m.scope.Restless()), lastStep, upTo)
		if done {
			if len(s.objects) > 0 || len(writes) > 0 {
				m.judging(scenarios.WritesSettle)
			}
			for _, l := range loops {
				m.breach(l.breach())
			}
			return nil
		}
		if upTo.Sub(began) >= patience {
			return fmt.Errorf("the components' writes neither stopped nor repeated in %s", patience)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(tick):
		}
	}
}

// settling is the part of Settle that needs no cluster and no clock.
type settling struct {
	began     time.Time
	objects   track.Snapshot
	unchanged map[kube.Ref]version
}

// version says since when an object has had a resourceVersion.
type version struct {
	resourceVersion string
	since           time.Time
}

func (s *settling) see(objects track.Snapshot, now time.Time) {
	s.objects = objects
	for _, object := range objects {
		if s.unchanged[object.Ref].resourceVersion != object.GetResourceVersion() {
			s.unchanged[object.Ref] = version{object.GetResourceVersion(), now}
		}
	}
}

func (s *settling) object(w clusters.Write) (track.Object, bool) {
	if i := slices.IndexFunc(s.objects, func(o track.Object) bool { return o.Is(w) }); i >= 0 {
		return s.objects[i], true
	}
	return track.Object{}, false
}

// counted leaves out the writes to restless objects. Beside one, a write to an
// object that is gone or unnamed is taken for its churn.
func (s *settling) counted(writes []clusters.Write, restless bool) []clusters.Write {
	if !restless {
		return writes
	}
	return slices.DeleteFunc(slices.Clone(writes), func(w clusters.Write) bool {
		object, ok := s.object(w)
		return !ok || object.Root.Restless
	})
}

// judge decides on all writes up to now.
func (s *settling) judge(writes []clusters.Write, lastStep, now time.Time) (loops []stream, done bool) {
	last := lastStep
	for _, w := range writes {
		if w.Time.After(last) {
			last = w.Time
		}
	}
	if now.Sub(last) >= s.quiet(writes) {
		return nil, true
	}
	waited := now.Sub(s.began)
	from := now.Add(-window)
	if from.Before(s.began) {
		from = s.began
	}
	undecided := false
	for _, st := range streams(writes, from) {
		switch {
		case now.Sub(st.last()) >= Quiet:
		case st.repeats() && (waited >= grace+window && s.lasts(st) || s.futile(st)):
			loops = append(loops, st)
		default:
			undecided = true
		}
	}
	if waited >= grace+window {
		return loops, len(loops) > 0
	}
	return loops, len(loops) > 0 && !undecided
}

// lasts tells a loop from the ordinary writes to an object that has only just come, or has gone.
func (s *settling) lasts(st stream) bool {
	w := st[len(st)-1]
	_, exists := s.object(w)
	return st.last().Sub(st[0].Time) >= window/2 && (exists || w.Verb != "delete")
}

// futile reports whether three writes, over a whole cycle, have left the object as
// it was. That is a loop for certain, with no need to sit out the window.
func (s *settling) futile(st stream) bool {
	object, ok := s.object(st[0])
	if !ok {
		return false
	}
	since := s.unchanged[object.Ref].since
	idle := slices.DeleteFunc(slices.Clone(st), func(w clusters.Write) bool { return w.Time.Before(since) })
	return idle.repeats() && idle.last().Sub(idle[0].Time) >= Quiet
}

// quiet is how long a silence must last to mean that nothing more will come.
func (s *settling) quiet(writes []clusters.Write) time.Duration {
	for _, object := range s.objects {
		_, gated, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "schedulingGates")
		if object.Ref.Resource == kube.Pods && !gated || slices.ContainsFunc(writes, object.Is) {
			return Quiet
		}
	}
	if len(s.objects) > 0 && slices.ContainsFunc(writes, creates) {
		return Quiet
	}
	return ShortQuiet
}
