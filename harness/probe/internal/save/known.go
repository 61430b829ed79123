package save

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/probe/internal/change"
	"github.com/gatematrix/gatematrix/harness/probe/internal/compare"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// knownEntries writes a known entry for each way in which an invariant broke.
func knownEntries(r *compare.Recorder, ran report.Scenario) []scenarios.KnownSpec {
	type phaseResult struct {
		history change.History
		broken  []scenarios.KnownSpec
	}
	var phases []phaseResult
	var entries []scenarios.KnownSpec
	for _, c := range ran.Cases {
		for i, phase := range c.Phases {
			h := change.History(r.Planned(c.ID).Phases[:i+1])
			v := phaseResult{history: h}
			for _, result := range phase.Results {
				if result.Verdict != report.Fail || result.Invariant == "" {
					continue
				}
				entry := knownEntry(result)
				if v.broken = append(v.broken, entry); !slices.Contains(entries, entry) {
					entries = append(entries, entry)
				}
			}
			phases = append(phases, v)
			if slices.ContainsFunc(v.broken, func(k scenarios.KnownSpec) bool { return k.Invariant == scenarios.ComponentsStart }) {
				break
			}
		}
	}
	where := "on Kubernetes " + ran.Kubernetes
	if r.Change.IsUpgrade() {
		where = "in " + r.Change.Subject()
	}
	for i, entry := range entries {
		var yes, no []change.History
		failing := map[string]bool{}
		for _, v := range phases {
			if slices.Contains(v.broken, entry) {
				yes, failing[v.history.Key()] = append(yes, v.history), true
			}
		}
		for _, v := range phases {
			if !failing[v.history.Key()] {
				no = append(no, v.history)
			} else if !slices.Contains(v.broken, entry) {
				entries[i].Sometimes = true
			}
		}
		entries[i].If = change.FindCondition(r.Change.Terms(false), yes, no).CEL()
		entries[i].Reason = fmt.Sprintf("The probe saw this %s. Say why it happens, and link the bug.", where)
	}
	return entries
}

// knownEntry matches the failures with the same cause, and no others.
func knownEntry(result report.Result) scenarios.KnownSpec {
	c := result.TypedCause
	if strings.Contains(c.Fault, redact.Mask) { // entries are matched before the fault is redacted, so no cause would equal this one
		return scenarios.KnownSpec{Invariant: result.Invariant, Message: messagePattern(c.Fault)}
	}
	return scenarios.KnownSpec{Invariant: result.Invariant, Cause: scenarios.CauseSpec{Kind: c.Kind, Fault: c.Fault, Component: c.Component, Words: c.Words}}
}
