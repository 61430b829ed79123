package invariants

import (
	"cmp"
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

var refusals = map[record.Request]struct{ cause, verb, subresource string }{
	record.Read:         {"cannot be read", "get", ""},
	record.List:         {"cannot be listed", "list", ""},
	record.UpdateLabel:  {"refuses an update of one label", "patch", ""},
	record.UpdateStatus: {"refuses an update of its status that changes nothing", "patch", "status"},
}

func objectsStayValid(v *view, f *Finding) {
	f.Judged = len(v.Trials) > 0
	// An object that refuses one request often refuses all. Each reason is reported once, for the plainest request.
	for _, request := range []record.Request{record.UpdateLabel, record.Read, record.UpdateStatus, record.List} {
		for _, trial := range v.Trials {
			if trial.Request != request || trial.Refusal == "" {
				continue
			}
			refusal, resource := refusals[request], trial.Object.Ref.Resource.Resource
			b := Breach{Verdict: report.Fail, Object: resource, Kind: resource, Component: trial.Server, Cause: refusal.cause}
			if request != record.List {
				b = about(trial.Object, trial.Server, refusal.cause)
			}
			b.Words, b.Facts = trial.Refusal, report.Facts{Verb: refusal.verb, Resource: resource, Subresource: refusal.subresource}
			if v.refusedByScenario(trial.Refusal) {
				b = b.unjudged()
			}
			if !slices.ContainsFunc(f.Breaches, func(old Breach) bool {
				return old.Object == b.Object && old.Component == b.Component && report.GeneralWords(old.Words) == report.GeneralWords(b.Words)
			}) {
				f.add(b, "%s %s%s: %s", b.Object, b.Cause, through(trial), trial.Refusal)
			}
		}
	}
	slices.SortStableFunc(f.Breaches, func(a, b Breach) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Component, b.Component))
	})
	for _, o := range v.Unserved {
		f.add(about(o, matrix.APIServer, "its API is not served").unjudged(), "%s cannot be tried: its API is not served in this phase", o)
	}
}

// through names the API server of a trial, unless it is the first.
func through(trial record.Trial) string {
	if trial.Server == matrix.APIServer {
		return ""
	}
	return " through " + string(trial.Server)
}
