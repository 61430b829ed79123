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
	// gradeUntold is for a scenario that was to test the question, and got no result.
	gradeUntold
	gradeGood
	gradeUntested
)

func untested(why string) answer { return answer{Lead: "Not tested: " + why, grade: gradeUntested} }

// untold is the answer when none of the phases that bear on a question got a result.
func (r *review) untold(why string, moments []moment) answer {
	a := untested(why)
	if a.Lines = r.doubts(moments); len(a.Lines) > 0 {
		a.grade, a.Method = gradeUntold, fmt.Sprintf("The scenario %s was to test this, on Kubernetes %s.", r.Name, r.Kubernetes)
	}
	return a
}

// showing makes the command that of a case which shows the first finding, if there is one.
func (a answer) showing(findings []*finding) answer {
	if len(findings) > 0 && a.Command != "" && findings[0].inCase.Again != "" {
		a.Method = strings.TrimSuffix(a.Method, runsOne) + " The command below runs a case that shows the first failure."
		a.Command = findings[0].inCase.Again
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
	r.eachPhase(func(c *Case, i int, p *Phase) {
		for component, way := range p.Confirmed {
			ways[component] = appendNew(ways[component], confirmation(way))
		}
		// A change of release, or a sequence's restart, restarts components too.
		if moves := (moment{c, i}).moves(); moves != 0 && moves&released == 0 {
			for _, component := range p.Restarted {
				restarted[component] = true
			}
		}
	})
	if len(ways) == 0 {
		return untested("no component confirmed a state of the gate.")
	}
	where := listed(components(r.Scenario, ways))
	a := answer{Lead: fmt.Sprintf("With the feature gate %s, which the run set on %s.", listed(r.Gates), where), grade: gradeGood}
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
	a.Lines = append(a.Lines, r.offTheAxes()...)
	if len(r.Gates) > 0 && r.OtherSettings {
		a.Lines = append(a.Lines, "The scenario also has other settings for the cluster, which the feature may need.")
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
		a = answer{Lead: "Yes. Stored objects gained fields when the gate first went on in a component, though no step changed them: " + some(gained, 6) + ".", grade: gradeMixed}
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
	a := r.judge(disabled, r.partlyFlipped(disabled), "turning the gate off in a running cluster", leads{
		broke:    "No, not safely: something broke after the gate went off.",
		alsoElse: "Not shown to be safe: something fails after the gate goes off, and also without that change.",
		mixed:    "Yes, as far as it was tested, with the reservations below.",
		good:     "Yes. Nothing broke when the gate went off.",
		untested: "no case got a result after turning the gate off.",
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
	return r.judge(reenabled, r.partlyFlipped(reenabled), "turning the gate off and back on in a running cluster", leads{
		broke:    "Something breaks after the gate is turned back on.",
		alsoElse: "Something fails after the gate is turned back on, and also without that change.",
		mixed:    "Turning the gate back on was not seen to break anything, with the reservations below.",
		good:     "Nothing broke when the gate was turned back on.",
		untested: "no case got a result after turning the gate back on.",
	})
}

func (r *review) tests() answer {
	all := r.concluded(r.after(enabled | disabled | reenabled))
	if len(all) == 0 {
		return untested("no case got a result after turning the gate on or off in a running cluster.")
	}
	cases := func(kind move) int { return len(casesOf(r.concluded(r.after(kind)))) }
	a := answer{Lead: "Yes.", grade: gradeGood}
	if cases(enabled|reenabled) == 0 || cases(disabled) == 0 {
		a = answer{Lead: "Only in part.", grade: gradeMixed}
	}
	a.Lead += fmt.Sprintf(" The gatematrix scenario %s got results after turning the gate on in %s, off in %d and back on in %d, on real clusters. The report has %s.",
		r.Name, count(cases(enabled), "case"), cases(disabled), cases(reenabled), r.tally())
	var checks []string
	r.eachPhase(func(_ *Case, _ int, p *Phase) {
		for _, result := range p.Results {
			if result.Invariant == "" && result.Check != "" && result.Verdict != Skip {
				checks = append(checks, "Check: "+sentence(result.Check))
			}
		}
	})
	a.Lines = slices.Concat(atMost(distinct(checks), 20), r.leftOut())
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

// leads are the ways in which an answer about one kind of move can begin.
type leads struct {
	// broke is for a failure that the move brought on, and alsoElse for one that shows without it too.
	broke, alsoElse       string
	mixed, good, untested string
}

// judge answers what happens after one kind of move. gaps say in what ways that move was not tested.
func (r *review) judge(kind move, gaps []string, method string, say leads) answer {
	moments := r.after(kind)
	concluded := r.concluded(moments)
	if len(concluded) == 0 {
		return r.untold(say.untested, moments)
	}
	a := answer{Lead: say.good, grade: gradeGood, Lines: r.told("Then, with", plainest(concluded))}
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
	reservations := distinct(slices.Concat(r.reservations(moments), gaps))
	if len(aside) > 0 {
		reservations = append(reservations, "Broken in some of these cases, but also without this change: "+some(distinct(aside), 3)+". See the question on rollouts.")
	}
	switch {
	case slices.ContainsFunc(own, func(f *finding) bool { return f.moves != 0 }):
		a.Lead, a.grade = say.broke, gradeBad
	case len(own) > 0:
		a.Lead, a.grade = say.alsoElse, gradeBad
	case len(reservations) > 0:
		a.Lead, a.grade = say.mixed, gradeMixed
	}
	a.Lines = slices.Concat(findingLines(own), a.Lines, reservations)
	return r.tested(a, concluded, method).showing(own)
}
