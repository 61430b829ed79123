package survey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/pools"
	"github.com/gatematrix/gatematrix/matrix"
)

// Witness is an object that a cluster treats differently with a gate on and off. Its Answer is the one with the gate on.
type Witness struct {
	*objects.Candidate
	Off objects.Answer
	// With lists the other gates that must be on for it to get these answers.
	With []string
	// Innermost says that the gate is about what the candidate tries, and not about something around that.
	Innermost bool
	// Ordinary says that the object is a plain one, in whose status the gate shows.
	Ordinary bool
	// Runs says that it is a Pod that is safe to run, and became Ready.
	Runs bool
	// KeptBy are objects of other kinds that keep the field which the gate drops from this one.
	KeptBy []*objects.Candidate
}

// Page is a GET that a component answers with another status when a gate is off.
type Page struct {
	Component matrix.Component
	Path      string
	On, Off   int
	// With lists the other gates that must be on for it to get these answers.
	With []string
}

// Dropped returns the outermost path, at or around what the witness tries, that is stored only with the gate on.
func (w Witness) Dropped() fields.Path {
	if !w.Answer.Accepted() || !w.Off.Accepted() {
		return nil
	}
	missing := fields.Missing(w.Answer.Object(), w.Off.Object())
	if i := slices.IndexFunc(missing, w.Path.Within); i >= 0 {
		return missing[i]
	}
	return nil
}

// evidence says what the witness shows. It returns nothing for a kind that is not served, of which discovery tells.
func (w Witness) evidence() []report.Evidence {
	var detail string
	kind := byValidation
	switch on, off := w.Answer.Accepted(), w.Off.Accepted(); {
	case w.Off.Unserved():
		return nil
	case w.Dropped() != nil:
		kind, detail = byField, "is dropped while off"
	case on && off && w.Answer.Body == w.Off.Body:
		detail = "gets other warnings"
	case on && off:
		kind, detail = byField, "is stored differently"
	case on:
		detail = "is refused while off"
	case off:
		detail = "is refused while on"
	default:
		detail = "is refused in other words"
	}
	return []report.Evidence{{Kind: kind, Detail: w.String() + " " + detail}}
}

// assignWitnesses gives the targets their witnesses and their evidence.
func (s *survey) assignWitnesses() {
	causes := map[*objects.Candidate]pools.Explanation{}
	for _, t := range s.histories {
		causes[t.Candidate] = s.explain(t.pattern)
	}
	for _, t := range s.histories {
		e := causes[t.Candidate]
		if len(e.Unexplained) > 0 {
			for _, name := range s.openTargets(e) {
				g := s.release.Gate(name)
				g.Untraced = cmp.Or(g.Untraced, t.String())
			}
		}
		for _, g := range s.targetsAmong(e) {
			_, inherited := causes[t.Parent].Gates[g.Name]
			w := Witness{Candidate: t.Candidate, Off: t.answers[e.Gates[g.Name]], With: s.others(e, g), Innermost: !inherited}
			if w.Innermost {
				g.Evidence = append(g.Evidence, w.evidence()...)
				w.KeptBy = s.keptBy(w, g.Name, causes)
			}
			if len(e.Unexplained) == 0 { // Otherwise some gate that it needs is unknown.
				g.Witnesses = append(g.Witnesses, w)
			}
		}
	}
	patterns := s.patterns()
	for _, sig := range slices.SortedFunc(maps.Keys(patterns), func(a, b signal) int { return strings.Compare(a.kind+a.detail, b.kind+b.detail) }) {
		e := s.explain(patterns[sig])
		if sig.occasional && (len(s.readings) < s.minStates() || len(e.Gates) > 1 || len(e.Unexplained) > 0) {
			continue
		}
		for _, g := range s.targetsAmong(e) {
			g.Evidence = append(g.Evidence, report.Evidence{Kind: sig.kind, Detail: sig.detail})
			if sig.resource != "" {
				g.Resources = append(g.Resources, sig.resource)
			}
			if sig.path != "" {
				page := Page{Component: sig.component, Path: sig.path, With: s.others(e, g)}
				page.On, _ = strconv.Atoi(s.readings[allOn][sig])
				page.Off, _ = strconv.Atoi(s.readings[e.Gates[g.Name]][sig])
				// A server error, as from a health check, may be a matter of timing.
				if len(e.Unexplained) == 0 && max(page.On, page.Off) < http.StatusInternalServerError {
					g.Pages = append(g.Pages, page)
				}
			}
			if sig.source != nil && !slices.ContainsFunc(g.Witnesses, func(w Witness) bool { return w.Ordinary && w.Candidate == sig.source }) {
				g.Witnesses = append(g.Witnesses, Witness{
					Candidate: sig.source, Off: sig.source.Answer, With: s.others(e, g), Innermost: true, Ordinary: true, Runs: sig.source.Kind.Kind == "Pod",
				})
			}
		}
	}
}

func (s *survey) targetsAmong(e pools.Explanation) []*Gate {
	var gates []*Gate
	for _, name := range s.targets {
		if _, ok := e.Gates[name]; ok {
			gates = append(gates, s.release.Gate(name))
		}
	}
	return gates
}

// others lists the gates beside one that change a signal, or are off by default and have not been shown not to.
func (s *survey) others(e pools.Explanation, g *Gate) []string {
	others := maps.Clone(e.Open)
	maps.DeleteFunc(others, func(name string, _ bool) bool { return s.release.Defaults[name] })
	for name := range e.Gates {
		others[name] = true
	}
	for name := range s.release.Needs.Dependents(g.Name) {
		delete(others, name)
	}
	return others.Sorted()
}

// keptBy finds the objects of other kinds that have the same member of the same type in the same role, and that the gate leaves alone.
func (s *survey) keptBy(w Witness, gate string, causes map[*objects.Candidate]pools.Explanation) []*objects.Candidate {
	if w.Aim != objects.Field || !w.IsNew() || w.Dropped() == nil {
		return nil
	}
	var keptBy []*objects.Candidate
	for _, c := range s.candidates {
		if c.Member != w.Member || c.Path.Parent().Name() != w.Path.Parent().Name() || c.Aim != objects.Field || c.Kind.Kind == w.Kind.Kind || c.InStatus() || c.Path.Get(c.Answer.Object()) == nil {
			continue
		}
		if e := causes[c]; len(e.Gates) == 0 && !e.Open[gate] && !e.Noise {
			keptBy = append(keptBy, c)
		}
	}
	return keptBy
}

// tryPods finds which witnesses really run, on the release's defaults plus the gates that they need.
func (s *survey) tryPods(ctx context.Context) error {
	const triesForEachGate = 4
	var pods []objects.Manifest
	var needed []string
	tried := map[string]*Witness{}
	for _, name := range s.targets {
		g := s.release.Gate(name)
		slices.SortStableFunc(g.Witnesses, func(a, b Witness) int { return rank(a) - rank(b) })
		tries := 0
		for i := range g.Witnesses {
			w := &g.Witnesses[i]
			if pod := objects.Running(w.Object); pod != nil && w.Answer.Accepted() && !w.Ordinary && w.IsNew() && w.Aim != objects.Edge && tries < triesForEachGate {
				tries++
				pod = objects.Named(pod, fmt.Sprint("trial-", len(pods)))
				pods, needed, tried[nameOf(pod)] = append(pods, pod), slices.Concat(needed, w.With, []string{name}), w
			}
		}
	}
	if len(pods) == 0 {
		return nil
	}
	s.announce(fmt.Sprintf("stage 2 of 4, finding witnesses: trying which of %d pods run", len(pods)))
	on := s.release.Needs.Required(needed...)
	off := slices.DeleteFunc(s.release.usable(), func(name string) bool { return s.release.Defaults[name] || on[name] })
	if !maps.Equal(s.release.feasible(pools.SetOf(off...)), s.tracer.States[len(s.tracer.States)-1]) {
		if _, err := s.release.enter(ctx, s, pools.SetOf(off...), false); err != nil {
			return err
		}
	}
	ready, err := s.client.run(ctx, pods)
	for name, w := range tried {
		w.Runs = ready[name]
	}
	return err
}

// rank puts first the witnesses that say most about their gate.
func rank(w Witness) int {
	n := 2 * int(w.Aim)
	// A pod often runs only with a switch such as `optional`, since what it refers to does not exist.
	if _, isSwitch := w.Path.Get(w.Object).(bool); !isSwitch {
		n++
	}
	if !w.Kind.Preferred {
		n += 8
	}
	if !w.Innermost {
		n += 16
	}
	return n
}
