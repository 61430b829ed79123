package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// topic is one part of a probe's answer, below its table of states.
type topic struct {
	Title   string
	Entries []*entry
	// Essential says that a terminal shows all of it, however long.
	Essential bool
}

// entry is what a topic says about one object.
type entry struct {
	Object string
	Lines  []string
}

// topics returns what differs, the stand-ins, what was left out and what was not judged, each grouped by object.
func (p *Probe) topics() []topic {
	var differences []ProbeNote
	for _, d := range p.Differences {
		differences = append(differences, ProbeNote{d.Object, d.words()})
	}
	topics := []topic{
		{"What differs", byObject(differences), true},
		{"Stand-ins", byObject(p.StandIns), false},
		{"Left out", byObject(p.LeftOut), false},
		{"Not judged", byObject(p.NotJudged), true},
	}
	return slices.DeleteFunc(topics, func(t topic) bool { return len(t.Entries) == 0 })
}

// words has a line for the field, and one for each of its values.
func (d ProbeDifference) words() string {
	what := "the object"
	if d.Refusal {
		what = "whether it is accepted"
	}
	lines := []string{cmp.Or(d.Path, what)}
	for _, v := range d.Values {
		lines = append(lines, oneLine(v.When+": "+v.Value))
	}
	return strings.Join(lines, "\n")
}

func byObject(notes []ProbeNote) []*entry {
	var entries []*entry
	index := map[string]*entry{}
	for _, n := range notes {
		e := index[n.Object]
		if e == nil {
			e = &entry{Object: cmp.Or(n.Object, "In general")}
			index[n.Object], entries = e, append(entries, e)
		}
		e.Lines = append(e.Lines, n.Text)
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

// lines returns the answer as plain text. Of a topic that is not essential it keeps at most so many lines.
func (p *Probe) lines(most int) []string {
	lines := indented("", p.Summary)
	if len(p.States) > 0 {
		table := [][]string{probeColumns[:3]}
		for _, state := range p.States {
			table = append(table, []string{state.State, yesNo(state.Deploys), yesNo(state.Runs)})
		}
		lines = append(lines, "")
		for i, cells := range padded(table) {
			lines = append(lines, "  "+strings.Join(cells, "  "))
			if i > 0 {
				for _, problem := range atMost(p.States[i-1].Problems, most) {
					lines = append(lines, indented("      ", problem)...)
				}
			}
		}
	}
	for _, t := range p.topics() {
		var body []string
		for _, e := range t.Entries {
			body = append(body, "  "+oneLine(e.Object))
			for _, text := range e.Lines {
				body = append(body, indented("    ", text)...)
			}
		}
		if !t.Essential && len(body) > most {
			body = append(body[:most], fmt.Sprintf("  and %s in report.md", count(len(body)-most, "more line")))
		}
		lines = slices.Concat(lines, []string{"", t.Title + ":"}, body)
	}
	return lines
}
