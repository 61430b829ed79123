package report

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
)

// section is a scenario as the page shows it.
type section struct {
	*Scenario
	Anchor, Heading, Status string
	Counts                  []share
	Remarks                 []note
	// Calm says that a sweep's table tells enough, so that the section is shown only when asked for.
	Calm      bool
	Findings  []Finding
	Stories   []story
	Panels    []panel
	Causes    []cause
	Leftovers []*leftover
	States    *stateTable
	Answers   []answer

	cells map[*Case]*cell
}

// cell is a link to a case.
type cell struct {
	ID, Anchor string
	Verdict    Verdict
}

// Href is the link to the case. Its anchor is escaped already.
func (c *cell) Href() template.URL { return template.URL("#" + c.Anchor) }

// Link returns the cell of a case.
func (s *section) Link(c *Case) *cell { return s.cells[c] }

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
	Verdict                          Verdict
	Subject, Rule, Text, Reason, URL string
	Count                            int
	Cells                            []*cell
	More                             int
}

type stateTable struct {
	grid
	States []observation
	Cells  map[*Case]*cell
}

func newSection(s *Scenario, anchors map[string]int, rules map[string]string) *section {
	out := &section{
		Scenario: s, Anchor: unique(anchors, anchor(s.Name)+"@"+anchor(s.Kubernetes)), Heading: cmp.Or(s.Title, s.Name, "Unnamed scenario"),
		Status: s.status(), Counts: s.tally().shares(), Remarks: s.notes(50), Findings: s.findings(),
		Leftovers: s.leftovers(), cells: make(map[*Case]*cell, len(s.Cases)),
	}
	for i := range s.Cases {
		c := &s.Cases[i]
		out.cells[c] = &cell{ID: c.ID, Anchor: unique(anchors, out.Anchor+"/"+anchor(c.ID)), Verdict: s.shown(c)}
	}
	out.Panels = out.panels()
	for _, g := range s.causes() {
		out.Causes = append(out.Causes, out.cause(g, rules[g.Invariant]))
	}
	// A sweep's generated checks tell a reader little, and there are a release's worth of them.
	if s.Sweep != nil {
		return out
	}
	if states, layout := s.observed(); len(states) > 0 {
		out.States = &stateTable{layout, states, out.cells}
	}
	out.Stories, out.Answers = s.stories(), s.answers()
	return out
}

// cause links to the phase in which it first shows in each case.
func (s *section) cause(g *group, rule string) cause {
	const linked = 6
	c := cause{Verdict: g.Verdict, Subject: g.title(), Rule: rule, Reason: g.Reason, URL: g.URL, Count: len(g.places), More: max(0, len(g.places)-linked)}
	c.Text = shorten(strings.Join(slices.Concat(g.evidenceLines(""), g.likewise("")), "\n"), 2000)
	for _, p := range g.places[:len(g.places)-c.More] {
		link := *s.cells[p.inCase]
		if len(p.inCase.Phases) > 1 && p.phase != wholeCase {
			link.Anchor += fmt.Sprintf("/phase-%d", p.phase+1)
		}
		c.Cells = append(c.Cells, &link)
	}
	return c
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
