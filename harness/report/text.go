package report

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// WriteText writes what a terminal shows when a run ends: each scenario's
// matrix and findings, every failure and error, and the totals. Paths start at
// outDir, the folder of the reports. Color turns on ANSI colours.
func WriteText(w io.Writer, r *Report, outDir string, color bool) error {
	t := terminal{bufio.NewWriter(w), color}
	for i := range r.Scenarios {
		t.scenario(&r.Scenarios[i])
	}
	for i := range r.Scenarios {
		t.problems(&r.Scenarios[i], outDir)
	}
	for _, caveat := range r.caveats() {
		t.line(caveat)
	}
	verdict := r.headline()
	t.line(t.paint(verdict, strings.ToUpper(string(verdict))) + "  " + r.tally().String() + "  (" + r.Stats.words() + ")")
	if outDir != "" {
		t.line("report: " + oneLine(filepath.Join(outDir, "report.html")))
	}
	return t.out.Flush()
}

// headline is the run's verdict. As in the exit code, a failure outranks an error.
func (r *Report) headline() Verdict {
	t := r.tally()
	if r.Interrupted {
		t[Error]++
	}
	for _, verdict := range byUrgency() {
		if t[verdict] > 0 {
			return verdict
		}
	}
	return Skip
}

type terminal struct {
	out   *bufio.Writer
	color bool
}

// line takes text that has been through visible. Flush reports any error.
func (t terminal) line(text string) {
	_, _ = t.out.WriteString(inert(strings.TrimRight(text, " ")) + "\n")
}

func (t terminal) paint(verdict Verdict, text string) string {
	if !t.color {
		return text
	}
	code := map[Verdict]string{Pass: "32", Fail: "1;31", Known: "33", Skip: "2", Error: "1;35"}[verdict]
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (t terminal) scenario(s *Scenario) {
	t.line(fmt.Sprintf("%s  Kubernetes %s (%s)  %s", oneLine(s.Name), oneLine(s.Kubernetes), oneLine(s.Provider), t.paint(s.worst(), s.status())))
	if counts := s.tally(); counts[Skip] < len(s.Cases) {
		t.grid(s)
	}
	note := func(label, text string) { t.line(fmt.Sprintf("  %-9s %s", label+":", oneLine(text))) }
	for _, skip := range s.skips() {
		note("skipped", skip)
	}
	for _, remark := range s.remarks() {
		note("note", remark)
	}
	for _, g := range groupBy(s.allProblems(Known), byCause) {
		note("known", fmt.Sprintf("%s (%s) %s", g.brief(), count(len(g.cases), "case"), g.URL))
	}
	for _, l := range s.leftovers() {
		note("leftover", fmt.Sprintf("%s stays after the gate goes off (%s)", l.Field, count(l.Cases, "case")))
	}
	t.line("")
}

func (t terminal) grid(s *Scenario) {
	g := s.grid()
	table := [][]string{slices.Concat(g.Down, g.Columns)}
	for _, row := range g.Rows {
		cells := slices.Clone(row.Labels)
		for _, i := range row.Cells {
			if i == noCase {
				cells = append(cells, ".")
			} else {
				cells = append(cells, s.shown(&s.Cases[i]).loud())
			}
		}
		table = append(table, cells)
	}
	widths := make([]int, len(table[0]))
	for _, cells := range table {
		for i := range cells {
			cells[i] = oneLine(cells[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(cells[i]), len(Error))
		}
	}
	indent := 2
	for _, width := range widths[:len(g.Down)] {
		indent += width + 2
	}
	if g.Across != "" {
		t.line(strings.Repeat(" ", indent) + oneLine(g.Across))
	}
	for y, cells := range table {
		var line strings.Builder
		for x, cell := range cells {
			padding := strings.Repeat(" ", widths[x]-utf8.RuneCountInString(cell))
			if y > 0 && x >= len(g.Down) && cell != "." {
				cell = t.paint(Verdict(strings.ToLower(cell)), cell)
			}
			line.WriteString("  " + cell + padding)
		}
		t.line(line.String())
	}
}

// loud makes failures and errors stand out where there is no colour.
func (v Verdict) loud() string {
	if v == Fail || v == Error {
		return strings.ToUpper(string(v))
	}
	return string(v)
}

func (t terminal) problems(s *Scenario, outDir string) {
	// One fault, or Ctrl-C, ends many cases with the same words.
	sameFault := func(p problem) string {
		if p.Verdict == Error && p.subject() == "" {
			return byCause(p)
		}
		return ""
	}
	for _, g := range groupBy(s.allProblems(Fail, Error), sameFault) {
		word, rest, _ := strings.Cut(g.heading(), " ")
		t.line(t.paint(g.Verdict, word) + " " + rest)
		for _, line := range slices.Concat(g.details(), g.pointers(outDir)) {
			t.line(line)
		}
		if len(g.cases) > 1 {
			t.line("  also:   " + oneLine(some(g.cases[1:], 3)))
		}
		t.line("")
	}
}
