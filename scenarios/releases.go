package scenarios

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/matrix"
)

// Releases returns the release of every component in each phase of a case.
//
// run is the release of an axis whose states name none, and of an API server that is not an axis.
// A controller manager or scheduler that is not an axis follows the older API server. A kubelet that
// is not an axis stays on the oldest release of the case. Other optional components are left out.
// It is an error if a phase breaks Kubernetes' version skew policy, or moves an API server by more than one minor.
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
	for i, releases := range phases {
		for _, component := range matrix.Components() {
			if _, set := releases[component]; set || component.Info().Optional && !component.IsKubelet() {
				continue
			}
			releases[component] = releases[matrix.APIServer]
			if _, onAxis := c.Phases[i][matrix.APIServer2]; onAxis {
				releases[component] = older(releases[component], releases[matrix.APIServer2])
			}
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
	va, errA := version.Parse(a)
	vb, errB := version.Parse(b)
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
	v, err := version.Parse(release)
	if err != nil || v.Minor() > 1000 {
		return 0, false
	}
	return int(v.Minor()), true
}

func checkSkew(c matrix.Case, phases []map[matrix.Component]string) error {
	present := slices.DeleteFunc(matrix.Components(), func(component matrix.Component) bool {
		_, onAxis := c.Sequences[component]
		return component.Info().Optional && !onAxis
	})
	for i := range phases {
		for _, server := range present {
			if !server.Info().Server {
				continue
			}
			if err := checkSkewFrom(server, present, phases, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSkewFrom checks one phase against one of its API servers.
func checkSkewFrom(server matrix.Component, present []matrix.Component, phases []map[matrix.Component]string, i int) error {
	releases := phases[i]
	serverMinor, known := minorOf(releases[server])
	if !known {
		return nil
	}
	before := phases[max(i-1, 0)][server]
	if minor, known := minorOf(before); known && max(minor-serverMinor, serverMinor-minor) > 1 {
		return fmt.Errorf("phase %d moves the API server from %s to %s, but Kubernetes' version skew policy lets it move only one minor at a time",
			i+1, before, releases[server])
	}
	for _, component := range present {
		minor, known := minorOf(releases[component])
		if reason := skewReason(component, minor, serverMinor); known && reason != "" {
			return fmt.Errorf("phase %d has %s %s with %s %s, but by Kubernetes' version skew policy %s",
				i+1, component, releases[component], server, releases[server], reason)
		}
	}
	return nil
}

func skewReason(component matrix.Component, minor, serverMinor int) string {
	allowed, words := 1, "one minor"
	info := component.Info()
	onNodes := info.Kubelet || info.EveryNode
	switch {
	case onNodes && minor < 25:
		allowed, words = 2, "two minors"
	case onNodes:
		allowed, words = 3, "three minors"
	}
	switch {
	case minor > serverMinor && !info.Server:
		return "it must not be newer than the API server"
	case serverMinor-minor > allowed:
		return "it may be at most " + words + " older than the API server"
	}
	return ""
}
