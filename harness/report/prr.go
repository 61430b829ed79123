package report

import (
	"slices"
	"strings"
)

// Answer is what a run says to one question of a KEP's production readiness review.
type Answer struct {
	// Question is in the words of the KEP template.
	Question string
	// Markdown has no heading.
	Markdown string
}

// Answers returns the answers to the review's nine questions on enablement,
// rollback, rollout and upgrade, in the template's order. The report's scenarios
// are taken to be about one feature: an answer has a part for each scenario that
// tested the question or was to, the worst news first.
func (r *Report) Answers() []Answer {
	r = r.stored()
	parts := make([][]answer, len(questions))
	for i := range r.Scenarios {
		for j, a := range r.Scenarios[i].answers() {
			parts[j] = append(parts[j], a)
		}
	}
	answers := make([]Answer, len(questions))
	for i, q := range questions {
		// Of those that did not test it, the one that has most to say may stand for all.
		slices.SortStableFunc(parts[i], func(a, b answer) int {
			if a.grade == gradeUntested && b.grade == gradeUntested {
				return len(b.Lines) - len(a.Lines)
			}
			return int(a.grade - b.grade)
		})
		var texts []string
		for j, a := range parts[i] {
			if j == 0 || a.grade != gradeUntested {
				texts = append(texts, strings.Join(a.markdown(), "\n\n"))
			}
		}
		answers[i] = Answer{q.text, strings.Join(distinct(texts), "\n\n")}
	}
	return answers
}
