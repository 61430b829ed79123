package probe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// gist matches the part of an invariant's message that is the same in every run.
var gist = regexp.MustCompile(`keeps (writing|creating) [^\s:]+|refuses an update|(loses|changes) [\w.]+|though no step touched it|^\w+ exits|over the limit`)

// pinFailures writes a known entry for each way in which an invariant broke.
func (r *Recorder) pinFailures(ran report.Scenario) []known {
	type visit struct {
		history history
		broken  []known
	}
	var visits []visit
	var entries []known
	for _, c := range ran.Cases {
		var h history
		for _, phase := range c.Phases {
			state := matrix.Phase{}
			for axis, on := range phase.Gates {
				state[matrix.Component(axis)] = matrix.State{On: on}
			}
			h = append(slices.Clip(h), state)
			v := visit{history: h}
			for _, result := range phase.Results {
				if result.Verdict != report.Fail || result.Invariant == "" {
					continue
				}
				entry := known{Invariant: result.Invariant, Message: cmp.Or(regexp.QuoteMeta(gist.FindString(result.Message)), ".")}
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
		entries[i].If = separate(terms(r.options.axes(), false), yes, no).cel()
		entries[i].Reason = fmt.Sprintf("The probe saw this on Kubernetes %s. Say why it happens, and link the bug.", ran.Kubernetes)
	}
	return entries
}
