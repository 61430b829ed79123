package sweep

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/schema"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
)

// witnessed returns a part that stores one ConfigMap, in the check that storing names.
func witnessed(gate string, with ...string) *script.Part {
	accepted := objects.Answer{Code: 201}
	c := &objects.Candidate{Kind: &schema.Kind{}, Object: objects.Manifest{"apiVersion": "v1", "kind": "ConfigMap"}, Answer: accepted}
	return script.NewPart(&survey.Release{}, &survey.Gate{Name: gate, Witnesses: []survey.Witness{{Candidate: c, Off: accepted, Innermost: true, With: with}}})
}

func storing(gate string) string { return gate + ": stored objects outlive the flips" }

func names(parts []*script.Part) (gates []string) {
	for _, p := range parts {
		gates = append(gates, p.Gate)
	}
	return gates
}

func TestGatesThatNeedEachOtherShareNoPool(t *testing.T) {
	parts := []*script.Part{witnessed("A"), witnessed("B", "A"), witnessed("C"), witnessed("D"), script.NewPart(&survey.Release{}, &survey.Gate{Name: "E"})}
	var pools [][]string
	for _, pool := range divide(parts, func(p *script.Part) bool { return p.Gate == "D" }) {
		pools = append(pools, names(pool))
	}
	assert.Equal(t, [][]string{{"A", "C"}, {"B"}, {"E"}, {"D"}}, pools)
}

// flipEight resolves a pool of the gates G0 to G7, in which a trial has the results that trouble gives it.
func flipEight(t *testing.T, trouble func(gates []string) (results []report.Result, cutShort bool)) (failed []string, notes, trials int) {
	t.Helper()
	var mu sync.Mutex
	var parts []*script.Part
	for i := range 8 {
		parts = append(parts, witnessed(fmt.Sprint("G", i)))
	}
	var settled []string
	flipper{
		places: make(chan struct{}, 2),
		try: func(_ context.Context, tr trial) report.Case {
			mu.Lock()
			defer mu.Unlock()
			trials++
			results, cutShort := trouble(names(tr.parts))
			c := report.Case{Verdict: report.Pass}
			for _, result := range results {
				c.Verdict = report.Worst(c.Verdict, result.Verdict)
			}
			if !cutShort {
				results = append(results, report.Result{Invariant: "components-start", Verdict: report.Pass})
			}
			for _, p := range tr.parts {
				results = append(results, report.Result{Check: storing(p.Gate), Verdict: report.Pass, Steps: []report.Step{{}}})
			}
			c.Phases = []report.Phase{{Results: results}}
			return c
		},
		settle: func(p *script.Part, c report.Case) {
			mu.Lock()
			defer mu.Unlock()
			if settled = append(settled, p.Gate); c.Verdict != report.Pass {
				assert.False(t, c.Shared, "a failure counts only when its gate was alone")
				failed = append(failed, p.Gate)
			} else {
				assert.Empty(t, troubles(c))
			}
		},
		note: func(*script.Part, string) {
			mu.Lock()
			defer mu.Unlock()
			notes++
		},
	}.run(t.Context(), []trial{{parts, "case"}})
	assert.ElementsMatch(t, names(parts), settled, "each gate is settled once")
	return failed, notes, trials
}

func TestEveryFailureIsConfirmedAlone(t *testing.T) {
	own := []report.Result{{Check: storing("G3"), Verdict: report.Fail}}
	for name, c := range map[string]struct {
		needs         []string
		results       []report.Result
		cutShort      bool
		failed        []string
		notes, trials int
	}{
		"in a gate's own check":         {[]string{"G3"}, own, false, []string{"G3"}, 0, 2},
		"caused by a neighbour":         {[]string{"G3", "G4"}, own, false, nil, 0, 2},
		"that ends the case for all":    {[]string{"G3"}, own, true, []string{"G3"}, 0, 3},
		"of the whole cluster":          {[]string{"G5"}, []report.Result{{Verdict: report.Fail}}, false, []string{"G5"}, 0, 7},
		"that names its gate":           {[]string{"G5"}, []report.Result{{Verdict: report.Fail, Message: "G5 is off"}}, true, []string{"G5"}, 0, 3},
		"that takes two gates together": {[]string{"G0", "G7"}, []report.Result{{Verdict: report.Fail}}, false, nil, 8, 3},
	} {
		failed, notes, trials := flipEight(t, func(gates []string) ([]report.Result, bool) {
			if slices.ContainsFunc(c.needs, func(gate string) bool { return !slices.Contains(gates, gate) }) {
				return nil, false
			}
			return c.results, c.cutShort
		})
		assert.Equal(t, []any{c.failed, c.notes, c.trials}, []any{failed, notes, trials}, name)
	}
}
