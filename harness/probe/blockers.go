package probe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// blockerCheck is the check that the results for blockers name.
const blockerCheck = "the manifests deploy and run"

// The faults of a blocker.
const (
	isRefused  = "is refused"
	doesNotRun = "does not run"
)

// blocker is what went wrong with a manifest in one phase of one case.
type blocker struct {
	*manifest
	in *sighting
	// reason is in Kubernetes' words, and redacted.
	fault, reason string
}

// blockers returns the objects that were refused in one case, and the workloads that did not run in it.
func (r *Recorder) blockers(own []*sighting) []blocker {
	var all []blocker
	for _, m := range r.app.manifests {
		if refusal := created(m, own); len(refusal.failed) > 0 && !repeatsOriginal(m, own) {
			all = append(all, blocker{m, refusal.failed[0], isRefused, r.quote(refusal.reasons...)})
		} else if run := ran(m, own); len(run.failed) > 0 {
			all = append(all, blocker{m, run.failed[0], doesNotRun, r.quote(whyNot(m, run.failed[0]))})
		}
	}
	return all
}

func (r *Recorder) quote(reasons ...string) string {
	return oneLine(r.secrets.Text(strings.Join(reasons, "; ")))
}

// repeatsOriginal reports whether a template as written is refused just where its workload is.
func repeatsOriginal(m *manifest, sightings []*sighting) bool {
	return m.original != nil && slices.Equal(created(m, sightings).failed, created(m.original, sightings).failed)
}

// alwaysRefused reports whether the API server was tried in each of its states, and no release accepted the object in any.
func (r *Recorder) alwaysRefused(m *manifest) bool {
	c, tried := created(m, r.sightings()), map[matrix.State]bool{}
	for _, s := range c.failed {
		tried[s.history[0][matrix.APIServer]] = true
	}
	return len(c.failed) > 0 && len(c.worked) == 0 && len(tried) == len(r.startStates)
}

// sightings returns those of all releases.
func (r *Recorder) sightings() (all []*sighting) {
	for _, some := range r.seen {
		all = append(all, some...)
	}
	return all
}

func (b blocker) message() string { return b.label + " " + b.fault + ": " + b.reason }

func (b blocker) result(check string, verdict report.Verdict) report.Result {
	words := report.GeneralWords(b.reason, b.name)
	result := report.Result{Check: check, Verdict: verdict, Object: b.label, Message: b.message(), Detail: b.message(), Cause: b.fault + ": " + words}
	if verdict == report.Fail {
		result.TypedCause = report.Cause{Check: check, Kind: b.kind, Fault: b.fault, Words: words}
	}
	return result
}

// addTo gives the blocker's case a result for it.
func (b blocker) addTo(c *report.Case, verdict report.Verdict) {
	if b.in.cutShort { // the result takes the place of the engine's error for the fixture
		c.Verdict, c.Reason, c.Phases[0].Results = verdict, "", nil
	}
	addResult(c, len(b.in.history)-1, b.result(blockerCheck, verdict))
}

func addResult(c *report.Case, phase int, result report.Result) {
	c.Phases[phase].Results = append(slices.Clip(c.Phases[phase].Results), result)
	c.Verdict = report.Worst(c.Verdict, result.Verdict)
}

// fixtureRefusal matches the reason of a case whose fixture the API server refused. Any other trouble with a fixture stays an error.
var fixtureRefusal = regexp.MustCompile(`(?s)fixture ([a-z0-9-]+): (.*(?: is invalid| is forbidden|cannot be handled as|no matches for kind).*)`)

// refusedFixture adds the sighting of a case that ended because a fixture was refused. It returns nil for any other case.
func (r *Recorder) refusedFixture(release string, h history, c report.Case) *sighting {
	match := fixtureRefusal.FindStringSubmatch(c.Reason)
	// A case without logs never got a cluster, and only repeats the reason of another.
	if match == nil || c.Logs == "" || r.app.byKey[match[1]] == nil || r.app.byKey[match[1]].fixtureOf == nil {
		return nil
	}
	s := r.begin(release, h, nil)
	s.caseID, s.cutShort, s.refusals[r.app.byKey[match[1]].fixtureOf.key] = c.ID, true, match[2]
	return s
}
