package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

func writeMarkdown(w io.Writer, r *Report) error {
	_, err := io.WriteString(w, strings.Join(markdown(r), "\n\n")+"\n")
	return err
}

// markdown returns the report as blocks, each of which stands by itself.
func markdown(r *Report) []string {
	blocks := []string{"# gatematrix: " + r.headline().marked(), md(r.tally().String() + ". " + r.provenance() + ".")}
	for _, caveat := range r.caveats() {
		blocks = append(blocks, "**"+caveat+"**")
	}
	scenarios := r.urgentFirst()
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
	return append(blocks, "`known`: a failure that the scenario records as Kubernetes' own. `error`: the harness could not tell. `skip`: nothing was checked.")
}

func (s *Scenario) markedStatus() string {
	if s.status() == notInRelease {
		return "➖ " + notInRelease
	}
	return s.worst().marked()
}

func (s *Scenario) markdown() []string {
	about := fmt.Sprintf("Scenario %s on Kubernetes %s, %s provider", s.Name, s.Kubernetes, s.Provider)
	if s.Digest != "" {
		about += ", digest " + s.Digest
	}
	blocks := []string{"## " + md(s.headline()), s.markedStatus() + ". " + md(s.tally().String()+". "+about+".")}
	if len(s.Cases) > 0 {
		blocks = append(blocks, markdownGrid(s.grid(), func(i int) string { return s.shown(&s.Cases[i]).marked() }))
	}
	var notes []string
	for _, skip := range s.skips() {
		notes = append(notes, "- Skipped: "+md(skip))
	}
	for _, remark := range s.remarks() {
		notes = append(notes, "- Note: "+md(remark))
	}
	if len(notes) > 0 {
		blocks = append(blocks, strings.Join(notes, "\n"))
	}
	if groups := s.causes(); len(groups) > 0 {
		blocks = append(blocks, "### What broke")
		for _, g := range groups {
			blocks = append(blocks, g.markdown())
		}
	}
	if states, layout := s.observed(); len(states) > 0 {
		blocks = append(blocks, "### Observed in each state", markdownGrid(layout, func(i int) string { return states[i].markdown() }))
	}
	blocks = append(blocks, "### Production readiness")
	for _, a := range s.answers() {
		lines := []string{"**" + a.Question + "**", ""}
		for _, line := range a.Lines {
			lines = append(lines, "- "+md(line))
		}
		blocks = append(blocks, strings.Join(lines, "\n"))
		if len(a.Commands) > 0 {
			blocks = append(blocks, fence(a.Commands))
		}
	}
	return blocks
}

func (g *group) markdown() string {
	lines := slices.Concat([]string{g.heading()}, g.details())
	if g.inCase.Again != "" {
		lines = append(lines, "  again:  "+oneLine(g.inCase.Again))
	}
	return fmt.Sprintf("%s in %s: %s\n\n%s", g.Verdict.marked(), count(len(g.cases), "case"), md(some(g.cases, 6)), fence(lines))
}

func (o observation) markdown() string {
	lines := []string{o.Verdict.marked() + " " + o.Extent()}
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

func markdownGrid(g grid, cell func(int) string) string {
	var head []string
	for _, component := range g.Down {
		head = append(head, md(component))
	}
	for _, column := range g.Columns {
		head = append(head, md(g.Across+" "+column))
	}
	table := [][]string{head}
	for _, row := range g.Rows {
		var cells []string
		for _, label := range row.Labels {
			cells = append(cells, "**"+md(label)+"**")
		}
		for _, i := range row.Cells {
			if i == noCase {
				cells = append(cells, "not tested")
			} else {
				cells = append(cells, cell(i))
			}
		}
		table = append(table, cells)
	}
	return markdownTable(table)
}

// fence makes a code block that nothing in the lines can close.
func fence(lines []string) string {
	var safe []string
	for line := range strings.SplitSeq(shorten(visible(strings.Join(lines, "\n")), 8000), "\n") {
		safe = append(safe, inert(line))
	}
	text := strings.Join(safe, "\n")
	marks := "```"
	for strings.Contains(text, marks) {
		marks += marks
	}
	return marks + "text\n" + text + "\n" + marks
}

// marked gives a verdict a sign that sets it apart at a glance.
func (v Verdict) marked() string {
	return map[Verdict]string{Pass: "✅ pass", Fail: "❌ **FAIL**", Known: "⚠️ known", Skip: "➖ skip", Error: "❓ **ERROR**"}[v]
}

func markdownTable(rows [][]string) string {
	rows = slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0])))
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = "| " + strings.Join(cells, " | ") + " |"
	}
	return strings.Join(lines, "\n")
}

// md makes text mean only itself, anywhere but at the start of a line.
func md(text string) string {
	return markdownEscaper.Replace(shorten(oneLine(text), 2000))
}

var markdownEscaper = strings.NewReplacer(
	"<", "&lt;", ">", "&gt;", "&", "&amp;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`,
	"[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "::", `:\:`,
)
