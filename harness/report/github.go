package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// summaryLimit is the size above which GitHub drops a step's whole summary.
const summaryLimit = 1 << 20

// WriteGitHub writes a GitHub Actions annotation for each cause of a failure or
// an error, on the scenario's line, and for each warning. Unless summaryFile is empty, it appends the
// Markdown report to it, cut so that the file stays under GitHub's 1 MiB.
func WriteGitHub(annotations io.Writer, summaryFile string, r *Report) error {
	r = r.stored()
	err := annotate(annotations, r)
	if summaryFile != "" {
		if appendErr := appendSummary(summaryFile, r); appendErr != nil {
			err = errors.Join(err, fmt.Errorf("append to the step summary: %w", appendErr))
		}
	}
	return err
}

var (
	annotationText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotation returns one workflow command, whose level is "error" or "warning".
func (s *Scenario) annotation(level, word string, line int, lines []string) string {
	place := ""
	if s.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,", annotationProperty.Replace(visible(filepath.Clean(s.File))), max(1, line))
	}
	title := oneLine(fmt.Sprintf("%s %s on Kubernetes %s", word, s.Name, s.Kubernetes))
	text := annotationText.Replace(shorten(strings.Join(lines, "\n"), 4000))
	return "::" + inert(fmt.Sprintf("%s %stitle=%s::%s\n", level, place, annotationProperty.Replace(title), text))
}

func annotate(w io.Writer, r *Report) error {
	out := bufio.NewWriter(w)
	// GitHub shows only a step's first ten, so one cause gets one, and failures go first.
	for _, verdict := range []Verdict{Fail, Error} {
		for i := range r.Scenarios {
			s := &r.Scenarios[i]
			for _, g := range groupBy(s.allProblems(verdict), byCause) {
				_, _ = out.WriteString(s.annotation("error", verdict.loud(), g.Line, slices.Concat([]string{oneLine(g.where())}, g.full(""))))
			}
		}
	}
	for i := range r.Scenarios {
		for _, warning := range r.Scenarios[i].Warnings {
			_, _ = out.WriteString(r.Scenarios[i].annotation("warning", "warning", 1, []string{visible(warning)}))
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("write annotations: %w", err)
	}
	return nil
}

func appendSummary(file string, r *Report) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err == nil {
		_, err = f.WriteString(fitSummary(markdown(r), info.Size()))
	}
	return errors.Join(err, f.Close())
}

// fitSummary cuts between blocks, never inside a table or a fence.
func fitSummary(blocks []string, used int64) string {
	const cut = "**The rest does not fit in a step summary: see report.md among the artifacts.**\n"
	var b strings.Builder
	if used > 0 {
		b.WriteString("\n\n")
	}
	fits := func(size int) bool { return used+int64(b.Len()+size) < summaryLimit }
	if !fits(len(cut)) {
		return ""
	}
	for _, block := range blocks {
		if !fits(len(block) + len("\n\n") + len(cut)) {
			b.WriteString(cut)
			break
		}
		b.WriteString(block + "\n\n")
	}
	return b.String()
}
