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
	blocks := []string{fmt.Sprintf("# gatematrix: %s", r.headline().loud()), r.tally().String() + "."}
	for _, caveat := range r.caveats() {
		blocks = append(blocks, "**"+caveat+"**")
	}
	for _, s := range r.urgentFirst() {
		blocks = append(blocks, "## "+md(s.Name), s.markdownGrid())
	}
	return blocks
}

func (s *Scenario) markdownGrid() string {
	g := s.grid()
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
				cells = append(cells, "not run")
			} else {
				cells = append(cells, s.shown(&s.Cases[i]).marked())
			}
		}
		table = append(table, cells)
	}
	return markdownTable(table)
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
	return markdownEscaper.Replace(shorten(oneLine(text), 1000))
}

var markdownEscaper = strings.NewReplacer(
	"<", "&lt;", ">", "&gt;", "&", "&amp;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`,
	"[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "::", `:\:`,
)
