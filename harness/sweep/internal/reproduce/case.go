// Package reproduce holds the steps that led to one of a sweep's failures. It makes them
// fewer, and writes them as a scenario, as an upstream issue and as a script for kind.
package reproduce

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Case is what was done to a cluster, up to the phase of a failure.
type Case struct {
	Release, Gate string
	// Dependents go on and off with the gate. The value says whether one is on by default.
	Dependents map[string]bool
	// Settings are what the cluster has besides, and SubjectNeeds those of them that the subject is known to need.
	Settings, SubjectNeeds Settings
	// Lacking lists, by gate, the components that do not have it.
	Lacking map[string][]matrix.Component
	// Objects holds the manifests by the names that the steps use.
	Objects map[string]objects.Manifest
	Phases  []Phase

	// Failure is in the last phase. If it is a check's, the last step is the one that failed.
	Failure report.Result
	// Subject is the Object of the steps that the failure is about. It may be empty.
	Subject string
	// Changes and Log are those of the failure's phase.
	Changes []report.Change
	Log     []report.LogLine
	// Confirmed says that these very steps have shown the failure on a fresh cluster.
	Confirmed bool
}

// Settings stay the same in all phases.
type Settings struct {
	// Gates are turned on. APIs are the keys of --runtime-config.
	Gates, APIs []string
	NodeLabels  map[string]string
}

// Phase is one state of the gate, with the steps that ran in it.
type Phase struct {
	// On lacks the components that keep the gate's default.
	On    map[matrix.Component]bool
	Steps []Step
}

// Step is a step that ran. It has no condition, and does not depend on its phase's number.
type Step struct {
	scenarios.StepSpec
	// Object names what it acts on. It is empty for a step that prepares the namespace.
	Object string
	// During says that it ran in the middle of the flip that led to its phase.
	During bool
	// Command is set for a step that has no plain equivalent in kubectl, such as an expectation.
	Command Command
}

// Command is a step as a person does it.
type Command struct {
	// Does is a sentence in the imperative.
	Does string
	// Line is for bash, and fails unless the step holds. OBJECT stands for kubectl's arguments that name the object.
	Line string
	// Expected is the sentence for what should happen, if this step is the one that fails. Default: that it succeeds.
	Expected string
}

// Companion ends the name of an object that another needs.
const Companion = "-companion"

// Smaller returns cases that may still show the failure. The first is the smallest. Each later one puts back a part that the first leaves out.
func (c Case) Smaller() []Case {
	oneObject := withoutOtherObjects(c)
	smallest := withoutOtherSettings(withoutOtherComponents(withoutOtherPhases(oneObject)))
	if c.Subject == "" { // No object says which phases and settings are needed, so both are put back at once.
		return []Case{smallest, withoutOtherComponents(oneObject), withoutOtherComponents(c), oneObject}
	}
	return []Case{
		smallest,
		withoutOtherComponents(withoutOtherPhases(oneObject)),
		withoutOtherSettings(withoutOtherPhases(oneObject)),
		withoutOtherSettings(withoutOtherComponents(oneObject)),
		withoutOtherComponents(withoutOtherPhases(c)),
		oneObject,
	}
}

func withoutOtherObjects(c Case) Case {
	c.Phases = slices.Clone(c.Phases)
	for i := range c.Phases {
		c.Phases[i].Steps = lo.Filter(c.Phases[i].Steps, func(s Step, _ int) bool {
			return c.Subject != "" && (s.Object == "" || strings.TrimSuffix(s.Object, Companion) == c.Subject)
		})
	}
	return c
}

// withoutOtherPhases keeps the failure's phase, and those in which something was done to an object.
func withoutOtherPhases(c Case) Case {
	var kept []Phase
	var pending []Step
	for i, phase := range c.Phases {
		pending = slices.Concat(pending, phase.Steps)
		if i == len(c.Phases)-1 || slices.ContainsFunc(phase.Steps, func(s Step) bool { return s.Object != "" }) {
			kept, pending = append(kept, Phase{phase.On, pending}), nil
		}
	}
	c.Phases = kept
	return c.joined()
}

// withoutOtherComponents sets the gate only in the API server, and in the components that show the failure.
func withoutOtherComponents(c Case) Case {
	needed := []matrix.Component{matrix.APIServer, matrix.Component(c.Failure.TypedCause.Component)}
	for _, s := range c.steps() {
		needed = append(needed, s.HTTP.Component)
	}
	c.Phases = lo.Map(c.Phases, func(phase Phase, _ int) Phase { return Phase{lo.PickByKeys(phase.On, needed), phase.Steps} })
	return c.joined()
}

func withoutOtherSettings(c Case) Case {
	c.Settings = c.SubjectNeeds
	return c
}

// comparesAcrossFlip lists the invariants that only a flip can break.
var comparesAcrossFlip = []string{
	scenarios.ObjectsStayValid, scenarios.StoredFieldsSurvive, scenarios.WorkloadsUndisturbed, scenarios.WorkloadsRestart, scenarios.SameAsFresh,
}

// WithoutFlip does all steps in the last state, unless the failure cannot happen so.
func (c Case) WithoutFlip() Case {
	steps := c.steps()
	if !slices.Contains(comparesAcrossFlip, c.Failure.Invariant) && !slices.ContainsFunc(steps, func(s Step) bool { return s.During }) {
		c.Phases = []Phase{{c.last().On, steps}}
	}
	return c
}

// joined makes one phase of two that follow each other with the same state.
func (c Case) joined() Case {
	var phases []Phase
	for _, phase := range c.Phases {
		if last := len(phases) - 1; last >= 0 && maps.Equal(phases[last].On, phase.On) {
			phases[last].Steps = slices.Concat(phases[last].Steps, phase.Steps)
		} else {
			phases = append(phases, phase)
		}
	}
	c.Phases = phases
	return c
}

func (c Case) last() Phase { return c.Phases[len(c.Phases)-1] }

func (c Case) steps() []Step {
	return lo.FlatMap(c.Phases, func(phase Phase, _ int) []Step { return phase.Steps })
}

// ConfirmedBy returns the case with what a run of its scenario has seen, if that run had the failure in its last phase.
func (c Case) ConfirmedBy(run report.Case) (Case, bool) {
	if len(run.Phases) != len(c.Phases) {
		return c, false
	}
	last := run.Phases[len(run.Phases)-1]
	c.Failure, c.Confirmed = lo.Find(last.Results, func(r report.Result) bool {
		wanted, got := c.Failure.TypedCause, r.TypedCause
		// The check has another name there, and so have the objects in a step's text.
		wanted.Check, wanted.Step, got.Check, got.Step = "", "", "", ""
		sameStep := c.Failure.FailedStep() == nil || r.FailedStep() != nil && r.FailedStep().Verb == c.Failure.FailedStep().Verb
		return r.Verdict == report.Fail && got == wanted && sameStep
	})
	c.Changes, c.Log = last.Changes, last.Log
	return c, c.Confirmed
}
