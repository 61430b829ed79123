// Package checks writes ordinary scenarios that store and run a survey's witnesses
// while their gates flip: one for a gate alone, or one for a pool of gates.
package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// The API server's sequences, which name the cases.
const (
	// Rollback holds both skewed states with stored objects. It ends with the kubelet's
	// gate off, because whether a pod can start again is tried in a case's last phase.
	Rollback = "rollback"
	Rollout  = "enable"
	// Disable is short, and has the checks that are likely to fail or could overload a cluster. Only a gate with such checks has it.
	Disable = "disable"
	// ReEnable runs Kubernetes' own e2e tests, and nothing else. It is in a scenario of its own.
	ReEnable = "re-enable"
)

// others gives the other components' sequence for each of the API server's:
//
//	             Rollback            Rollout         Disable     ReEnable
//	API server   on   off  off  on   off  on   on    on   off    on   off  on
//	the others   on   on   off  off  off  off  on    off  off    on   off  on
var others = map[string]string{Rollback: "late-rollback", Rollout: "late-enable", Disable: "off", ReEnable: ReEnable}

// Conditions of checks, which tell the cases apart by their first phase.
const (
	inRollback = "first.apiserver && first.kubelet"
	inRollout  = "!first.apiserver"
	inDisable  = "first.apiserver && !first.kubelet"
	inLongCase = "first.apiserver == first.kubelet"
)

// switchByFlag sets a gate in only the components that have it. A scenario's `gate` would go to every axis.
func (p *Gate) switchByFlag(s *scenarios.SettingsSpec, gate string, on bool) {
	const flag = "feature-gates"
	if s.Flags == nil {
		s.Flags = map[matrix.Component]map[string]string{}
	}
	for _, component := range survey.Components {
		if !slices.Contains(p.lacking, component) {
			s.Flags[component] = map[string]string{flag: strings.TrimPrefix(fmt.Sprintf("%s,%s=%t", s.Flags[component][flag], gate, on), ",")}
		}
	}
}

// addSettings makes a scenario flip the gate, with what it needs and what depends on it.
func (p *Gate) addSettings(d *scenarios.Document) {
	switch {
	case p.Name == ControlName: // A flag that repeats the default makes a component restart.
		p.switchByFlag(&d.Cluster.WhileOn, "AllAlpha", false)
	case len(p.lacking) == 0:
		d.Gate = append(d.Gate, p.Name)
	default:
		p.switchByFlag(&d.Cluster.SettingsSpec, p.Name, false)
		p.switchByFlag(&d.Cluster.WhileOn, p.Name, true)
	}
	for _, gate := range p.Enables {
		d.Cluster.Gates[gate] = true
	}
	for _, gate := range p.Dependents {
		d.Cluster.Gates[gate], d.Cluster.WhileOn.Gates[gate] = false, true
	}
}

func hasCheck(d *scenarios.Document, name string) bool {
	return slices.ContainsFunc(d.Checks, func(c scenarios.CheckSpec) bool { return c.Name == name })
}

// FoundEarlier is the reason of a failure that is known from an earlier sweep.
const FoundEarlier = "An earlier sweep found it."

// addKnown adds an entry that matches an earlier failure's cause, and no other. A failure that only
// followed from a known one gets no entry: it has to show again that it follows.
func addKnown(d *scenarios.Document, failure report.Result) {
	c := failure.TypedCause
	entry := scenarios.KnownSpec{
		Check: c.Check, Invariant: c.Invariant, Reason: FoundEarlier, Sometimes: true,
		Cause: scenarios.CauseSpec{Step: c.Step, Kind: c.Kind, Fault: c.Fault, Component: c.Component, Words: c.Words},
	}
	exists := hasCheck(d, c.Check) || slices.ContainsFunc(scenarios.Invariants(), func(other scenarios.Invariant) bool { return other.Name == c.Invariant })
	if exists && c.Fault != "" && failure.Follows == "" && !slices.Contains(d.Known, entry) {
		d.Known = append(d.Known, entry)
	}
}

// Write returns the scenario that flips some gates together. Its known entries are the
// failures of an earlier sweep. None of them has to happen again, so a fixed bug passes.
func Write(name, release string, gates []*Gate, earlier []report.Result) ([]byte, error) {
	d := outline(name, Rollback, Rollout)
	if len(gates) == 1 && gates[0].HasDisable {
		d = outline(name, Rollback, Rollout, Disable)
	}
	d.Comment = fmt.Sprintf("Written by gatematrix from the API of Kubernetes %s. The invariants judge every object below.", release)
	d.Title = fmt.Sprintf("A sweep of %d gates together", len(gates))
	if len(gates) == 1 {
		d.Title = "A sweep of " + gates[0].Name
	}
	for _, p := range gates {
		p.addSettings(d)
		for _, c := range p.checks {
			if !hasCheck(d, c.Name) && (c.If != inDisable || len(gates) == 1) {
				d.Checks = append(d.Checks, c.CheckSpec)
				maps.Copy(d.Objects, c.objects)
			}
		}
	}
	for _, failure := range earlier {
		addKnown(d, failure)
	}
	return d.YAML()
}

// Outline returns a scenario that has a sweep's cases and does nothing.
func Outline(withE2E bool) ([]byte, error) {
	d := outline("sweep", Rollback, Rollout, Disable)
	if withE2E {
		d = outline("sweep", Rollback, Rollout, Disable, ReEnable)
	}
	d.Title, d.Gate, d.Checks = "A sweep", []string{"AnyGate"}, []scenarios.CheckSpec{{Name: "nothing", Each: []step{{Expect: "true"}}}}
	return d.YAML()
}

// outline returns a scenario without checks, whose cases are those of some of the API server's sequences.
func outline(name string, wanted ...string) *scenarios.Document {
	axes := map[string]scenarios.Words{}
	d := &scenarios.Document{
		Name: name, Objects: map[string]objects.Manifest{},
		Exclusive: true, // A witness may be cluster-scoped.
		Sequences: map[string]scenarios.Words{Rollback: {"on", "off", "off", "on"}, "late-rollback": {"on", "on", "off"}, "late-enable": {"off", "off", "on"}},
		Matrix:    scenarios.MatrixSpec{Axes: axes},
		Cluster: scenarios.ClusterSpec{
			SettingsSpec: scenarios.SettingsSpec{Gates: map[string]bool{}, RuntimeConfig: map[string]bool{"api/all": true}},
			WhileOn:      scenarios.SettingsSpec{Gates: map[string]bool{}},
			NodeLabels:   survey.NodeLabels,
		},
	}
	for _, c := range wanted {
		axes[string(matrix.APIServer)] = append(axes[string(matrix.APIServer)], c)
		for _, component := range []matrix.Component{matrix.ControllerManager, matrix.Scheduler, matrix.Kubelet} {
			axes[string(component)] = append(axes[string(component)], others[c])
			for _, other := range wanted {
				if other != c {
					d.Matrix.Exclude = append(d.Matrix.Exclude, scenarios.Exclusion{matrix.APIServer: c, component: others[other]})
				}
			}
		}
	}
	return d
}
