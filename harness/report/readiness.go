package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// question is one of the production readiness review's, in the words of the KEP template.
type question struct {
	// section is the template's heading above it, if it is the first there.
	section string
	text    string
	answer  func(*review) answer
}

// questions are in the template's order.
var questions = []question{
	{"Feature Enablement and Rollback", "How can this feature be enabled / disabled in a live cluster?", (*review).switching},
	{"", "Does enabling the feature change any default behavior?", (*review).defaults},
	{"", "Can the feature be disabled once it has been enabled (i.e. can we roll back the enablement)?", (*review).disabling},
	{"", "What happens if we reenable the feature if it was previously rolled back?", (*review).reenabling},
	{"", "Are there any tests for feature enablement/disablement?", (*review).tests},
	{"Rollout, Upgrade and Rollback Planning", "How can a rollout or rollback fail? Can it impact already running workloads?", (*review).rollout},
	{"", "What specific metrics should inform a rollback?", (*review).metrics},
	{"", "Were upgrade and rollback tested? Was the upgrade->downgrade->upgrade path tested?", (*review).upgrades},
	{"", "Is the rollout accompanied by any deprecations and/or removals of features, APIs, fields of API types, flags, etc.?", (*review).removals},
}

// answer is what a run observed on one question. Each text starts with our own
// words, never with a scenario's, which Markdown could take for markup there.
type answer struct {
	Section, Question string
	// Lead is the answer in a sentence or two.
	Lead  string
	Lines []string
	// Cleanup holds a command for each leftover that the lines name.
	Cleanup []string
	// Method says how it was tested, and Command repeats a part of that. Both are empty if it was not.
	Method, Command string

	grade grade
}

// grade orders the answers of several scenarios to one question, the worst news first.
type grade int

const (
	gradeBad grade = iota
	gradeMixed
	gradeGood
	gradeUntested
)

func untested(why string) answer { return answer{Lead: "Not tested: " + why, grade: gradeUntested} }

// showing makes the command that of a case which shows the first finding, if there is one.
func (a answer) showing(findings []*finding) answer {
	if len(findings) > 0 && a.Command != "" {
		a.Command = cmp.Or(findings[0].inCase.Again, a.Command)
	}
	return a
}

func (s *Scenario) answers() []answer {
	r := newReview(s)
	answers := make([]answer, len(questions))
	for i, q := range questions {
		// What ran without the gate answers nothing about it.
		if answers[i] = untested("the gate is " + notInRelease + "."); !s.NotInRelease {
			answers[i] = q.answer(r)
		}
		answers[i].Section, answers[i].Question = q.section, q.text
	}
	return answers
}

func (r *review) switching() answer {
	ways, restarted := map[string][]string{}, map[string]bool{}
	r.eachPhase(func(_ *Case, _ int, p *Phase) {
		for component, way := range p.Confirmed {
			ways[component] = appendNew(ways[component], confirmation(way))
		}
		for _, component := range p.Restarted {
			restarted[component] = true
		}
	})
	if len(ways) == 0 {
		return untested("no component confirmed a state of the gate.")
	}
	where := listed(components(r.Scenario, ways))
	a := answer{Lead: fmt.Sprintf("With the feature gate %s, on %s.", listed(r.Gates), where), grade: gradeGood}
	if len(r.Gates) == 0 {
		a.Lead = "With the scenario's settings, on " + where + ": it has no feature gate."
	}
	flips := r.concluded(r.after(enabled | disabled | reenabled))
	if len(flips) == 0 {
		a.Lines = append(a.Lines, "Changing it in a live cluster: not tested.")
	} else if len(restarted) > 0 {
		a.Lines = append(a.Lines, "Restarted for a change, on the same cluster: "+listed(components(r.Scenario, restarted))+".")
	}
	for _, component := range components(r.Scenario, ways) {
		a.Lines = append(a.Lines, fmt.Sprintf("The state of %s was confirmed by %s.", component, strings.Join(ways[component], " or ")))
	}
	return r.tested(a, flips, "changing the gate in a running cluster")
}

func confirmation(way string) string {
	return cmp.Or(map[string]string{
		"metric": "its kubernetes_feature_enabled metric", "configz": "its /configz", "arguments": "its process's arguments",
	}[way], way)
}

// defaults never says no: a report does not record which objects opt in to the feature.
func (r *review) defaults() answer {
	moments := r.concluded(r.after(enabled))
	a := untested("the run cannot tell which of its objects opt in to the feature.")
	if gained := r.gainedOnEnabling(); len(gained) > 0 {
		a = answer{Lead: "Yes. Objects that were made with the gate off gained fields when it went on, though no step changed them: " + some(gained, 6) + ".", grade: gradeMixed}
	}
	for _, on := range []bool{false, true} {
		a.Lines = append(a.Lines, r.told("With", r.where(func(m moment) bool { return len(m.Phases) == 1 && m.phase().allAre(on) }))...)
	}
	if a.grade == gradeUntested {
		return a
	}
	return r.tested(a, moments, "turning the gate on in a running cluster")
}

func (r *review) disabling() answer {
	a := r.judge(disabled, "turning the gate off in a running cluster", [...]string{
		gradeBad:      "No, not safely: something broke after the gate went off.",
		gradeMixed:    "Yes, with the reservations below.",
		gradeGood:     "Yes. Nothing broke when the gate went off.",
		gradeUntested: "no case got a result after turning the gate off.",
	})
	for _, l := range r.leftovers() {
		how := "No patch clears it."
		if l.Command != "" {
			how, a.Cleanup = "The command below clears it from one object.", append(a.Cleanup, l.Command)
		}
		a.Lines = append(a.Lines, fmt.Sprintf("Left behind on %s: %s. %s", l.Extent(), l.Field, how))
	}
	return a
}

func (r *review) reenabling() answer {
	return r.judge(reenabled, "turning the gate off and back on in a running cluster", [...]string{
		gradeBad:      "Something breaks after the gate is turned back on.",
		gradeMixed:    "Turning the gate back on broke nothing, with the reservations below.",
		gradeGood:     "Nothing broke when the gate was turned back on.",
		gradeUntested: "no case got a result after turning the gate back on.",
	})
}

func (r *review) tests() answer {
	all := r.concluded(r.after(enabled | disabled | reenabled))
	if len(all) == 0 {
		return untested("no case got a result after turning the gate on or off in a running cluster.")
	}
	cases := func(kind move) int { return len(casesOf(r.concluded(r.after(kind)))) }
	a := answer{grade: gradeGood, Lead: fmt.Sprintf(
		"Yes. The gatematrix scenario %s turns the gate on in %s, off in %d and back on in %d, on real clusters. It has %s.",
		r.Name, count(cases(enabled), "case"), cases(disabled), cases(reenabled), r.tally())}
	var checks []string
	r.eachPhase(func(_ *Case, _ int, p *Phase) {
		for _, result := range p.Results {
			if result.Invariant == "" && result.Check != "" && result.Verdict != Skip {
				checks = append(checks, "Check: "+sentence(result.Check))
			}
		}
	})
	a.Lines = atMost(distinct(checks), 20)
	for _, warning := range r.Warnings {
		a.Lines = append(a.Lines, "Warning: "+sentence(warning))
	}
	a = r.tested(a, all, "changing the gate in a running cluster")
	if a.Command != "" {
		a.Method += " Without --case, the command runs them all."
	}
	return a
}

// removals is never answered: nothing in a run compares what two releases offer.
func (*review) removals() answer {
	return untested("gatematrix does not look for deprecations or removals.")
}

// judge answers what happens after one kind of move. It takes a lead for each grade.
func (r *review) judge(kind move, method string, leads [gradeUntested + 1]string) answer {
	moments := r.after(kind)
	concluded := r.concluded(moments)
	if len(concluded) == 0 {
		a := untested(leads[gradeUntested])
		a.Lines = r.doubts(moments)
		return a
	}
	a := answer{grade: gradeGood, Lines: r.told("Then, with", plainest(concluded))}
	var own []*finding
	var aside []string
	for _, f := range r.seenIn(moments) {
		// A failure that nobody has explained counts against every way into its state.
		if f.moves&kind != 0 || f.moves == 0 && f.Verdict == Fail {
			own = append(own, f)
		} else {
			aside = append(aside, f.title())
		}
	}
	reservations := slices.Concat(r.doubts(moments), r.unflipped(kind))
	if len(aside) > 0 {
		reservations = append(reservations, "Broken in some of these cases, but not by this change: "+some(distinct(aside), 3)+". See the question on rollouts.")
	}
	switch {
	case len(own) > 0:
		a.grade = gradeBad
	case len(reservations) > 0:
		a.grade = gradeMixed
	}
	a.Lead, a.Lines = leads[a.grade], slices.Concat(findingLines(own), a.Lines, reservations)
	return r.tested(a, concluded, method).showing(own)
}
