package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// The invariants that a question asks about by name. Any other bears on the question of how a rollout fails.
const (
	workloadsUndisturbed = "workloads-undisturbed"
	workloadsRestart     = "workloads-restart"
	writesSettle         = "writes-settle"
	writesAccepted       = "writes-accepted"
)

func (r *review) rollout() answer {
	flips := r.after(enabled | disabled | reenabled | released)
	moments := slices.Concat(flips, r.where(func(m moment) bool { return m.at == 0 && m.phase().skewed() }))
	concluded := r.concluded(moments)
	if len(concluded) == 0 && len(r.findings) == 0 {
		a := untested("no case got a result after a flip, or with components that disagree.")
		a.Lines = r.doubts(moments)
		return a
	}
	a := answer{Lead: "No failure was seen. ", grade: gradeGood}
	doubts := r.doubts(moments)
	if len(r.findings) > 0 {
		a = answer{Lead: "Yes, it can fail, as below. ", grade: gradeBad}
	} else if len(doubts) > 0 {
		a = answer{Lead: "No failure was seen, with the reservations below. ", grade: gradeMixed}
	}
	held := r.held(flips)
	a.Lead += r.workloads(held)

	var own []*finding
	var elsewhere []string
	for _, f := range r.findings {
		if f.moves&(disabled|reenabled|released) != 0 {
			elsewhere = append(elsewhere, fmt.Sprintf("Broken by %s, as told under that question: %s", f.moves, sentence(f.title())))
		} else {
			own = append(own, f)
		}
	}
	midway := r.where(func(m moment) bool { return len(m.Phases) == 1 && m.phase().skewed() })
	a.Lines = slices.Concat(findingLines(own), atMost(distinct(elsewhere), 10), r.told("Mid-rollout, with", midway), doubts)
	if len(held) > 0 {
		a.Lines = append(a.Lines, "Held wherever judged after a flip: "+strings.Join(held, ", ")+".")
	}
	return r.tested(a, concluded, "flipping the gate or setting it differently in each component").showing(own)
}

// held names the invariants that held in some of the phases, and broke nowhere.
func (r *review) held(moments []moment) []string {
	var names []string
	for _, m := range moments {
		for _, result := range m.phase().Results {
			if result.Invariant != "" && result.Verdict == Pass {
				names = append(names, result.Invariant)
			}
		}
	}
	return slices.DeleteFunc(distinct(names), func(name string) bool { return r.broke(name) != nil })
}

// broke returns the first finding of any of the invariants.
func (r *review) broke(invariants ...string) *finding {
	if i := slices.IndexFunc(r.findings, func(f *finding) bool { return slices.Contains(invariants, f.Invariant) }); i >= 0 {
		return r.findings[i]
	}
	return nil
}

func (r *review) workloads(held []string) string {
	switch {
	case r.broke(workloadsUndisturbed, workloadsRestart) != nil:
		return "Running workloads were affected."
	case slices.Contains(held, workloadsUndisturbed):
		return "No flip restarted or replaced a running container."
	}
	return "Its effect on running workloads was not tested."
}

func (r *review) metrics() answer {
	var signals, lines []string
	var moments []moment
	for _, signal := range [][2]string{
		{writesSettle, "writes that never stop (apiserver_request_total, by resource and subresource)"},
		{writesAccepted, "writes that the API server refuses (apiserver_request_total, by code)"},
	} {
		if f := r.broke(signal[0]); f != nil {
			signals = append(signals, signal[1])
			lines = append(lines, fmt.Sprintf("The invariant %s broke in %s.", signal[0], f.extent()))
			moments = append(moments, moment{f.inCase, max(0, f.phase)})
		}
	}
	var exits, reading []string
	r.eachPhase(func(c *Case, i int, p *Phase) {
		for _, exit := range p.Exits {
			exits, moments = append(exits, fmt.Sprintf("%s with code %d", exit.Component, exit.Code)), append(moments, moment{c, i})
		}
		for _, result := range p.Results {
			if result.Verdict == Pass && slices.ContainsFunc(result.Steps, func(s Step) bool { return s.Verb == "metrics" }) {
				reading, moments = append(reading, "Held, by a component's metrics: "+sentence(result.Check)), append(moments, moment{c, i})
			}
		}
	})
	if len(exits) > 0 {
		signals = append(signals, "restarts of components (process_start_time_seconds)")
		lines = append(lines, "Exited by themselves: "+some(distinct(exits), 6)+".")
	}
	a := untested("the scenario reads no metric of the feature, and the run broke nothing that a general metric shows.")
	if len(signals) > 0 {
		a = answer{Lead: "Watch for " + listed(signals) + ".", grade: gradeBad}
	} else if len(reading) > 0 {
		a = answer{Lead: "Those that the checks below read.", grade: gradeGood}
	}
	a.Lines = slices.Concat(lines, r.idleWrites(), atMost(distinct(reading), 10))
	return r.tested(a, moments, "watching the components' requests, exits and metrics")
}

// idleWrites compares the busiest phase with the baseline, both at rest.
func (r *review) idleWrites() []string {
	var busiest moment
	most := -1.0
	for _, m := range r.where(func(m moment) bool { return !m.allOff() }) {
		if rate := idleRate(*m.phase()); rate != nil && *rate > most {
			busiest, most = m, *rate
		}
	}
	if most < 0 {
		return nil
	}
	line := "Status writes to objects at rest: none"
	if most > 0 {
		line = fmt.Sprintf("Status writes to objects at rest: up to %.1f per object and minute (%s)", most, busiest.ID)
	}
	if _, baseline := r.baselines(); baseline != nil {
		return []string{fmt.Sprintf("%s. The baseline, with every gate off, is %.1f.", line, *baseline)}
	}
	return []string{line + ". There is no baseline from a case with every gate off."}
}

func (r *review) upgrades() answer {
	const roundTrip = "up down up"
	var changes []string
	whole := false
	for _, c := range casesOf(r.concluded(r.after(released))) {
		for _, component := range components(r.Scenario, c.Phases[0].Releases) {
			releases, directions := c.releasePath(component)
			if len(directions) > 0 {
				changes = append(changes, component+" "+strings.Join(releases, " -> "))
				whole = whole || strings.Contains(strings.Join(directions, " "), roundTrip)
			}
		}
	}
	path := " The upgrade->downgrade->upgrade path was not tested."
	if whole {
		path = " The upgrade->downgrade->upgrade path was tested."
	}
	tested := "Yes, for these changes of release: " + some(distinct(changes), 8) + "."
	return r.judge(released, "changing the release of components in a running cluster", [...]string{
		gradeBad:      tested + path + " Something broke.",
		gradeMixed:    tested + path + " They broke nothing, with the reservations below.",
		gradeGood:     tested + path + " Nothing broke.",
		gradeUntested: "no case got a result after changing a component's release.",
	})
}

// releasePath returns the releases that a component ran in turn, and "up" or "down"
// for each change. It ends before the first phase that was not judged whole.
func (c *Case) releasePath(component string) (releases, directions []string) {
	for i := range c.Phases {
		release := c.Phases[i].Releases[component]
		if release == "" || c.erred(i) && !c.concluded(i) {
			break
		}
		if i > 0 && release != releases[len(releases)-1] {
			direction := "up"
			if compareReleases(release, releases[len(releases)-1]) < 0 {
				direction = "down"
			}
			directions = append(directions, direction)
		}
		releases = append(releases, release)
	}
	return slices.Compact(releases), directions
}

func compareReleases(a, b string) int {
	first, err := semver.NewVersion(a)
	second, otherErr := semver.NewVersion(b)
	if err != nil || otherErr != nil {
		return cmp.Compare(a, b)
	}
	return first.Compare(second)
}
