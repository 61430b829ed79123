package report

import "strings"

func (p *Probe) markdown() []string {
	var blocks []string
	if p.Summary != "" {
		blocks = append(blocks, "**Answer:** "+md(p.Summary))
	}
	if len(p.States) > 0 {
		table := [][]string{probeColumns}
		for _, state := range p.States {
			table = append(table, []string{md(state.State), yesNo(state.Deploys), yesNo(state.Runs), mdLines(state.Problems)})
		}
		blocks = append(blocks, markdownTable(table))
	}
	for _, t := range p.topics() {
		table := [][]string{{"Object", t.Title}}
		for _, e := range t.Entries {
			var cell []string
			for _, text := range e.Lines {
				cell = append(cell, strings.ReplaceAll(mdLines(strings.Split(text, "\n")), "<br>", "<br>· "))
			}
			table = append(table, []string{md(e.Object), strings.Join(cell, "<br>")})
		}
		blocks = append(blocks, "## "+t.Title, markdownTable(table))
	}
	return blocks
}

// sweepMarkdown gives a section only to a gate that needs one, so that a whole release fits a job's summary.
func sweepMarkdown(rows []gateRow) []string {
	table := [][]string{gateColumns}
	for _, row := range rows {
		table = append(table, []string{md(row.Gate), md(row.Stage), row.Default, row.Saw, md(row.Changed), row.Verdict.marked(), md(row.Bundled)})
	}
	blocks := []string{coverage(rows), markdownTable(table)}
	for _, row := range rows {
		if !row.troubled() {
			continue
		}
		blocks = append(blocks, row.scenario.outcomeMarkdown(row.Gate)...)
		for _, f := range row.scenario.findings() {
			blocks = append(blocks, f.markdown()...)
		}
		if sweep := row.scenario.Sweep; sweep != nil && sweep.Saved != "" {
			blocks = append(blocks, "The scenario is saved as "+md(sweep.Saved)+".")
		}
	}
	if notes := notesMarkdown(sweptNotes(rows)); notes != nil {
		blocks = append(append(blocks, "## Notes on the other gates"), notes...)
	}
	return blocks
}

func (f Finding) markdown() []string {
	blocks := []string{"### Finding: " + md(f.Cause)}
	if f.Case != "" {
		blocks = append(blocks, "Shown by the case "+md(f.Case)+".")
	}
	if f.Object != "" {
		blocks = append(blocks, "The smallest object that shows it:", fence("yaml", []string{f.Object}))
	}
	if f.BugReport != "" {
		blocks = append(blocks, "To paste into a bug report:", fence("markdown", []string{f.BugReport}))
	}
	return blocks
}
