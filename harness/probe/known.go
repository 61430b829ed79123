package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// pinFailures writes a known entry for each way in which an invariant broke.
func (r *Recorder) pinFailures(ran report.Scenario, planned []matrix.Case) []known {
	type visit struct {
		history history
		broken  []known
	}
	var visits []visit
	var entries []known
	for _, c := range ran.Cases {
		at := slices.IndexFunc(planned, func(p matrix.Case) bool { return p.ID == c.ID })
		for i, phase := range c.Phases {
			h := history(planned[at].Phases[:i+1])
			v := visit{history: h}
			for _, result := range phase.Results {
				if result.Verdict != report.Fail || result.Invariant == "" {
					continue
				}
				entry := knownEntry(result)
				if v.broken = append(v.broken, entry); !slices.Contains(entries, entry) {
					entries = append(entries, entry)
				}
			}
			visits = append(visits, v)
			if slices.ContainsFunc(v.broken, func(k known) bool { return k.Invariant == scenarios.ComponentsStart }) {
				break
			}
		}
	}
	where := "on Kubernetes " + ran.Kubernetes
	if r.question.upgrades() {
		where = "in " + r.question.subject()
	}
	for i, entry := range entries {
		var yes, no []history
		failing := map[string]bool{}
		for _, v := range visits {
			if slices.Contains(v.broken, entry) {
				yes, failing[v.history.key()] = append(yes, v.history), true
			}
		}
		for _, v := range visits {
			if !failing[v.history.key()] {
				no = append(no, v.history)
			} else if !slices.Contains(v.broken, entry) {
				entries[i].Sometimes = true
			}
		}
		entries[i].If = separate(r.question.terms(false), yes, no).cel()
		entries[i].Reason = fmt.Sprintf("The probe saw this %s. Say why it happens, and link the bug.", where)
	}
	return entries
}

// knownEntry matches the failures with the same cause, and no others.
func knownEntry(result report.Result) known {
	c := result.TypedCause
	if strings.Contains(c.Fault, redact.Mask) { // entries are matched before the fault is redacted, so no cause would equal this one
		return known{Invariant: result.Invariant, Message: pattern(c.Fault)}
	}
	return known{Invariant: result.Invariant, Cause: cause{Kind: c.Kind, Fault: c.Fault, Component: c.Component, Words: c.Words}}
}
