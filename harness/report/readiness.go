package report

import (
	"fmt"
	"slices"
	"strings"
)

// answer is what the run observed on one question of the production readiness
// review. Each line starts with our own words, never with a scenario's.
type answer struct {
	Question string
	Lines    []string
	Commands []string
}

const notTested = "Not tested."

func (s *Scenario) answers() []answer {
	if s.NotInRelease {
		// What ran without the gate answers nothing about it.
		s = &Scenario{}
	}
	disabling := answer{Question: "Can it be disabled once it has been enabled?", Lines: s.afterFlip("turned off", turnedOff)}
	for _, l := range s.leftovers() {
		disabling.Lines = append(disabling.Lines, fmt.Sprintf("Left behind in %s: %s. Below is how to clear it from one object.", count(l.Cases, "case"), l.Field))
		disabling.Commands = append(disabling.Commands, l.Commands...)
	}
	answers := []answer{
		{Question: "How is the feature enabled and disabled?", Lines: s.switching()},
		{Question: "What happens when it is enabled in a running cluster?", Lines: s.afterFlip("turned on", turnedOn)},
		disabling,
		{Question: "What happens when it is enabled again after a rollback?", Lines: s.afterFlip("turned back on", turnedBackOn)},
		{Question: "What happens mid-rollout, while components disagree?", Lines: s.during("Gates differed between components", disagree)},
		{Question: "Can a rollout or a rollback fail, or affect running workloads?", Lines: s.safety()},
		{Question: "Were upgrade and downgrade tested?", Lines: s.releaseChanges()},
		{Question: "Which signals should inform a rollback?", Lines: s.signals()},
	}
	for i := range answers {
		if len(answers[i].Lines) == 0 {
			answers[i].Lines = []string{notTested}
		}
	}
	return answers
}

// A flip reports whether a component made a certain change on entering phase i, which is not the first.
type flip func(c *Case, i int, component string) bool

func turnedOff(c *Case, i int, component string) bool {
	return c.Phases[i-1].Gates[component] && !c.Phases[i].Gates[component]
}

func turnedOn(c *Case, i int, component string) bool {
	return c.Phases[i].Gates[component] && !slices.ContainsFunc(c.Phases[:i], func(p Phase) bool { return p.Gates[component] })
}

func turnedBackOn(c *Case, i int, component string) bool {
	return c.Phases[i].Gates[component] && !c.Phases[i-1].Gates[component] && !turnedOn(c, i, component)
}

func disagree(c *Case, i int) bool {
	on := 0
	for _, state := range c.Phases[i].Gates {
		if state {
			on++
		}
	}
	return on > 0 && on < len(c.Phases[i].Gates)
}

func (s *Scenario) afterFlip(words string, flipped flip) []string {
	tested := map[string]bool{}
	lines := s.during("The gate was "+words, func(c *Case, i int) bool {
		found := false
		for component := range c.Phases[i].Gates {
			made := i > 0 && flipped(c, i, component)
			tested[component] = tested[component] || made && c.concluded(i)
			found = found || made
		}
		return found
	})
	untested := slices.DeleteFunc(components(tested), func(component string) bool { return tested[component] })
	if len(untested) > 0 && len(untested) < len(tested) {
		lines = append(lines, "Not tested on: "+strings.Join(untested, ", ")+".")
	}
	return lines
}

// concluded reports whether phase i has a finding about the feature: an error is none.
func (c *Case) concluded(i int) bool {
	return slices.ContainsFunc(c.Phases[i].Results, func(r Result) bool { return r.tells() && r.Verdict != Error })
}

// during sums up the results of the phases that match.
func (s *Scenario) during(opening string, matches func(c *Case, i int) bool) []string {
	var problems []problem
	var held []string
	broke := map[string]bool{}
	cases := 0
	for i := range s.Cases {
		c := &s.Cases[i]
		concluded := false
		for j := range c.Phases {
			if !matches(c, j) {
				continue
			}
			concluded = concluded || c.concluded(j)
			for k := range c.Phases[j].Results {
				switch result := &c.Phases[j].Results[k]; {
				case !result.tells():
				case result.Verdict != Pass:
					problems = append(problems, problem{result, s, c, j})
					broke[result.Check] = broke[result.Check] || result.Invariant == ""
				case result.Check != "":
					held = appendNew(held, result.Check)
				}
			}
		}
		if concluded {
			cases++
		}
	}
	if cases == 0 && len(problems) == 0 {
		return nil
	}
	lines := []string{notTested}
	if cases > 0 {
		lines[0] = fmt.Sprintf("%s in %s.", opening, count(cases, "case"))
	}
	lines = append(lines, findings(problems)...)
	for _, check := range held {
		if !broke[check] {
			lines = append(lines, "Held: "+sentence(check))
		}
	}
	return lines
}

func findings(problems []problem) []string {
	const most = 10
	var lines []string
	groups := groupBy(problems, byCause)
	slices.SortStableFunc(groups, func(a, b *group) int {
		return slices.Index(byUrgency(), a.Verdict) - slices.Index(byUrgency(), b.Verdict)
	})
	for _, g := range groups[:min(most, len(groups))] {
		opening := map[Verdict]string{Fail: "FAILED", Error: "The harness could not tell", Known: "Known failure"}[g.Verdict]
		lines = append(lines, fmt.Sprintf("%s in %s (%s): %s", opening, count(len(g.cases), "case"), some(g.cases, 2), sentence(shorten(g.brief(), 400))))
	}
	if len(groups) > most {
		lines = append(lines, fmt.Sprintf("And %d more that did not pass.", len(groups)-most))
	}
	return lines
}

func sentence(text string) string {
	return strings.TrimRight(text, ". \n") + "."
}

// eachPhase visits the phases of every case, in order.
func (s *Scenario) eachPhase(visit func(c *Case, i int, p *Phase)) {
	for i := range s.Cases {
		for j := range s.Cases[i].Phases {
			visit(&s.Cases[i], j, &s.Cases[i].Phases[j])
		}
	}
}

func (s *Scenario) switching() []string {
	ways := map[string][]string{}
	restarted := map[string]bool{}
	s.eachPhase(func(_ *Case, _ int, p *Phase) {
		for component, way := range p.Confirmed {
			ways[component] = appendNew(ways[component], confirmation(way))
		}
		for _, component := range p.Restarted {
			restarted[component] = true
		}
	})
	if len(ways) == 0 {
		return nil
	}
	lines := []string{"By the scenario's settings: it has no feature gate."}
	if len(s.Gates) > 0 {
		lines[0] = "Feature gate: " + strings.Join(s.Gates, ", ") + "."
	}
	for _, component := range components(ways) {
		lines = append(lines, fmt.Sprintf("Set on %s, and confirmed by %s.", component, strings.Join(ways[component], " or ")))
	}
	if len(restarted) > 0 {
		lines = append(lines, "Restarted at the flips: "+strings.Join(components(restarted), ", ")+".")
	}
	return lines
}

func confirmation(way string) string {
	switch way {
	case "metric":
		return "its kubernetes_feature_enabled metric"
	case "configz":
		return "its /configz"
	case "arguments":
		return "its process's arguments"
	}
	return way
}

func (s *Scenario) releaseChanges() []string {
	var changes []string
	lines := s.during("A component changed its release", func(c *Case, i int) bool {
		if i == 0 {
			return false
		}
		found := false
		for _, component := range components(c.Phases[i].Releases) {
			from, to := c.Phases[i-1].Releases[component], c.Phases[i].Releases[component]
			if from != "" && from != to {
				found = true
				if c.concluded(i) {
					changes = appendNew(changes, component+" from "+from+" to "+to)
				}
			}
		}
		return found
	})
	if len(changes) > 0 {
		lines = slices.Insert(lines, 1, "Only these changes were tested: "+some(changes, 12)+".")
	}
	return lines
}

// invariant says how one invariant fared in the phases from first on. It is
// reported only when there was something to judge, so silence is "not tested".
func (s *Scenario) invariant(name, subject, claim string, first int) []string {
	var problems []problem
	held := 0
	s.eachPhase(func(c *Case, i int, p *Phase) {
		for k := range p.Results {
			switch result := &p.Results[k]; {
			case result.Invariant != name || result.Verdict == Skip:
			case result.Verdict != Pass:
				problems = append(problems, problem{result, s, c, i})
			case i >= first:
				held++
			}
		}
	})
	switch {
	case len(problems) > 0:
		return findings(problems)
	case held == 0:
		return []string{subject + ": not tested."}
	}
	return []string{fmt.Sprintf("%s: %s (%s, %s).", subject, claim, name, count(held, "phase"))}
}

func (s *Scenario) safety() []string {
	if len(s.Cases) == 0 {
		return nil
	}
	return slices.Concat(
		s.invariant("components-start", "Components", "each started after a flip", 1),
		s.invariant("workloads-undisturbed", "Running workloads", "no flip restarted or replaced a container", 1),
		s.invariant("objects-stay-valid", "Updates to existing objects", "still accepted after a flip", 1),
		s.invariant("stored-fields-survive", "Stored spec fields", "none was lost or changed by a flip", 1),
	)
}

func (s *Scenario) signals() []string {
	if len(s.Cases) == 0 {
		return nil
	}
	lines := s.invariant("writes-settle", "Write loops", "none seen", 0)
	var busiest *Case
	for i := range s.Cases {
		c := &s.Cases[i]
		if rate := c.WriteRate; rate != nil && rate.Objects > 0 && !c.allOff() && (busiest == nil || rate.PerObject > busiest.WriteRate.PerObject) {
			busiest = c
		}
	}
	if busiest == nil {
		lines = append(lines, "Status writes: not tested.")
	} else {
		against := "there is no baseline from a case with every gate off"
		if baseline := s.baseline(); baseline != nil {
			against = fmt.Sprintf("the baseline, with every gate off, is %.1f", *baseline)
		}
		lines = append(lines, fmt.Sprintf("Status writes: at most %.1f per object and phase (%s); %s.", busiest.WriteRate.PerObject, busiest.ID, against))
	}
	var exits []string
	s.eachPhase(func(_ *Case, _ int, p *Phase) {
		for _, exit := range p.Exits {
			exits = appendNew(exits, fmt.Sprintf("%s with code %d", exit.Component, exit.Code))
		}
	})
	if len(exits) > 0 {
		lines = append(lines, "Components that exited by themselves: "+some(exits, 6)+".")
	}
	return append(lines, "The feature's own metrics: not tested, except by any check named above.")
}
