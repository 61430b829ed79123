package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// fault says what is wrong, as the start of an upstream issue's title: "Ingress refuses every update".
func fault(result report.Result, p *checks.Gate) string {
	c, facts := result.TypedCause, result.Facts
	program := cmp.Or(matrix.Component(c.Component).Info().Program, "A component")
	// Many a fault starts with its component, by the name of its axis.
	action, byComponent := strings.CutPrefix(c.Fault, c.Component+" ")
	switch {
	case c.Fault == failsAgain:
		return fmt.Sprintf("The e2e test %q fails", c.Check)
	case c.Invariant == "":
		return p.Fault(result)
	case byComponent:
		return program + " " + action
	case facts.Function != "":
		return program + " panics in " + path.Base(facts.Function)
	case c.Invariant == scenarios.NoPanics:
		return program + " " + c.Fault
	case c.Invariant == scenarios.WritesAccepted || c.Invariant == scenarios.ReadsAnswered:
		request := program + strings.TrimPrefix(c.Fault, c.Component)
		return request + lo.Ternary(c.Kind == "", "", " for a "+c.Kind) + " stays refused"
	case c.Invariant == scenarios.ClusterWorks:
		return "A plain new Deployment " + c.Fault
	case facts.Container != "":
		return "A running container is " + facts.Container
	case c.Invariant == scenarios.ObjectsStayValid && facts.Verb == "patch" && facts.Subresource == "":
		return c.Kind + " refuses every update"
	case c.Invariant == scenarios.WritesSettle && c.Kind == "":
		return "Controllers make objects without end"
	}
	return cmp.Or(c.Kind, "An object") + " " + c.Fault
}

// change reads "off in kube-apiserver". It is the latest flip of the failure's component or, if that has not flipped, of any.
func (f failure) change() string {
	if isE2E(f.in.Sequences) && f.phase == len(f.in.Phases)-1 {
		return "off and on again"
	}
	describe := func(phase int, components ...string) string {
		programs := lo.Map(components, func(c string, _ int) string { return matrix.Component(c).Info().Program })
		return textutil.OnOff(f.in.Phases[phase].Gates[components[0]]) + " in " + textutil.JoinAnd(programs)
	}
	flipped := func(phase int) []string {
		return lo.Filter(slices.Sorted(maps.Keys(f.in.Phases[phase].Gates)), func(c string, _ int) bool {
			return f.in.Phases[phase].Gates[c] != f.in.Phases[phase-1].Gates[c]
		})
	}
	for phase := f.phase; phase > 0; phase-- {
		if own := f.result.TypedCause.Component; slices.Contains(flipped(phase), own) {
			return describe(phase, own)
		}
	}
	if f.phase > 0 && len(flipped(f.phase)) > 0 {
		return describe(f.phase, flipped(f.phase)...)
	}
	return describe(f.phase, string(matrix.APIServer))
}
