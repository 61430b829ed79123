package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// sentence is what one step said in one case.
type sentence struct {
	report.Step
	check  string
	inCase *report.Case
	// parts is the text before, between and after the step's durations.
	parts []string
}

// HasSentence reports whether a step has a sentence to show. One that did not hold has none.
func HasSentence(s report.Step) bool { return s.Says != "" && s.Verdict == report.Pass }

// Sentences returns what the steps said in the phases, each thing once, in the scenario's order.
// Where a step said different things, each of them names a case that shows it.
func Sentences(phases ...CasePhase) []string {
	var all []sentence
	for _, p := range phases {
		for _, result := range p.Phase().Results {
			for _, step := range result.Steps {
				if HasSentence(step) {
					all = append(all, sentence{step, result.Check, p.Case, splitAtDurations(step)})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b sentence) int { return a.Line - b.Line })
	var lines []string
	for _, ofStep := range lo.PartitionBy(all, func(s sentence) string { return fmt.Sprintf("%q %q %d", s.check, s.Text, s.Line) }) {
		lines = append(lines, stepSentences(ofStep)...)
	}
	return lo.Uniq(lines)
}

func splitAtDurations(step report.Step) (parts []string) {
	rest := textutil.Sentence(step.Says)
	for _, d := range step.Durations {
		before, after, found := strings.Cut(rest, d.Text)
		if !found {
			break
		}
		parts, rest = append(parts, before), after
	}
	return append(parts, rest)
}

// stepSentences returns a line for each variant. Sentences that differ only in their durations are one variant.
func stepSentences(all []sentence) []string {
	const most = 3
	variants := lo.PartitionBy(all, func(s sentence) string { return fmt.Sprintf("%q", s.parts) })
	if len(variants) == 1 {
		return []string{withRanges(all)}
	}
	byLength := func(a, b sentence) int { return len(a.inCase.Phases) - len(b.inCase.Phases) }
	for _, variant := range variants {
		slices.SortStableFunc(variant, byLength)
	}
	slices.SortStableFunc(variants, func(a, b []sentence) int { return byLength(a[0], b[0]) })
	var lines []string
	for i, variant := range variants {
		if i == most {
			return append(lines, fmt.Sprintf("(That step has %d more outcomes.)", len(variants)-i))
		}
		lines = append(lines, "In "+variant[0].inCase.ID+": "+withRanges(variant))
	}
	return lines
}

// withRanges gives each duration as a range: "It delays termination (20.3s to 20.6s)."
func withRanges(variant []sentence) string {
	text := variant[0].parts[0]
	for i, after := range variant[0].parts[1:] {
		byDuration := func(a, b sentence) int { return cmp.Compare(a.Durations[i].Seconds, b.Durations[i].Seconds) }
		least, most := slices.MinFunc(variant, byDuration), slices.MaxFunc(variant, byDuration)
		text += strings.Join(slices.Compact([]string{least.Durations[i].Text, most.Durations[i].Text}), " to ") + after
	}
	return text
}
