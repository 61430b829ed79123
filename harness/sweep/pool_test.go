package sweep

import (
	"fmt"
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/internal/openapi"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
)

// witnessed returns a gate that stores one ConfigMap, in the check that storing names.
func witnessed(gate string, with ...string) *checks.Gate {
	accepted := objects.Answer{Code: 201}
	c := &objects.Candidate{Kind: &openapi.Kind{}, Object: objects.Manifest{"apiVersion": "v1", "kind": "ConfigMap"}, Answer: accepted}
	return checks.NewGate(&survey.Release{}, &survey.Gate{Name: gate, Witnesses: []survey.Witness{{Candidate: c, Off: accepted, Innermost: true, With: with}}})
}

func storing(gate string) string { return gate + ": stored objects outlive the flips" }

func names(pool []*checks.Gate) (gates []string) {
	for _, p := range pool {
		gates = append(gates, p.Name)
	}
	return gates
}

func TestGatesThatNeedEachOtherShareNoPool(t *testing.T) {
	pool := []*checks.Gate{witnessed("A"), witnessed("B", "A"), witnessed("C"), witnessed("D"), checks.NewGate(&survey.Release{}, &survey.Gate{Name: "E"})}
	var pools [][]string
	for _, pool := range makePools(pool, func(p *checks.Gate) bool { return p.Name == "D" }) {
		pools = append(pools, names(pool))
	}
	assert.Equal(t, [][]string{{"A", "C"}, {"B"}, {"E"}, {"D"}}, pools)
}

// trouble is what a flip has if all the gates that it needs are in it.
type trouble struct {
	needs []string
	report.Result
	cutShort, crowded bool
}

// flipEight resolves a pool of the gates G0 to G7, and returns the verdicts that are no pass.
func flipEight(t *testing.T, all []trouble) (verdicts map[string]report.Verdict, flips int) {
	t.Helper()
	var pool []*checks.Gate
	for i := range 8 {
		pool = append(pool, witnessed(fmt.Sprint("G", i)))
		pool[i].Serves = []string{fmt.Sprint("beds", i)}
	}
	var settled []string
	verdicts = map[string]report.Verdict{}
	settle := func(p *checks.Gate, c report.Case) {
		if settled = append(settled, p.Name); c.Verdict != report.Pass {
			verdicts[p.Name] = c.Verdict
		}
		worst := report.Pass
		for _, result := range troubles(c) {
			worst = report.Worst(worst, result.Verdict)
		}
		assert.Equal(t, c.Verdict, worst, "the results agree with the verdict")
		assert.Empty(t, lo.FindDuplicatesBy(troubles(c), func(r report.Result) string { return r.Message }), "each trouble is told once")
		assert.False(t, c.Shared && len(failures(c)) > 0, "a failure counts only when its gate was alone")
		faulty := slices.ContainsFunc(all, func(one trouble) bool { return slices.Equal(one.needs, []string{p.Name}) })
		assert.Equal(t, faulty, len(failures(c)) > 0, "%s has a failure only if it is the cause", p.Name)
	}
	// A trouble that needs no gate is in the control too.
	control := report.Case{Phases: []report.Phase{{}}}
	for _, one := range all {
		if len(one.needs) == 0 {
			control.Phases[0].Results = append(control.Phases[0].Results, one.Result)
		}
	}
	for queue := []flip{{gates: pool, settle: settle}}; len(queue) > 0; flips++ {
		f, c, cutShort, crowded := queue[0], report.Case{Verdict: report.Pass}, false, false
		var results []report.Result
		for _, one := range all {
			if !slices.ContainsFunc(one.needs, func(gate string) bool { return !slices.Contains(names(f.gates), gate) }) {
				results, c.Verdict = append(results, one.Result), report.Worst(c.Verdict, one.Verdict)
				cutShort, crowded = cutShort || one.cutShort, crowded || one.crowded
			}
		}
		if !cutShort {
			results = append(results, report.Result{Invariant: "components-start", Verdict: report.Pass})
		}
		for _, p := range f.gates {
			results = append(results, report.Result{Check: storing(p.Name), Verdict: report.Pass, Steps: []report.Step{{}}})
		}
		c.Phases = []report.Phase{{Results: results}}
		queue = append(queue[1:], f.finishBeside(control, c, crowded)...)
	}
	assert.ElementsMatch(t, names(pool), settled, "each gate is settled once")
	return verdicts, flips
}

func TestAPoolsTroubleIsConfirmedAloneOrIsAnError(t *testing.T) {
	type verdicts = map[string]report.Verdict
	failure := func(check, fault string) report.Result {
		return report.Result{Check: check, Verdict: report.Fail, Message: fault, TypedCause: report.Cause{Words: fault}}
	}
	errs := func(gates ...int) verdicts {
		all := verdicts{}
		for _, i := range gates {
			all[fmt.Sprint("G", i)] = report.Error
		}
		return all
	}
	own, ofCluster, erred := failure(storing("G3"), "loops"), failure("", "panics"), report.Result{Verdict: report.Error}
	unlisted := report.Result{Verdict: report.Fail, TypedCause: report.Cause{Fault: "scheduler's list of beds5.example.test"}, Facts: report.Facts{Resource: "beds5"}}
	g3, g4, g5, both := []string{"G3"}, []string{"G4"}, []string{"G5"}, []string{"G3", "G4"}
	for name, c := range map[string]struct {
		troubles []trouble
		want     verdicts
		flips    int
	}{
		"in a gate's own check":            {[]trouble{{needs: g3, Result: own}}, verdicts{"G3": report.Fail}, 2},
		"that ends the case for all":       {[]trouble{{needs: g3, Result: own, cutShort: true}}, verdicts{"G3": report.Fail}, 3},
		"of the whole cluster":             {[]trouble{{needs: g5, Result: ofCluster}}, verdicts{"G5": report.Fail}, 7},
		"that names its gate":              {[]trouble{{needs: g5, Result: failure("", "G5 is off"), cutShort: true}}, verdicts{"G5": report.Fail}, 3},
		"that names its gate's API":        {[]trouble{{needs: g5, Result: unlisted}}, verdicts{"G5": report.Fail}, 3},
		"that names one, beside another's": {[]trouble{{needs: g5, Result: unlisted}, {needs: g3, Result: own}}, verdicts{"G3": report.Fail, "G5": report.Fail}, 4},
		"that names two gates":             {[]trouble{{needs: g5, Result: unlisted}, {needs: g4, Result: failure("", "G4 is off")}}, verdicts{"G4": report.Fail, "G5": report.Fail}, 4},
		"that does not come alone":         {[]trouble{{needs: both, Result: own}}, errs(3), 2},
		"that no quarter has":              {[]trouble{{needs: both, Result: ofCluster}}, errs(0, 1, 2, 3, 4, 5, 6, 7), 5},
		"that only one quarter has":        {[]trouble{{needs: []string{"G2", "G3"}, Result: ofCluster}}, errs(2, 3), 7},
		"an error that none has":           {[]trouble{{needs: both, Result: erred, cutShort: true}}, errs(0, 1, 2, 3, 4, 5, 6, 7), 5},
		"for lack of room":                 {[]trouble{{needs: both, Result: own, crowded: true}}, verdicts{}, 2},
		"that a neighbour has alone":       {[]trouble{{needs: both, Result: own}, {needs: g4, Result: failure(storing("G4"), "loops")}}, verdicts{"G4": report.Fail}, 3},
		"beside a neighbour's other":       {[]trouble{{needs: both, Result: own}, {needs: g4, Result: failure(storing("G4"), "leaks")}}, verdicts{"G3": report.Error, "G4": report.Fail}, 3},
		"that needs no gate":               {[]trouble{{Result: ofCluster, cutShort: true}}, errs(0, 1, 2, 3, 4, 5, 6, 7), 1},
		"beside one that needs none":       {[]trouble{{Result: ofCluster}, {needs: g3, Result: own}}, errs(0, 1, 2, 3, 4, 5, 6, 7), 2},
		"an error of a gate's failure":     {[]trouble{{needs: both, Result: erred}, {needs: g3, Result: own}}, verdicts{"G3": report.Fail}, 3},
	} {
		got, flips := flipEight(t, c.troubles)
		assert.Equal(t, c.want, got, name)
		assert.Equal(t, c.flips, flips, name)
	}
}
