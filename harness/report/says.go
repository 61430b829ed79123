package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// account gathers what the steps said in any number of phases, each thing once.
type account struct {
	steps     []*saying
	byStep    map[stepKey]*saying
	byWording map[wordingKey]*wording
}

type stepKey struct {
	check, text string
	line        int
}

type wordingKey struct {
	step *saying
	// words is the sentence without its times.
	words string
}

// saying is what one step said. It has several wordings when that depends on more than the phases have in common.
type saying struct {
	line     int
	wordings []*wording
}

// wording is the sentences that differ only in measured times.
type wording struct {
	// between is the text around the times.
	between []string
	// least and most bound each time, as it was written.
	least, most []string
	// simplest is the case with the fewest phases that said it.
	simplest *Case
}

// measured matches a time in a sentence: "20.4 s", "812ms" or "1m2.5s".
var measured = regexp.MustCompile(`\b(\d+(\.\d+)? ?(ms|s|m|h))+\b`)

// said reports whether the step has a sentence to show: one that did not hold shows nothing.
func (s *Step) said() bool { return s.Says != "" && s.Verdict == Pass }

func (a *account) add(c *Case, p *Phase) {
	for i := range p.Results {
		for _, step := range p.Results[i].Steps {
			if step.said() {
				a.addSentence(c, stepKey{p.Results[i].Check, step.Text, step.Line}, sentence(step.Says))
			}
		}
	}
}

func (a *account) addSentence(c *Case, key stepKey, text string) {
	if a.byStep == nil {
		a.byStep, a.byWording = map[stepKey]*saying{}, map[wordingKey]*wording{}
	}
	step := a.byStep[key]
	if step == nil {
		step = &saying{line: key.line}
		a.byStep[key], a.steps = step, append(a.steps, step)
	}
	between, times := measured.Split(text, -1), measured.FindAllString(text, -1)
	words := wordingKey{step, fmt.Sprintf("%q", between)}
	w := a.byWording[words]
	if w == nil {
		w = &wording{between, times, slices.Clone(times), c}
		a.byWording[words], step.wordings = w, append(step.wordings, w)
	}
	for i, t := range times {
		w.least[i] = slices.MinFunc([]string{w.least[i], t}, compareTimes)
		w.most[i] = slices.MaxFunc([]string{w.most[i], t}, compareTimes)
	}
	if len(c.Phases) < len(w.simplest.Phases) {
		w.simplest = c
	}
}

func compareTimes(a, b string) int {
	// Only a time of centuries fails to parse, and it then counts as none.
	first, _ := time.ParseDuration(strings.ReplaceAll(a, " ", ""))
	second, _ := time.ParseDuration(strings.ReplaceAll(b, " ", ""))
	return cmp.Compare(first, second)
}

// String gives each time as a range: "It delays termination (20.3 s to 20.6 s)."
func (w *wording) String() string {
	var text strings.Builder
	for i, words := range w.between {
		text.WriteString(words)
		if i < len(w.least) {
			text.WriteString(strings.Join(slices.Compact([]string{w.least[i], w.most[i]}), " to "))
		}
	}
	return text.String()
}

// sentences returns them in the scenario's order. Where a step said different
// things, each names a case that shows it.
func (a *account) sentences() []string {
	const mostWordings = 3
	var all []string
	for _, step := range slices.SortedStableFunc(slices.Values(a.steps), func(a, b *saying) int { return a.line - b.line }) {
		slices.SortStableFunc(step.wordings, func(a, b *wording) int { return len(a.simplest.Phases) - len(b.simplest.Phases) })
		for i, w := range step.wordings {
			if i == mostWordings {
				all = append(all, fmt.Sprintf("(That step has %d more outcomes.)", len(step.wordings)-i))
				break
			}
			if len(step.wordings) == 1 {
				all = append(all, w.String())
			} else {
				all = append(all, "In "+w.simplest.ID+": "+w.String())
			}
		}
	}
	return distinct(all)
}

// said returns the sentences of one phase.
func (c *Case) said(phase int) []string {
	var a account
	a.add(c, &c.Phases[phase])
	return a.sentences()
}

// story is what happened along one case that has a flip.
type story struct {
	Case     *Case
	Verdict  Verdict
	Chapters []chapter
}

type chapter struct {
	State     string
	Sentences []string
	// Broke names what did not hold in the phase.
	Broke []string
}

// stories tells the cases that have a flip and a sentence. Of a matrix of more
// than 25, it tells those in which all the axes that are ever off move together.
func (s *Scenario) stories() []story {
	var stories []story
	for i := range s.Cases {
		c := &s.Cases[i]
		if len(c.Phases) < 2 || s.NotInRelease || len(s.Cases) > 25 && !c.movesTogether() {
			continue
		}
		told, speaks := story{Case: c, Verdict: s.shown(c)}, false
		for j := range c.Phases {
			told.Chapters = append(told.Chapters, chapter{State: s.states(&c.Phases[j]), Sentences: c.said(j)})
			speaks = speaks || len(told.Chapters[j].Sentences) > 0
		}
		for _, p := range s.problems(c, Fail, Error, Known) {
			if p.phase != wholeCase {
				at := &told.Chapters[p.phase]
				at.Broke = appendNew(at.Broke, p.Verdict.loud()+": "+p.shortSubject())
			}
		}
		if speaks {
			stories = append(stories, told)
		}
	}
	return stories
}

func (c *Case) movesTogether() bool {
	paths := map[string]bool{}
	for component := range c.Phases[0].Gates {
		var path []bool
		for i := range c.Phases {
			path = append(path, c.Phases[i].Gates[component])
		}
		if slices.Contains(path, false) {
			paths[fmt.Sprint(path)] = true
		}
	}
	return len(paths) <= 1
}
