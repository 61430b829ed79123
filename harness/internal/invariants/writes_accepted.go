package invariants

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	// retriedFor is how long a component must have kept trying for a refusal to be no passing state of a cache.
	retriedFor = 10 * time.Second
	// refusedFor is how long such a refusal must then have stood.
	refusedFor = 30 * time.Second
	// slowestRetry is longer than the minute after which a kubelet syncs every pod again.
	slowestRetry = 70 * time.Second
)

// lostRace matches refusals that come from acting on an object that has since changed or gone.
var lostRace = regexp.MustCompile(`metadata\.uid: Invalid value|[Pp]recondition failed|no relationship found|pods? "[^"]*" not found|` +
	`is being deleted|has been modified|the server rejected our request due to an error in our request`)

func writesAccepted(v *view, f *Finding) {
	f.Judged = len(since(v.Writes, v.Flipped)) > 0
	for _, refused := range v.standingRefusals() {
		w, words := refused.last(), v.answer(refused.last())
		what := "write of " + refused.resource()
		if creates(w) {
			what = "create of " + refused.resource()
		}
		cause := fmt.Sprintf("%s's %s", w.Component, what)
		b := v.breachOf(refused, cause).quoting(words)
		o, known := v.concerns(w)
		age := v.Now.Sub(refused[0].Time)
		keepsTrying := refused.span() >= retriedFor
		over := known && o.Gone || v.actedOnSince(o, w.Time)
		switch {
		case v.refusedByScenario(words):
			f.add(b.unjudged(), "%s for %s is refused by what the scenario has made, or lacks: %s", cause, b.Object, words)
		case over && !keepsTrying:
		case !over && (age < refusedFor || !keepsTrying && age < slowestRetry):
			f.await("%s to try its %s for %s again", w.Component, what, b.Object)
		case !keepsTrying && known && v.overtaken(w, o):
		default:
			f.add(b, "%s for %s stays refused (%s in %s)%s", cause, b.Object, attempts(len(refused)), seconds(age),
				colon(cmp.Or(words, fmt.Sprint(w.Code, " ", w.Reason))))
		}
	}
}

func attempts(n int) string {
	if n == 1 {
		return "1 attempt"
	}
	return fmt.Sprint(n, " attempts")
}

// standingRefusals returns, for each stream of writes, the refusals that nothing accepted has followed.
func (v *view) standingRefusals() (all []stream) {
	writes := since(v.Writes, v.Flipped)
	if !slices.ContainsFunc(writes, v.counts) {
		return nil
	}
	// Two owners' creates stay apart, or the one that works would hide the other.
	part := func(w clusters.Write) string {
		if !creates(w) {
			return w.Subresource + " " + w.Verb
		} else if o, known := v.concerns(w); known {
			return o.String()
		}
		return w.User
	}
	for _, s := range streams(writes, part) {
		var refused stream
		for _, w := range s {
			if w.Code < 300 {
				refused = nil
			} else if v.counts(w) {
				refused = append(refused, w)
			}
		}
		if len(refused) > 0 && v.stillWanted(refused.last()) {
			all = append(all, refused)
		}
	}
	return all
}

// counts reports whether a write was refused for what it asks, not for its timing or the cluster's health.
func (v *view) counts(w clusters.Write) bool {
	switch w.Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return !lostRace.MatchString(w.Message) && !kube.AboutClusterHealth(w.Message)
	}
	return false
}

// stillWanted is false for a create once its owner has got such an object after all. An
// accepted create with a generated name is on record without one, so it is in no owner's stream.
func (v *view) stillWanted(w clusters.Write) bool {
	owner, known := v.concerns(w)
	return !creates(w) || !known || !slices.ContainsFunc(v.Versions, func(o record.Object) bool {
		return o.Ref.Resource.Resource == w.Resource && o.Born.After(w.Time) && slices.Contains(o.Lineage[1:], owner.Lineage[0])
	})
}

// overtaken reports whether what a refused write was about has changed since, so that the write may no longer be wanted.
func (v *view) overtaken(w clusters.Write, o record.Object) bool {
	copies := v.copies[o.Lineage[0]]
	i := slices.IndexFunc(copies, func(c record.Object) bool { return c.Seen.After(w.Time) })
	if i <= 0 {
		return i == 0
	} else if w.Subresource == "status" {
		return !reflect.DeepEqual(copies[i-1].Field("status"), o.Field("status")) || copies[i-1].GetGeneration() != o.GetGeneration()
	}
	return !creates(w) || copies[i-1].GetGeneration() != o.GetGeneration()
}

// answer returns the API server's words. Old releases log none, but a controller repeats them in an Event.
// That may be another owner's, so words that would excuse the refusal count only if all owners have such.
func (v *view) answer(w clusters.Write) (words string) {
	if w.Message != "" || w.Code < 300 || !creates(w) {
		return w.Message
	}
	for _, e := range v.Events {
		if e.Reason == "FailedCreate" && (words == "" || v.refusedByScenario(words) || !v.refusedByScenario(e.Message)) {
			words = e.Message
		}
	}
	return words
}

// actedOnSince reports whether a step has deleted an object or an owner of it, or changed more than its metadata, after a time.
func (v *view) actedOnSince(o record.Object, when time.Time) bool {
	return slices.ContainsFunc(v.Actions, func(a record.Action) bool {
		changed := slices.ContainsFunc(a.Changes, func(d fields.Difference) bool { return d.Path[0].Field != "metadata" })
		return a.Time.After(when) && slices.Contains(o.Lineage, a.UID) && (changed || a.Verb == scenarios.Delete)
	})
}
