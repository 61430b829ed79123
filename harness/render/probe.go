package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// topic is one part of a probe's answer, below its table of states.
type topic struct {
	Title   string
	Entries []objectNotes
	// Essential says that a terminal shows all of it, however long it is.
	Essential bool
}

// objectNotes is what a topic says about one object.
type objectNotes struct {
	Object string
	Lines  []string
}

// probeTopics returns what differs, the stand-ins, what was left out and what was not judged, each grouped by object.
func probeTopics(p *report.Probe) []topic {
	var differences []report.ProbeNote
	for _, d := range p.Differences {
		differences = append(differences, report.ProbeNote{Object: d.Object, Text: differenceText(d)})
	}
	topics := []topic{
		{"What differs", byObject(differences), true},
		{"Stand-ins", byObject(p.StandIns), false},
		{"Left out", byObject(p.LeftOut), false},
		{"Not judged", byObject(p.NotJudged), true},
	}
	return slices.DeleteFunc(topics, func(t topic) bool { return len(t.Entries) == 0 })
}

// differenceText has a line for the field, and one for each of its values.
func differenceText(d report.ProbeDifference) string {
	what := "the object"
	if d.Refusal {
		what = "whether it is accepted"
	}
	lines := []string{cmp.Or(d.Path, what)}
	for _, v := range d.Values {
		lines = append(lines, textutil.OneLine(v.When+": "+v.Value))
	}
	return strings.Join(lines, "\n")
}

func byObject(notes []report.ProbeNote) []objectNotes {
	var entries []objectNotes
	for _, ofObject := range lo.PartitionBy(notes, func(n report.ProbeNote) string { return n.Object }) {
		lines := lo.Map(ofObject, func(n report.ProbeNote, _ int) string { return n.Text })
		entries = append(entries, objectNotes{cmp.Or(ofObject[0].Object, "In general"), lines})
	}
	return entries
}

var probeColumns = []string{"State", "Deploys", "Keeps running", "Problems"}

// yesNo makes a no stand out.
func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "NO"
}

// probeLines returns the answer as plain text. A topic that is not essential is cut to most lines.
func probeLines(p *report.Probe, most int) []string {
	lines := summary.Indented("", p.Summary)
	if len(p.States) > 0 {
		table := [][]string{probeColumns[:3]}
		for _, state := range p.States {
			table = append(table, []string{state.State, yesNo(state.Deploys), yesNo(state.Runs)})
		}
		lines = append(lines, "")
		for i, cells := range padded(table) {
			lines = append(lines, "  "+strings.Join(cells, "  "))
			if i > 0 {
				for _, problem := range textutil.AtMost(p.States[i-1].Problems, most) {
					lines = append(lines, summary.Indented("      ", problem)...)
				}
			}
		}
	}
	for _, t := range probeTopics(p) {
		var body []string
		for _, e := range t.Entries {
			body = append(body, "  "+textutil.OneLine(e.Object))
			for _, text := range e.Lines {
				body = append(body, summary.Indented("    ", text)...)
			}
		}
		if !t.Essential && len(body) > most {
			body = append(body[:most], fmt.Sprintf("  and %s in report.md", textutil.Count(len(body)-most, "more line")))
		}
		lines = slices.Concat(lines, []string{"", t.Title + ":"}, body)
	}
	return lines
}
