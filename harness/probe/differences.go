package probe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// variant is one value of a fact, with the sightings in which it has it. No value means absent.
type variant struct {
	values []string
	in     []*sighting
}

// difference is a fact that depends on the state.
type difference struct {
	fact
	variants []variant
}

func histories(sightings []*sighting) []history {
	all := make([]history, len(sightings))
	for i, s := range sightings {
		all[i] = s.history
	}
	return all
}

// variants groups the sightings in which a fact's object exists. It returns nil if
// one history gave two values: then chance decides the fact, not the gate.
func variants(m *manifest, f fact, sightings []*sighting) []variant {
	var holder fact
	if f.path != "" {
		holder.apiVersion, holder.kind = f.apiVersion, f.kind
	}
	var all []variant
	byState := map[string][]string{}
	for _, s := range sightings {
		if s.values[m.key][holder] == nil {
			continue
		}
		values := s.values[m.key][f]
		if earlier, seen := byState[s.state]; seen {
			if !slices.Equal(earlier, values) {
				return nil
			}
			continue
		}
		byState[s.state] = values
		i := slices.IndexFunc(all, func(v variant) bool { return slices.Equal(v.values, values) })
		if i < 0 {
			i, all = len(all), append(all, variant{values: values})
		}
		all[i].in = append(all[i].in, s)
	}
	slices.SortFunc(all, func(a, b variant) int { return slices.Compare(b.values, a.values) })
	return all
}

// fromRestarts reports whether a fact changes with a flip alike in both
// directions. Then it is the restart or the passing time, not the gate.
func fromRestarts(all []variant) bool {
	byPattern, early := map[string]int{}, map[int]bool{}
	compared := false
	for i, v := range all {
		for _, h := range histories(v.in) {
			other, seen := byPattern[h.restarts()]
			if seen && other != i {
				return false
			}
			compared = compared || seen && len(h) > 1
			byPattern[h.restarts()] = i
			if len(h) <= 2 { // re-enabling has no opposite among the sequences
				early[i] = true
			}
		}
	}
	return compared && len(early) > 1
}

// differences lists what depends on the state for one manifest, its own fields first.
func (r *Recorder) differences(m *manifest, sightings []*sighting) []difference {
	if m.standIn {
		return nil
	}
	facts := map[fact]bool{}
	for _, s := range sightings {
		for f := range s.values[m.key] {
			facts[f] = true
		}
	}
	var all []difference
	for _, f := range slices.SortedFunc(maps.Keys(facts), func(a, b fact) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.path, b.path)) }) {
		if v := variants(m, f, sightings); len(v) > 1 && (r.question.upgrades() || !fromRestarts(v)) && !shownOnOriginal(m, f, sightings) {
			all = append(all, difference{f, v})
		}
	}
	return all
}

// shownOnOriginal reports whether a field of a template as written is also in the workload that runs.
func shownOnOriginal(m *manifest, f fact, sightings []*sighting) bool {
	path, inTemplate := strings.CutPrefix(f.path, "template.")
	if m.original == nil {
		return false
	}
	return !inTemplate || slices.ContainsFunc([]string{"", "spec.template.", "spec.jobTemplate.spec.template."}, func(prefix string) bool {
		return len(variants(m.original, fact{path: prefix + path}, sightings)) > 1
	})
}

// when is the condition for one of a difference's variants.
func (r *Recorder) when(d difference, index int) condition {
	var others []history
	for i, v := range d.variants {
		if i != index {
			others = append(others, histories(v.in)...)
		}
	}
	return separate(r.question.terms(false), histories(d.variants[index].in), others)
}

// split divides sightings by whether something worked in them, such as an object's creation.
type split struct {
	failed, worked []*sighting
	reasons        []string
}

func (s *split) add(in *sighting, worked bool, reason string) {
	if worked {
		s.worked = append(s.worked, in)
		return
	}
	s.failed = append(s.failed, in)
	if !slices.Contains(s.reasons, reason) {
		s.reasons = append(s.reasons, reason)
		slices.Sort(s.reasons)
	}
}

// depends reports whether the outcome went both ways.
func (s split) depends() bool { return len(s.failed) > 0 && len(s.worked) > 0 }

// conditions returns when it failed and when it worked.
func (s split) conditions(vocabulary []term) (failed, worked condition) {
	return separate(vocabulary, histories(s.failed), histories(s.worked)), separate(vocabulary, histories(s.worked), histories(s.failed))
}

// created says in which first states a manifest was refused or accepted.
func created(m *manifest, sightings []*sighting) split {
	var c split
	for _, s := range sightings {
		if message, refused := s.refusals[m.key]; len(s.history) == 1 && (refused || s.values[m.key] != nil) {
			c.add(s, !refused, message)
		}
	}
	return c
}

// ran says in which phases all the pods of a workload ran, of those in which it was stored.
func ran(m *manifest, sightings []*sighting) split {
	var c split
	for _, s := range sightings {
		if m.runs() && s.values[m.key] != nil && !s.tally(m.key).byChance {
			c.add(s, s.tally(m.key).enough(m), whyNot(m, s))
		}
	}
	return c
}

// markChance sets byChance wherever it holds for a workload, and returns those sightings.
func markChance(m *manifest, sightings []*sighting) []*sighting {
	run := ran(m, sightings)
	marked := slices.DeleteFunc(run.failed, func(s *sighting) bool { return !sharesState(s, run.worked) })
	for _, s := range marked {
		s.tally(m.key).byChance = true
	}
	return marked
}

func sharesState(s *sighting, others []*sighting) bool {
	return slices.ContainsFunc(others, func(other *sighting) bool { return other.state == s.state })
}

// runs reports whether the manifest is a workload whose pods are expected. A CronJob's Job stands for it.
func (m *manifest) runs() bool { return m.pods() > 0 && !m.is("CronJob") }

func whyNot(m *manifest, s *sighting) string {
	t := s.tally(m.key)
	reason := cmp.Or(t.reason, "Kubernetes gave no reason")
	if t.running > 0 {
		return fmt.Sprintf("only %d of its %d pods run: %s", t.running, m.pods(), reason)
	}
	return reason
}
