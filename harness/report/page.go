package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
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
	Style      template.CSS
	ScriptHash string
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
		Style: template.CSS(pageStyle), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	p.Headline = headlineWords(p.Verdict, r)
	if t := r.Stats.Profile; t != (Timing{}) {
		p.Profile = []spent{
			{"queued", duration(t.Queued)}, {"boot", duration(t.Boot)}, {"flips", duration(t.Flip)}, {"barriers", duration(t.Barrier)},
			{"steps", duration(t.Steps)}, {"settling", duration(t.Settle)}, {"clean-up", duration(t.Cleanup)},
		}
	}
	anchors := map[string]int{}
	for _, s := range r.urgentFirst() {
		p.Sections = append(p.Sections, newSection(s, anchors))
	}
	return p
}

func headlineWords(verdict Verdict, r *Report) string {
	t := r.tally()
	part := fmt.Sprintf("%d of %s", t[verdict], count(t[Pass]+t[Fail]+t[Known]+t[Skip]+t[Error], "case"))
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

// section is a scenario as the page shows it.
type section struct {
	*Scenario
	Anchor, Heading, Status string
	Counts                  []share
	Skips, Remarks          []string
	Panels                  []panel
	Causes                  []cause
	Leftovers               []*leftover
	States                  *stateTable
	Answers                 []answer

	cells map[*Case]*cell
}

// cell is a link to a case.
type cell struct {
	ID, Anchor string
	Verdict    Verdict
}

// Href is the link to the case. Its anchor is escaped already.
func (c *cell) Href() template.URL { return template.URL("#" + c.Anchor) }

// Href is the link to the scenario.
func (s *section) Href() template.URL { return template.URL("#" + s.Anchor) }

// panel is one table of the matrix. Beyond two axes there is one for each
// combination of the leading ones.
type panel struct {
	Caption, Down, Across string
	Columns               []string
	Rows                  []panelRow
}

type panelRow struct {
	Label string
	Cells []*cell
}

type cause struct {
	Verdict                    Verdict
	Subject, Text, Reason, URL string
	Count                      int
	Cells                      []*cell
	More                       int
}

type stateTable struct {
	grid
	States []observation
	Cells  map[*Case]*cell
}

func newSection(s *Scenario, anchors map[string]int) *section {
	out := &section{
		Scenario: s, Anchor: unique(anchors, anchor(s.Name)+"@"+anchor(s.Kubernetes)), Heading: cmp.Or(s.Title, s.Name, "Unnamed scenario"),
		Status: s.status(), Counts: s.tally().shares(), Skips: s.skips(), Remarks: s.remarks(),
		Leftovers: s.leftovers(), Answers: s.answers(), cells: make(map[*Case]*cell, len(s.Cases)),
	}
	byID := make(map[string]*cell, len(s.Cases))
	for i := range s.Cases {
		c := &s.Cases[i]
		out.cells[c] = &cell{ID: c.ID, Anchor: unique(anchors, out.Anchor+"/"+anchor(c.ID)), Verdict: s.shown(c)}
		byID[c.ID] = out.cells[c]
	}
	out.Panels = out.panels()
	for _, g := range s.causes() {
		const linked = 6
		c := cause{Verdict: g.Verdict, Subject: g.subject(), Reason: g.Reason, URL: g.URL, Count: len(g.cases), More: max(0, len(g.cases)-linked)}
		if g.Verdict == Known {
			c.Subject = cmp.Or(g.Invariant, g.Check)
		}
		c.Text = shorten(strings.Join(g.evidenceLines(""), "\n"), 1000)
		for _, id := range g.cases[:len(g.cases)-c.More] {
			c.Cells = append(c.Cells, byID[id])
		}
		out.Causes = append(out.Causes, c)
	}
	if states, layout := s.observed(); len(states) > 0 {
		out.States = &stateTable{layout, states, out.cells}
	}
	return out
}

// anchor makes text fit for a URL's fragment.
func anchor(text string) string {
	return keepReadable.Replace(url.QueryEscape(text))
}

var keepReadable = strings.NewReplacer("%3D", "=", "%2C", ",", "%40", "@", "+", "%20")

func (s *section) panels() []panel {
	g := s.grid()
	leading := max(0, len(g.Down)-1)
	var panels []panel
	for i, row := range g.Rows {
		if i == 0 || !slices.Equal(g.Rows[i-1].Labels[:leading], row.Labels[:leading]) {
			var caption []string
			for j, label := range row.Labels[:leading] {
				caption = append(caption, g.Down[j]+" "+label)
			}
			panels = append(panels, panel{Caption: strings.Join(caption, ", "), Down: strings.Join(g.Down[leading:], ""), Across: g.Across, Columns: g.Columns})
		}
		out := panelRow{Label: strings.Join(row.Labels[leading:], ""), Cells: make([]*cell, len(row.Cells))}
		for j, at := range row.Cells {
			if at != noCase {
				out.Cells[j] = s.cells[&s.Cases[at]]
			}
		}
		last := &panels[len(panels)-1]
		last.Rows = append(last.Rows, out)
	}
	return panels
}

// sequencePath spells out the standard sequences that have more than one state.
func sequencePath(name string) string {
	return map[string]string{"enable": "off→on", "disable": "on→off", "re-enable": "on→off→on"}[name]
}
