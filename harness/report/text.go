package report

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// WriteText writes what a terminal shows when a run ends: a probe's answer or a
// sweep's table, each scenario's matrix and findings, every failure and error, and
// the totals. Paths start at outDir, the folder of the reports. Color turns on ANSI colours.
func WriteText(w io.Writer, r *Report, outDir string, color bool) error {
	r = r.stored()
	t := terminal{bufio.NewWriter(w), color}
	for _, s := range r.Scenarios {
		if s.Probe != nil {
			t.lines(append(s.Probe.lines(40), ""))
		}
	}
	if r.isSweep() {
		t.sweep(r.gateRows(), outDir)
	} else {
		for i := range r.Scenarios {
			t.scenario(&r.Scenarios[i])
		}
		for i := range r.Scenarios {
			t.problems(&r.Scenarios[i], outDir)
		}
	}
	t.lines(r.caveats())
	verdict := r.headline()
	t.line(t.paint(verdict, strings.ToUpper(string(verdict))) + "  " + r.totals() + "  (" + r.Stats.words() + ")")
	if outDir != "" {
		t.line("report: " + oneLine(filepath.Join(outDir, "report.html")))
	}
	return t.out.Flush()
}

type terminal struct {
	out   *bufio.Writer
	color bool
}

// line takes text that has been through visible. Flush reports any error.
func (t terminal) line(text string) {
	_, _ = t.out.WriteString(inert(strings.TrimRight(text, " ")) + "\n")
}

func (t terminal) lines(lines []string) {
	for _, line := range lines {
		t.line(line)
	}
}

func (t terminal) paint(verdict Verdict, text string) string {
	if !t.color {
		return text
	}
	code := map[Verdict]string{Pass: "32", Fail: "1;31", Known: "33", Skip: "2", Error: "1;35"}[verdict]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// paintCell colours a cell of a table, but not its padding.
func (t terminal) paintCell(verdict Verdict, cell string) string {
	word := strings.TrimRight(cell, " ")
	return t.paint(verdict, word) + cell[len(word):]
}

func (t terminal) note(label, text string) {
	t.line(fmt.Sprintf("  %-9s %s", label+":", oneLine(text)))
}

func (t terminal) notes(notes []note) {
	for _, n := range notes {
		t.note(n.Label, n.Text)
	}
}

func (t terminal) scenario(s *Scenario) {
	t.line(fmt.Sprintf("%s  Kubernetes %s (%s)  %s", oneLine(s.Name), oneLine(s.Kubernetes), oneLine(s.Provider), t.paint(s.worst(), s.status())))
	if counts := s.tally(); counts[Skip] < len(s.Cases) {
		t.grid(s)
	}
	// Beyond two axes the states would bury the failures.
	if states, _ := s.observed(); len(states) <= 4 {
		for _, state := range states {
			if len(state.Sentences) > 0 {
				t.line("  " + oneLine(state.State) + ":")
			}
			for _, text := range state.Sentences {
				t.line("    " + oneLine(text))
			}
		}
	}
	t.notes(s.notes(10))
	t.known(s)
	for _, l := range s.leftovers() {
		t.note("leftover", fmt.Sprintf("%s stays after the gate goes off (%s)", l.Field, l.Extent()))
	}
	t.line("")
}

// known prints each known entry's reason, and below it every failure that the entry explains.
func (t terminal) known(s *Scenario) {
	known := s.allProblems(Known)
	causes := groupBy(known, byCause)
	for _, entry := range groupBy(known, byKnownEntry) {
		t.note("known", fmt.Sprintf("%s (%s) %s", entry.Reason, entry.extent(), entry.URL))
		for _, g := range causes {
			if byKnownEntry(g.problem) == byKnownEntry(entry.problem) {
				t.line(fmt.Sprintf("    %s: %s (%s)", oneLine(g.title()), oneLine(shorten(g.about(), 400)), g.extent()))
				t.lines(g.followsLines("      "))
			}
		}
	}
}

func (t terminal) grid(s *Scenario) {
	g := s.grid()
	table := [][]string{slices.Concat(g.Down, g.Columns)}
	for _, row := range g.Rows {
		cells := slices.Clone(row.Labels)
		for _, i := range row.Cells {
			word := "."
			if i != noCase {
				word = s.shown(&s.Cases[i]).loud()
			}
			cells = append(cells, word)
		}
		table = append(table, cells)
	}
	table = padded(table)
	if g.Across != "" {
		indent := 2
		for _, heading := range table[0][:len(g.Down)] {
			indent += width(heading) + 2
		}
		t.line(strings.Repeat(" ", indent) + oneLine(g.Across))
	}
	for y, row := range g.Rows {
		for x, i := range row.Cells {
			if cell := &table[y+1][len(g.Down)+x]; i != noCase {
				*cell = t.paintCell(s.shown(&s.Cases[i]), *cell)
			}
		}
	}
	for _, cells := range table {
		t.line("  " + strings.Join(cells, "  "))
	}
}

// loud makes failures and errors stand out where there is no colour.
func (v Verdict) loud() string {
	if v == Fail || v == Error {
		return strings.ToUpper(string(v))
	}
	return string(v)
}

// problems prints each case's own, with the command that runs it again.
func (t terminal) problems(s *Scenario, outDir string) {
	t.groups(outDir, groupBy(s.allProblems(Fail, Error), func(p problem) string {
		// One fault, or Ctrl-C, ends many cases with the same words.
		if p.Verdict == Error && p.subject() == "" {
			return byCause(p)
		}
		return byPhaseAndCause(p)
	}))
}

func (t terminal) groups(outDir string, groups []*group) {
	for _, g := range groups {
		t.line(t.paint(g.Verdict, strings.ToUpper(string(g.Verdict))) + "  " + g.place())
		t.lines(append(g.full(outDir), ""))
	}
}

func (t terminal) sweep(rows []gateRow, outDir string) {
	t.lines([]string{coverage(rows), ""})
	// The longest column goes last, so that a narrow terminal wraps only that.
	table := [][]string{{"GATE", "STAGE", "DEFAULT", "VERDICT", "EVIDENCE", "BUNDLED SCENARIO", "WHAT IT CHANGED"}}
	for _, row := range rows {
		table = append(table, []string{row.Gate, row.Stage, row.Default, row.Verdict.loud(), row.Saw, row.Bundled, shorten(row.Changed, 90)})
	}
	const verdictColumn = 3
	for y, cells := range padded(table) {
		if y > 0 {
			cells[verdictColumn] = t.paintCell(rows[y-1].Verdict, cells[verdictColumn])
		}
		t.line(strings.Join(cells, "  "))
	}
	t.notes(sweptNotes(rows))
	t.line("")
	for _, row := range rows {
		if row.troubled() {
			t.gate(row, outDir)
		}
	}
}

func (t terminal) gate(row gateRow, outDir string) {
	s := row.scenario
	t.line(oneLine(row.Gate) + "  " + t.paint(row.Verdict, row.Verdict.loud()))
	t.notes(s.notes(3))
	t.known(s)
	t.groups(outDir, groupBy(s.allProblems(Fail, Error), byCause))
	for _, f := range s.findings() {
		t.note("finding", f.Cause)
		if f.Object != "" {
			t.line("    the smallest object that shows it:")
			t.lines(block("      ", f.Object))
		}
		if f.BugReport != "" {
			t.line("    the text for a bug report is in " + oneLine(filepath.Join(outDir, "report.md")))
		}
	}
	t.line("")
}
