package judge

import (
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/invariants"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/steps"
	"github.com/gatematrix/gatematrix/harness/report"
)

// generalizer turns Kubernetes' words about a record's objects into those of a report.Cause.
type generalizer func(words string) string

func (c *Case) generalizer(p *record.Phase) generalizer {
	return func(words string) string {
		if words == "" {
			return ""
		}
		var names []string
		if p != nil {
			names = append(slices.Clone(p.Nodes), p.Namespace)
			for _, o := range slices.Concat(p.Before(), p.Objects, p.Versions) {
				names = append(names, o.Ref.Name)
			}
		}
		// A secret would no longer be recognised once its digits have been taken out.
		return strings.TrimSpace(report.GeneralWords(c.Secrets.Text(words), names...))
	}
}

func (general generalizer) ofBreach(invariant string, b invariants.Breach) outcome {
	o := outcome{
		Result:  report.Result{Invariant: invariant, Verdict: b.Verdict, Message: b.Message, Object: b.Object, Cause: b.Cause, Component: string(b.Component)},
		lineage: b.Lineage,
	}
	if b.Verdict == report.Fail {
		o.TypedCause = report.Cause{Invariant: invariant, Kind: b.Kind, Fault: b.Cause, Component: o.Component, Words: general(b.Words)}
		o.Facts, o.words = b.Facts, general(b.Words+b.LastWarning)
	}
	return o
}

func (general generalizer) ofSteps(result steps.Result, p *record.Phase) outcome {
	o := outcome{Result: result.Result}
	if result.Verdict != report.Fail {
		return o
	}
	step := result.Steps[len(result.Steps)-1]
	o.TypedCause = report.Cause{Check: o.Check, Step: step.Text, Kind: result.Kind, Fault: o.Cause, Words: general(step.Refusal)}
	if o.words = o.TypedCause.Words; p == nil || result.Self == "" {
		return o
	}
	if self, found := slices.Concat(p.Objects, p.Before(), p.Versions).Find(result.Self); found {
		o.lineage = self.Lineage
	}
	return o
}

// minEvidence is the least length of Kubernetes' words that tells one fault from another.
const minEvidence = 20

// follows reports whether a failure of an invariant is a consequence of a known failure. The evidence
// is that Kubernetes gave the same reason for both: in the very same words or, for the same object or
// component, an owner or a dependent, with one's words quoted in the other's.
func (o outcome) follows(known outcome) bool {
	if o.Verdict != report.Fail || o.Invariant == "" || o.Invariant == known.Invariant || min(len(o.words), len(known.words)) < minEvidence {
		return false
	}
	related := len(o.lineage) > 0 && len(known.lineage) > 0 && (slices.Contains(o.lineage, known.lineage[0]) || slices.Contains(known.lineage, o.lineage[0]))
	sameComponent := len(o.lineage)+len(known.lineage) == 0 && o.Component != "" && o.Component == known.Component
	return o.words == known.words || (related || sameComponent) && (strings.Contains(o.words, known.words) || strings.Contains(known.words, o.words))
}
