package prr

import (
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

func (r *analysis) upgrades() ScenarioAnswer {
	var changes []string
	// paths holds, by component, the directions of each case: "up down up".
	paths := map[string][]string{}
	for _, c := range casesOf(withResult(r.after(releaseChanged))) {
		for _, component := range report.SortedComponents(r.Scenario, c.Phases[0].Releases) {
			if releases, directions := releasePath(c, component); len(directions) > 0 {
				changes = append(changes, component+" "+strings.Join(releases, " -> "))
				paths[component] = append(paths[component], strings.Join(slices.Compact(directions), " "))
			}
		}
	}
	went := func(way string) []string {
		return slices.DeleteFunc(report.SortedComponents(r.Scenario, paths), func(component string) bool {
			return !slices.ContainsFunc(paths[component], func(path string) bool { return strings.Contains(path, way) })
		})
	}
	up, down := went("up"), went("down")
	both := len(paths) > 0 && slices.Equal(up, down)
	tested := "Yes, for these changes of release: " + textutil.JoinFirst(lo.Uniq(changes), 8) + "."
	if len(paths) == 0 {
		tested = "Only in part: each case that changed a release had an error before that."
	} else if !both {
		tested = "Only in part. " + testedOn("An upgrade", up) + " " + testedOn("A rollback", down) + " The changes of release: " + textutil.JoinFirst(lo.Uniq(changes), 8) + "."
	}
	tested += " " + testedOn("The upgrade->downgrade->upgrade path", went("up down up"))

	// A phase that was not reached has no releases, so it may have been meant to change one.
	unreached := r.where(func(at summary.CasePhase) bool { return len(at.Phase().Releases) == 0 })
	a := r.answerAfter(releaseChanged, r.unfinished(casesOf(unreached)), "changing the release of components in a running cluster", openings{
		broke:       tested + " Something broke.",
		brokeAnyway: tested + " Something fails after these changes, and also without them.",
		mixed:       tested + " Nothing was seen to break because of these changes, with the reservations below.",
		good:        tested + " Nothing broke.",
		untested:    "no case got a result with a component running a changed release.",
	})
	if a.grade == gradeGood && !both {
		a.grade = gradeMixed
	}
	return a
}

func testedOn(what string, components []string) string {
	if len(components) == 0 {
		return what + " was not tested."
	}
	return what + " was tested on " + textutil.JoinAnd(components) + "."
}

// releasePath returns the releases that a component ran in turn, and "up" or "down"
// for each change. It ends before the first phase that was not judged whole.
func releasePath(c *report.Case, component string) (releases, directions []string) {
	for i := range c.Phases {
		release := c.Phases[i].Releases[component]
		if release == "" || hasError(c, i) && !hasResult(c, i) {
			break
		}
		if i > 0 && release != releases[len(releases)-1] {
			direction := "up"
			if isOlder(release, releases[len(releases)-1]) {
				direction = "down"
			}
			directions = append(directions, direction)
		}
		releases = append(releases, release)
	}
	return slices.Compact(releases), directions
}

func isOlder(a, b string) bool {
	first, err := version.Parse(a)
	second, otherErr := version.Parse(b)
	return err == nil && otherErr == nil && first.LessThan(second)
}
