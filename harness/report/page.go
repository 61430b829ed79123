package report

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
)

// page is what page/page.html shows.
type page struct {
	Verdict    Verdict
	Headline   string
	Provenance string
	Caveats    []string
	Counts     []share
	Profile    []spent
	Sections   []*section
	Probes     []probeView
	// Coverage and Gates are a sweep's. Stages are those that its gates have.
	Coverage   string
	Gates      []gateView
	Stages     []string
	Glossary   []Invariant
	Style      template.CSS
	ScriptHash string
}

type probeView struct {
	*Probe
	Topics []topic
}

type gateView struct {
	gateRow
	Section *section
	// Urgency sorts the verdicts.
	Urgency int
}

type share struct {
	Verdict Verdict
	Cases   int
}

type spent struct{ On, Time string }

func (t tally) shares() []share {
	var shares []share
	for _, verdict := range byUrgency() {
		if t[verdict] > 0 {
			shares = append(shares, share{verdict, t[verdict]})
		}
	}
	return shares
}

func newPage(r *Report) page {
	hash := sha256.Sum256([]byte(script()))
	p := page{
		Verdict: r.headline(), Provenance: r.provenance(), Caveats: r.caveats(), Counts: r.tally().shares(),
		Style: template.CSS(pageStyle + timelineStyle + mediaStyle), Glossary: r.glossary(), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	p.Headline = headlineWords(p.Verdict, r)
	if t := r.Stats.Profile; t != (Timing{}) {
		p.Profile = []spent{
			{"queued", duration(t.Queued)}, {"boot", duration(t.Boot)}, {"flips", duration(t.Flip)}, {"barriers", duration(t.Barrier)},
			{"steps", duration(t.Steps)}, {"settling", duration(t.Settle)}, {"clean-up", duration(t.Cleanup)},
		}
	}
	anchors := map[string]int{}
	rules := map[string]string{}
	for _, invariant := range r.Invariants {
		rules[invariant.Name] = invariant.Rule
	}
	if r.isSweep() {
		p.addGates(r.gateRows(), anchors, rules)
		return p
	}
	for _, s := range r.urgentFirst() {
		p.Sections = append(p.Sections, newSection(s, anchors, rules))
		if s.Probe != nil {
			p.Probes = append(p.Probes, probeView{s.Probe, s.Probe.topics()})
		}
	}
	return p
}

func (p *page) addGates(rows []gateRow, anchors map[string]int, rules map[string]string) {
	p.Coverage, p.Counts = coverage(rows), gateTally(rows).shares()
	for _, row := range rows {
		s := newSection(row.scenario, anchors, rules)
		s.Heading, s.Calm = row.Gate, !row.troubled()
		p.Sections = append(p.Sections, s)
		p.Gates = append(p.Gates, gateView{row, s, slices.Index(byUrgency(), row.Verdict)})
		p.Stages = append(p.Stages, row.Stage)
	}
	p.Stages = slices.Sorted(slices.Values(distinct(p.Stages)))
}

func headlineWords(verdict Verdict, r *Report) string {
	t, noun := r.tally(), "case"
	if r.isSweep() {
		t, noun = gateTally(r.gateRows()), "gate"
	}
	n := t[verdict]
	if verdict == Fail && !r.isSweep() {
		n = r.countCases((*Case).fails)
	}
	part := fmt.Sprintf("%d of %s", n, count(t[Pass]+t[Fail]+t[Known]+t[Skip]+t[Error], noun))
	switch {
	case verdict == Fail:
		return part + " failed"
	case r.Interrupted:
		return "The run was interrupted"
	case verdict == Error:
		return part + " could not be judged"
	case verdict == Known:
		return part + " hit a known failure"
	case verdict == Pass:
		return part + " passed"
	}
	return "Nothing was tested"
}
