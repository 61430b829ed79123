package invariants

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// stream holds one component's writes to one object, or its creates of one resource.
type stream []clusters.Write

func creates(w clusters.Write) bool { return w.Verb == "create" && w.Subresource == "" }

// streams groups the writes from a time on.
func streams(writes []clusters.Write, from time.Time) []stream {
	type key struct {
		component             clusters.Component
		group, resource, name string
	}
	var all []stream
	index := map[key]int{}
	for _, w := range writes {
		if w.Time.Before(from) {
			continue
		}
		k := key{w.Component, w.Group, w.Resource, w.Name}
		if creates(w) {
			k.name = ""
		}
		if _, ok := index[k]; !ok {
			index[k] = len(all)
			all = append(all, nil)
		}
		all[index[k]] = append(all[index[k]], w)
	}
	return all
}

func (s stream) repeats() bool   { return len(s) >= 3 }
func (s stream) last() time.Time { return s[len(s)-1].Time }

func (s stream) breach() breach {
	w := s[len(s)-1]
	resource := w.Resource
	if w.Subresource != "" {
		resource += "/" + w.Subresource
	}
	span := s.last().Sub(s[0].Time).Seconds()
	rate := fmt.Sprintf("%d requests in %.0f s, one every %.1f s", len(s), span, span/float64(max(len(s)-1, 1)))
	if w.Code >= 400 {
		rate += fmt.Sprintf(", refused with %d", w.Code)
	}
	message := fmt.Sprintf("%s keeps writing %s of %s: %s", w.Component, resource, w.Name, rate)
	if creates(w) {
		message = fmt.Sprintf("%s keeps creating %s (the last: %s): %s", w.Component, resource, cmp.Or(w.Name, "a generated name"), rate)
	}
	return breach{scenarios.WritesSettle, string(w.Component) + " " + w.Resource + "/" + w.Name, message, w.Component}
}

// Runaway returns a failure if the namespace holds too many objects. Unlike the
// other methods, it may be called at any time.
func (m *Monitor) Runaway(ctx context.Context) (*report.Result, error) {
	count, over, err := m.scope.Over(ctx, MaxObjects)
	if !over {
		return nil, err
	}
	result := &report.Result{
		Invariant: scenarios.WritesSettle, Verdict: report.Fail,
		Message: fmt.Sprintf("the namespace holds %d objects, over the limit of %d", count, MaxObjects),
	}
	writes, _ := m.scope.Activity()
	writes = slices.DeleteFunc(slices.Clone(writes), func(w clusters.Write) bool { return !creates(w) })
	if all := streams(writes, time.Time{}); len(all) > 0 {
		worst := slices.MaxFunc(all, func(a, b stream) int { return len(a) - len(b) }).breach()
		result.Message, result.Component = worst.message+"; "+result.Message, string(worst.component)
	}
	return result, nil
}
