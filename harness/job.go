package harness

import (
	"context"
	"maps"
	"slices"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/findings"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// job is one scenario on one release.
type job struct {
	scenario *scenarios.Scenario
	// release is exact, and asked is as the user gave it.
	release, asked string
	// selected are the cases to report, and skipped has the reason for those that will not run.
	selected []matrix.Case
	skipped  map[string]string
	walks    []matrix.Walk

	// reason says why none of it runs.
	reason string
	// lacksGate says that the scenario is unreleased, and the release has no such gate.
	lacksGate bool
	// dependents holds, by release, the gates that must go off with the scenario's.
	dependents map[string][]string
	notes      []string

	// inverted is an axis whose true state is the opposite of what the scenario is told.
	inverted matrix.Component
	// enough, if set, sees each finished case and may end the job early.
	enough func(report.Case) bool

	// The rest belongs to the run, under its lock.

	stop         context.CancelFunc
	finished     map[string]*caseRun
	defaults     map[string]map[string]bool
	leftovers    findings.Leftovers
	bootFailures int
}

func (j *job) runnable() []matrix.Case {
	return slices.DeleteFunc(slices.Clone(j.selected), func(c matrix.Case) bool { return j.skipped[c.ID] != "" })
}

// skip keeps the cases that match from running.
func (j *job) skip(reason string, match func(matrix.Case) bool) {
	for _, c := range j.selected {
		if j.skipped[c.ID] == "" && match(c) {
			j.skipped[c.ID] = reason
		}
	}
}

func (j *job) hasAxis(component matrix.Component) bool {
	return slices.ContainsFunc(j.scenario.Axes, func(a matrix.Axis) bool { return a.Component == component })
}

// components lists what runs in the job's clusters.
func (j *job) components() []clusters.Component {
	all := []clusters.Component{clusters.APIServer, clusters.ControllerManager, clusters.Scheduler, clusters.Kubelet}
	if j.hasAxis(matrix.Kubelet2) {
		all = append(all, clusters.Kubelet2)
	}
	return all
}

// floor is what a cluster keeps even when it goes back to the release's defaults.
func (j *job) floor() clusters.State {
	floor := clusters.State{}
	for _, component := range j.components() {
		if version := j.scenario.EmulatedVersion; version != "" && !component.IsKubelet() {
			floor[component] = clusters.Settings{Flags: map[string]string{"emulated-version": version}}
		}
	}
	return floor
}

// state gives every component's settings in a phase. releases may be nil.
func (j *job) state(phase matrix.Phase, releases map[matrix.Component]string) clusters.State {
	state := j.floor()
	for _, component := range j.components() {
		axis := matrix.Component(component)
		settings := state[component]
		settings.Release = j.release
		if release := releases[axis]; release != "" {
			settings.Release = release
		}
		overlay(&settings, component, j.scenario.Cluster)
		if wanted, onAxis := phase[axis]; onAxis {
			j.setGates(&settings, component, wanted)
		}
		state[component] = settings
	}
	return state
}

func (j *job) setGates(settings *clusters.Settings, component clusters.Component, wanted matrix.State) {
	if wanted.Absent || j.lacksGate {
		return
	}
	on := wanted.On != (matrix.Component(component) == j.inverted)
	gates := map[string]bool{}
	for _, gate := range j.scenario.Gates {
		gates[gate] = on
	}
	if on {
		overlay(settings, component, j.scenario.WhileOn)
	} else {
		for _, gate := range j.dependents[settings.Release] {
			gates[gate] = false
		}
	}
	settings.Gates = merged(settings.Gates, gates)
}

func overlay(settings *clusters.Settings, component clusters.Component, more scenarios.Settings) {
	settings.Gates = merged(settings.Gates, more.Gates)
	if component == clusters.Kubelet2 { // the second node is like the first unless told otherwise
		settings.Flags = merged(settings.Flags, more.Flags[matrix.Kubelet])
	}
	settings.Flags = merged(settings.Flags, more.Flags[matrix.Component(component)])
	if component == clusters.APIServer {
		settings.RuntimeConfig = merged(settings.RuntimeConfig, more.RuntimeConfig)
	}
	if component.IsKubelet() {
		settings.KubeletConfig = merged(settings.KubeletConfig, more.KubeletConfig)
	}
}

func merged[V any](base, over map[string]V) map[string]V {
	if len(over) == 0 {
		return base
	}
	out := maps.Clone(over)
	for key, value := range base {
		if _, replaced := out[key]; !replaced {
			out[key] = value
		}
	}
	return out
}

// restarts lists what must restart between two phases even if its settings stay the same.
func (j *job) restarts(from, to matrix.Phase) []clusters.Component {
	moves := func(axis matrix.Component) bool {
		before := from[axis]
		before.Restart = false
		return from != nil && before != to[axis]
	}
	var restart []clusters.Component
	for _, component := range j.components() {
		axis := matrix.Component(component)
		// Restarting resets their watch back-off, which otherwise grows with every flip.
		follows := !j.hasAxis(axis) && (component == clusters.ControllerManager || component == clusters.Scheduler)
		if moves(axis) || follows && moves(matrix.APIServer) {
			restart = append(restart, component)
		}
	}
	return restart
}
