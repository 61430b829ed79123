package scenarios

import (
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/gatematrix/gatematrix/matrix"
)

// Releases returns the release of every component in each phase of a case.
//
// An axis whose states name no release has run, as has an API server off the axes. Off
// the axes, the controller manager and the scheduler follow the API server, and a kubelet
// stays on the oldest release of the case. It is an error if a phase is outside Kubernetes'
// version skew policy, or if the API server moves by more than one minor.
func (s *Scenario) Releases(c matrix.Case, run string) ([]map[matrix.Component]string, error) {
	phases := assignReleases(c, run)
	if !c.NamesRelease() {
		return phases, nil
	}
	if err := checkSkew(c, phases); err != nil {
		return nil, fmt.Errorf("case %s: %w", c.ID, err)
	}
	return phases, nil
}

// assignReleases leaves "" wherever the answer depends on a run that is "".
func assignReleases(c matrix.Case, run string) []map[matrix.Component]string {
	phases := make([]map[matrix.Component]string, len(c.Phases))
	oldest := ""
	for i, phase := range c.Phases {
		phases[i] = map[matrix.Component]string{matrix.APIServer: run}
		for component, state := range phase {
			phases[i][component] = run
			if state.Release != "" {
				phases[i][component] = state.Release
			}
		}
		if i == 0 {
			oldest = phases[i][matrix.APIServer]
		}
		for _, release := range phases[i] {
			oldest = older(oldest, release)
		}
	}
	for _, releases := range phases {
		for _, component := range matrix.Components() {
			if _, set := releases[component]; set {
				continue
			}
			releases[component] = releases[matrix.APIServer]
			if component.IsKubelet() {
				releases[component] = oldest
			}
		}
	}
	return phases
}

func older(a, b string) string {
	if a == b {
		return a
	}
	va, errA := semver.NewVersion(a)
	vb, errB := semver.NewVersion(b)
	switch {
	case errA != nil || errB != nil:
		return ""
	case vb.LessThan(va):
		return b
	}
	return a
}

// minorOf returns false for a release that is not known yet.
func minorOf(release string) (int, bool) {
	v, err := semver.NewVersion(release)
	if err != nil || v.Minor() > 1000 {
		return 0, false
	}
	return int(v.Minor()), true
}

func checkSkew(c matrix.Case, phases []map[matrix.Component]string) error {
	for i, releases := range phases {
		server := releases[matrix.APIServer]
		serverMinor, known := minorOf(server)
		if !known {
			continue
		}
		if i > 0 {
			before := phases[i-1][matrix.APIServer]
			if minor, known := minorOf(before); known && max(minor-serverMinor, serverMinor-minor) > 1 {
				return fmt.Errorf("phase %d moves the API server from %s to %s, but Kubernetes' version skew policy lets it move only one minor at a time",
					i+1, before, server)
			}
		}
		for _, component := range matrix.Components() {
			minor, known := minorOf(releases[component])
			if _, onAxis := c.Sequences[component]; !known || component.Info().Optional && !onAxis {
				continue
			}
			if reason := skewReason(component, minor, serverMinor); reason != "" {
				return fmt.Errorf("phase %d has %s %s with apiserver %s, but by Kubernetes' version skew policy %s",
					i+1, component, releases[component], server, reason)
			}
		}
	}
	return nil
}

func skewReason(component matrix.Component, minor, serverMinor int) string {
	allowed, words := 1, "one minor"
	switch {
	case component.IsKubelet() && minor < 25:
		allowed, words = 2, "two minors"
	case component.IsKubelet():
		allowed, words = 3, "three minors"
	}
	switch {
	case minor > serverMinor:
		return "it must not be newer than the API server"
	case serverMinor-minor > allowed:
		return "it may be at most " + words + " older than the API server"
	}
	return ""
}
