package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// observation is what was seen in one state of the gates, in all the phases that had it.
type observation struct {
	State   string
	Verdict Verdict
	// Sentences are what the steps said in it.
	Sentences []string
	// Seen holds what broke, and the checks that held without saying anything.
	Seen []*sighting

	said   account
	phases frequency
}

// frequency holds the verdict of each phase in which a check or a state was seen.
type frequency map[*Phase]Verdict

// words reads "in 2 of 13 phases".
func (f frequency) words(verdict Verdict) string {
	n := 0
	for _, seen := range f {
		if seen == verdict {
			n++
		}
	}
	if n == len(f) {
		return "in " + count(n, "phase")
	}
	return fmt.Sprintf("in %d of %d phases", n, len(f))
}

func (f frequency) add(p *Phase, verdict Verdict) {
	f[p] = Worst(cmp.Or(f[p], Skip), verdict)
}

// Extent says how often the state had its verdict.
func (o observation) Extent() string { return o.phases.words(o.Verdict) }

// Extent says how often it went wrong, if it did.
func (s *sighting) Extent() string {
	if s.Verdict == Pass {
		return ""
	}
	return s.phases.words(s.Verdict)
}

// sighting is the worst result of one check, or of one broken invariant, in a state.
type sighting struct {
	Subject string
	Verdict Verdict
	// Values are what its last expression saw in Case: of the cases with that
	// verdict, the one with the fewest flips.
	Values []string
	Case   *Case

	// speaks says that a sentence stands for it.
	speaks bool
	result *Result
	phase  *Phase
	phases frequency
}

// observed returns the states that ran, and a layout whose cells index them.
// For two axes that is the 2 × 2 table.
func (s *Scenario) observed() ([]observation, grid) {
	if s.NotInRelease {
		return nil, grid{}
	}
	var states []observation
	var table Scenario
	index := map[string]int{}
	for i := range s.Cases {
		c := &s.Cases[i]
		for j := range c.Phases {
			p := &c.Phases[j]
			if len(p.Gates) == 0 || !p.judged() {
				continue
			}
			state := s.states(p)
			at, ok := index[state]
			if !ok {
				at, index[state] = len(states), len(states)
				states = append(states, observation{State: state, Verdict: Skip, phases: frequency{}})
				table.Cases = append(table.Cases, Case{ID: s.stateID(p)})
			}
			if table.Axes == nil {
				for _, component := range components(s, p.Gates) {
					table.Axes = append(table.Axes, Axis{component, []string{"off", "on"}})
				}
			}
			states[at].add(c, p)
		}
	}
	for i := range states {
		state := &states[i]
		state.Sentences = state.said.sentences()
		state.Seen = slices.DeleteFunc(state.Seen, func(seen *sighting) bool { return seen.Verdict == Pass && seen.speaks })
		for _, seen := range state.Seen {
			seen.Values = seen.result.evidence(seen.phase)
		}
	}
	return states, table.grid()
}

// stateID is the id of a case that would stay in the phase's state.
func (s *Scenario) stateID(p *Phase) string {
	var parts []string
	for _, component := range components(s, p.Gates) {
		parts = append(parts, component+"="+s.state(p, component))
	}
	return strings.Join(parts, ",")
}

// judged reports whether a check ran or something broke. Invariants that hold
// while no check runs say nothing about the feature.
func (p *Phase) judged() bool {
	return slices.ContainsFunc(p.Results, func(r Result) bool { return r.tells() })
}

func (r *Result) tells() bool {
	return r.Verdict != Skip && (r.Verdict != Pass || r.Invariant == "")
}

func (o *observation) add(c *Case, p *Phase) {
	o.said.add(c, p)
	for i := range p.Results {
		result := &p.Results[i]
		if !result.tells() {
			continue
		}
		verdict := result.Verdict
		o.Verdict = Worst(o.Verdict, verdict)
		o.phases.add(p, verdict)
		subject := result.shortSubject()
		at := slices.IndexFunc(o.Seen, func(seen *sighting) bool { return seen.Subject == subject })
		if at < 0 {
			at, o.Seen = len(o.Seen), append(o.Seen, &sighting{Subject: subject, Verdict: Skip, phases: frequency{}})
		}
		seen := o.Seen[at]
		seen.phases.add(p, verdict)
		seen.speaks = seen.speaks || slices.ContainsFunc(result.Steps, func(step Step) bool { return step.said() })
		if Worst(seen.Verdict, verdict) != seen.Verdict || seen.Verdict == verdict && len(c.Phases) < len(seen.Case.Phases) {
			seen.Verdict, seen.Case, seen.result, seen.phase = verdict, c, result, p
		}
	}
}

// evidence returns what the last step that saw anything saw, less the gates' own
// states. Failing that it is the message, or the last step.
func (r *Result) evidence(p *Phase) []string {
	const most, longest = 3, 160
	for _, step := range slices.Backward(r.Steps) {
		var values []string
		if step.Refusal != "" && step.Verdict == Pass {
			values = append(values, shorten("refused, as expected: "+step.Refusal, longest))
		} else if step.Refusal != "" {
			values = append(values, shorten("refused: "+step.Refusal, longest))
		}
		for _, value := range step.Values {
			if len(values) < most && !p.restatedBy(value.Expr) {
				values = append(values, shorten(value.Expr+" = "+value.Value, longest))
			}
		}
		if len(values) > 0 {
			return values
		}
		if step.Verdict != Pass && step.Verdict != Skip {
			break
		}
	}
	if r.Follows != "" {
		return []string{shorten(r.Message, longest)}
	} else if r.Verdict != Pass && r.Message != "" {
		return []string{shorten(cmp.Or(r.Reason, r.Message), longest)}
	}
	if n := len(r.Steps); n > 0 {
		return []string{shorten(r.Steps[n-1].Text, longest)}
	}
	return nil
}

// restatedBy reports whether an expression only says which phase this is: it names
// nothing but the axes and the variables that hold their history.
func (p *Phase) restatedBy(expr string) bool {
	for _, name := range strings.FieldsFunc(expr, func(r rune) bool { return strings.ContainsRune(" .!&|()=+-", r) }) {
		_, axis := p.Gates[name]
		number := strings.Trim(name, "0123456789") == ""
		if !axis && !number && !slices.Contains([]string{"first", "previous", "ever", "last", "phase", "minor"}, name) {
			return false
		}
	}
	return true
}
