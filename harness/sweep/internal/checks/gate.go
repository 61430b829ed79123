package checks

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/reproduce"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Gate holds one gate's checks, and what a scenario has to set for them.
type Gate struct {
	Name string
	// Needs are all the other gates that must stay on, and Enables those of them that are off by default.
	Needs, Enables []string
	// Dependents are on by default and depend on the gate, so they go off with it.
	Dependents []string
	// Witnessed says that it has checks of its own.
	Witnessed bool
	// Stores says that they store objects. Otherwise it also has the check of ordinary workloads, which all such gates share.
	Stores bool
	// AffectsOrdinary says that the gate acts on ordinary objects, and so on other gates' witnesses too.
	AffectsOrdinary bool
	// HasDisable says that it has the case Disable, which never runs in a pool.
	HasDisable bool
	// Serves are the resources that exist in only one of its states.
	Serves []string
	// FieldsNotRun are its fields of a pod with which no pod was found that is safe to run and becomes Ready.
	FieldsNotRun []string

	// commands holds, by its expression, each expectation that is about one of the gate's fields.
	commands map[string]func(apiServerOn bool) reproduce.Command

	release *survey.Release
	lacking []matrix.Component
	checks  []*check
}

type step = scenarios.StepSpec

type check struct {
	scenarios.CheckSpec
	// fault is what the check shows when one of its expectations fails.
	fault string
	// shared says that other gates have the same check, so that a pool has it once.
	shared bool
	// objects holds the manifests that it creates, by key.
	objects map[string]objects.Manifest
	// tried holds, by the same keys, the witnesses from which they were made.
	tried map[string]survey.Witness
}

func newCheck(name, when string) *check {
	return &check{CheckSpec: scenarios.CheckSpec{Name: name, If: when}, objects: map[string]objects.Manifest{}, tried: map[string]survey.Witness{}}
}

// NewGate writes the checks for a gate that a survey has seen.
func NewGate(release *survey.Release, g *survey.Gate) *Gate {
	p := &Gate{Name: g.Name, Serves: g.Resources, release: release, lacking: g.Lacking, commands: map[string]func(bool) reproduce.Command{}}
	witnesses := slices.DeleteFunc(slices.Clone(g.Witnesses), func(w survey.Witness) bool {
		// What lies within another gate's field is left to that gate, unless it is on anyway.
		foreign := !w.Innermost && slices.ContainsFunc(w.With, func(other string) bool { return !release.Defaults[other] })
		safe := objects.Storable(w.Object) || w.InStatus() && objects.Runs(w.Object)
		return foreign || !safe
	})
	for _, add := range []func([]survey.Witness){p.store, p.storeStatuses, p.runPods, p.repeatAnswers, p.repeatUpdates, p.compareKinds, p.expectDropping, p.triggerControllers, p.resendServerErrors} {
		add(witnesses)
	}
	p.noteFieldsNotRun(g.Witnesses)
	p.Stores = len(p.checks) > 0
	p.repeatPages(g.Pages)
	if p.Witnessed = len(p.checks) > 0; !p.Stores {
		p.runOrdinary()
	}
	if len(release.Ordinary) > 0 { // Otherwise the release took no workload at all.
		p.checks = append(p.checks, inFlight().checks...)
	}
	p.completeNeeds()
	return p
}

// ControlName is the name of what Control returns.
const ControlName = "no-gate"

// Control returns a stand-in for a gate, with the checks that gates share. Its flips restart the components, and change nothing.
func Control(release *survey.Release) *Gate {
	control := &Gate{Name: ControlName, release: release}
	if len(release.Ordinary) > 0 {
		control = NewGate(release, &survey.Gate{Name: ControlName})
	}
	control.HasDisable = true // A failure in any case is compared with it.
	return control
}

// completeNeeds sorts the gates in Needs, and those that they need, into those that stay on and those that go off with the gate.
func (p *Gate) completeNeeds() {
	release := p.release
	needed, dependents := release.Needs.Required(append(p.Needs, p.Name)...), release.Needs.Dependents(p.Name)
	p.Needs = slices.DeleteFunc(needed.Sorted(), func(gate string) bool { return dependents[gate] })
	p.Enables = slices.DeleteFunc(slices.Clone(p.Needs), func(gate string) bool { return release.Defaults[gate] || release.Gate(gate) == nil })
	p.Dependents = slices.DeleteFunc(dependents.Sorted(), func(gate string) bool { return gate == p.Name || !release.Defaults[gate] && !needed[gate] })
}

// Owns reports whether a check is this gate's alone.
func (p *Gate) Owns(name string) bool { return p.check(name) != nil && !p.check(name).shared }

func (p *Gate) check(name string) *check {
	if i := slices.IndexFunc(p.checks, func(c *check) bool { return c.Name == name }); i >= 0 {
		return p.checks[i]
	}
	return nil
}

// checkFor returns the check that says something of the gate, and makes it if need be.
func (p *Gate) checkFor(says, when string) *check {
	name := p.Name + ": " + says
	if p.check(name) == nil {
		p.HasDisable = p.HasDisable || when == inDisable
		p.checks = append(p.checks, newCheck(name, when))
	}
	return p.check(name)
}

// everyPhase is the end of the name of an object that a check creates more than once.
const everyPhase = "-${phase}"

// add gives a check an object for a witness, and returns its key. The key starts the object's name too.
func (p *Gate) add(c *check, w survey.Witness, object objects.Manifest, suffix string) string {
	digest := sha256.Sum256([]byte(c.Name + fields.JSON(w.Object)))
	key := fmt.Sprintf("%.24s-%x", strings.ToLower(w.Kind.Kind), digest[:3])
	c.objects[key], c.tried[key] = objects.Named(object, key+suffix), w
	p.Needs = append(p.Needs, w.With...)
	if labels := p.release.NamespaceLabels[w.Kind.Group]; labels != nil && w.Kind.Namespaced && (len(c.Setup) == 0 || c.Setup[0].Get.Kind == "") {
		c.Setup = slices.Insert(c.Setup, 0,
			step{Get: scenarios.GetSpec{APIVersion: "v1", Kind: "Namespace", Name: "${ns}"}},
			step{Patch: objects.Manifest{"metadata": objects.Manifest{"labels": labels}}})
	}
	return key
}
