package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

func writeMarkdown(w io.Writer, r *Report) error {
	_, err := io.WriteString(w, strings.Join(markdown(r), "\n\n")+"\n")
	return err
}

// markdown returns the report as blocks, each of which stands by itself.
func markdown(r *Report) []string {
	var blocks []string
	for _, s := range r.Scenarios {
		if s.Probe != nil {
			blocks = slices.Concat(blocks, []string{"# Probe on Kubernetes " + md(s.Kubernetes)}, s.Probe.markdown())
		}
	}
	blocks = append(blocks, "# gatematrix: "+r.headline().marked(), md(r.totals()+". "+r.provenance()+"."))
	for _, caveat := range r.caveats() {
		blocks = append(blocks, "**"+caveat+"**")
	}
	if r.isSweep() {
		blocks = append(blocks, sweepMarkdown(r.gateRows())...)
	} else {
		blocks = append(blocks, scenariosMarkdown(r.urgentFirst())...)
	}
	if glossary := r.glossary(); len(glossary) > 0 {
		table := [][]string{{"Invariant", "Rule"}}
		for _, invariant := range glossary {
			table = append(table, []string{md(invariant.Name), md(invariant.Rule)})
		}
		blocks = append(blocks, "## Invariants", markdownTable(table))
	}
	return append(blocks, "`known`: a failure that the scenario records as Kubernetes' own. `error`: the harness could not tell. `skip`: nothing was checked.")
}

// glossary returns the invariants that the report has a result of.
func (r *Report) glossary() []Invariant {
	used := map[string]bool{}
	for i := range r.Scenarios {
		r.Scenarios[i].eachPhase(func(_ *Case, _ int, p *Phase) {
			for k := range p.Results {
				used[p.Results[k].Invariant] = true
			}
		})
	}
	return slices.DeleteFunc(slices.Clone(r.Invariants), func(invariant Invariant) bool { return !used[invariant.Name] })
}

func scenariosMarkdown(scenarios []*Scenario) []string {
	var blocks []string
	if len(scenarios) > 1 {
		table := [][]string{{"Scenario", "Kubernetes", "Verdict", "Cases"}}
		for _, s := range scenarios {
			table = append(table, []string{md(s.Name), md(s.Kubernetes), s.markedStatus(), s.tally().String()})
		}
		blocks = append(blocks, markdownTable(table))
	}
	for _, s := range scenarios {
		blocks = append(blocks, s.markdown()...)
	}
	return blocks
}

func (s *Scenario) markedStatus() string {
	if s.status() == notInRelease {
		return "➖ " + notInRelease
	}
	return s.worst().marked()
}

func (s *Scenario) markdown() []string {
	blocks := s.outcomeMarkdown(s.headline())
	if states, layout := s.observed(); len(states) > 0 {
		blocks = append(blocks, "### What happens in each state", markdownGrid(layout, func(i int) string { return states[i].markdown() }))
	}
	if stories := s.stories(); len(stories) > 0 {
		table := [][]string{{"Case", "Verdict", "Phase by phase"}}
		for _, story := range stories {
			table = append(table, []string{md(story.Case.ID), story.Verdict.marked(), story.markdown()})
		}
		blocks = append(blocks, "### What happens in each sequence", markdownTable(table))
	}
	for _, a := range s.answers() {
		if a.Section != "" {
			blocks = append(blocks, "### "+a.Section)
		}
		blocks = slices.Concat(blocks, []string{"###### " + a.Question}, a.markdown())
	}
	return blocks
}

// outcomeMarkdown returns a heading, the matrix, the notes and what broke.
func (s *Scenario) outcomeMarkdown(heading string) []string {
	about := fmt.Sprintf("Scenario %s on Kubernetes %s, %s provider", s.Name, s.Kubernetes, s.Provider)
	if s.Digest != "" {
		about += ", digest " + s.Digest
	}
	about = s.markedStatus() + ". " + md(s.tally().String()+". "+about+".")
	if webURL.MatchString(s.Source) {
		about += " [Source](<" + s.Source + ">)."
	}
	blocks := []string{"## " + md(heading), about}
	if len(s.Cases) > 0 {
		blocks = append(blocks, markdownGrid(s.grid(), func(i int) string { return s.shown(&s.Cases[i]).marked() }))
	}
	blocks = append(blocks, notesMarkdown(s.notes(math.MaxInt))...)
	if groups := s.causes(); len(groups) > 0 {
		blocks = append(blocks, "### What broke")
		for _, g := range groups {
			blocks = append(blocks, g.markdown())
		}
	}
	return blocks
}

func notesMarkdown(notes []note) []string {
	var lines []string
	for _, n := range notes {
		lines = append(lines, n.Title()+": "+n.Text)
	}
	return bullets(lines)
}

// Title is the label as it starts a sentence.
func (n note) Title() string { return strings.ToUpper(n.Label[:1]) + n.Label[1:] }

func (g *group) markdown() string {
	lines := slices.Concat([]string{g.heading()}, g.details(), g.likewise("  "))
	if g.inCase.Again != "" {
		lines = append(lines, "  again:  "+oneLine(g.inCase.Again))
	}
	return fmt.Sprintf("%s in %s: %s\n\n%s", g.Verdict.marked(), g.extent(), md(some(g.cases(), 6)), fence("text", lines))
}

// markdown leads with the sentences. The verdict is only shown where something broke, or nothing was said.
func (o observation) markdown() string {
	lines := []string{o.Verdict.marked() + " " + o.Extent()}
	if len(o.Sentences) > 0 {
		lines[0] = mdLines(o.Sentences)
	}
	for _, seen := range o.Seen {
		line := seen.Verdict.marked() + ": " + md(seen.Subject+" "+seen.Extent())
		if seen.Verdict == Pass {
			line = "Held: " + md(seen.Subject)
		}
		if len(seen.Values) > 0 {
			line += " (" + md(strings.Join(seen.Values, "; ")) + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "<br>")
}

func (s story) markdown() string {
	var lines []string
	for i, c := range s.Chapters {
		line := fmt.Sprintf("**%d. %s.** %s", i+1, md(c.State), md(strings.Join(c.Sentences, " ")))
		if len(c.Broke) > 0 {
			line += " (" + md(some(c.Broke, 3)) + ")"
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "<br>")
}

func (a answer) markdown() []string {
	blocks := append([]string{md(a.Lead)}, bullets(a.Lines)...)
	if len(a.Cleanup) > 0 {
		blocks = append(blocks, fence("sh", a.Cleanup))
	}
	if a.Method != "" {
		blocks = append(blocks, md(a.Method))
	}
	if a.Command != "" {
		blocks = append(blocks, fence("sh", []string{a.Command}))
	}
	return blocks
}
