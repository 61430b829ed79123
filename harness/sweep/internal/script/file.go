// Package script writes ordinary scenarios that store and run a survey's witnesses
// while their gates flip: one for a gate alone, or one for a pool of gates.
package script

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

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
	// Disable is short, and has the checks that are likely to fail or could swamp a cluster. Only a gate with such checks has it.
	Disable = "disable"
)

// cases gives the other components' sequence for each of the API server's:
//
//	             Rollback            Rollout         Disable
//	API server   on   off  off  on   off  on   on    on   off
//	the others   on   on   off  off  off  off  on    off  off
var cases = []struct{ apiserver, others string }{{Rollback, "late-rollback"}, {Rollout, "late-enable"}, {Disable, "off"}}

// Conditions of checks, which tell the cases apart by their first phase.
const (
	inRollback = "first.apiserver && first.kubelet"
	inRollout  = "!first.apiserver"
	inDisable  = "first.apiserver && !first.kubelet"
	inLongCase = "first.apiserver == first.kubelet"
)

// file is a scenario, with its keys in the order in which people write them.
type file struct {
	APIVersion string   `yaml:"apiVersion"`
	Kind       string   `yaml:"kind"`
	Name       string   `yaml:"name"`
	Title      string   `yaml:"title"`
	Gate       []string `yaml:"gate,flow,omitempty"`
	// Exclusive lets a witness be cluster-scoped.
	Exclusive bool                        `yaml:"exclusive"`
	Sequences map[string]words            `yaml:"sequences"`
	Matrix    axes                        `yaml:"matrix"`
	Cluster   settings                    `yaml:"cluster"`
	Objects   map[string]objects.Manifest `yaml:"objects"`
	Checks    []*check                    `yaml:"checks"`
	Known     []known                     `yaml:"known,omitempty"`
}

type axes struct {
	Sequences map[string]words `yaml:",inline"`
	Exclude   []exclusion      `yaml:"exclude"`
}

func (a axes) add(component matrix.Component, sequence string) {
	a.Sequences[string(component)] = append(a.Sequences[string(component)], sequence)
}

type exclusion map[string]string

// MarshalYAML writes it on one line.
func (e exclusion) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode(map[string]string(e))
	node.Style = yaml.FlowStyle
	return &node, err
}

// words is a list that is written on one line.
type words []string

// MarshalYAML implements yaml.Marshaler.
func (w words) MarshalYAML() (any, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, word := range w {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: word})
	}
	return list, nil
}

type settings struct {
	Gates         map[string]bool                        `yaml:"gates,omitempty"`
	RuntimeConfig map[string]bool                        `yaml:"runtimeConfig,omitempty"`
	NodeLabels    map[string]string                      `yaml:"nodeLabels,omitempty"`
	Flags         map[matrix.Component]map[string]string `yaml:"flags,omitempty"`
	WhileOn       *settings                              `yaml:"whileOn,omitempty"`
}

// switchByFlag sets a gate in only the components that have it. A scenario's `gate` would go to every axis.
func (s *settings) switchByFlag(p *Part, on bool) {
	const flag = "feature-gates"
	if s.Flags == nil {
		s.Flags = map[matrix.Component]map[string]string{}
	}
	for _, component := range survey.Components {
		if !slices.Contains(p.lacking, component) {
			s.Flags[component] = map[string]string{flag: strings.TrimPrefix(fmt.Sprintf("%s,%s=%t", s.Flags[component][flag], p.Gate, on), ",")}
		}
	}
}

type check struct {
	Name    string `yaml:"name"`
	If      string `yaml:"if,omitempty"`
	Setup   []step `yaml:"setup,omitempty"`
	Each    []step `yaml:"each,omitempty"`
	Finally []step `yaml:"finally,omitempty"`
	// objects holds the manifests that it creates, by key.
	objects map[string]objects.Manifest
}

type step struct {
	Create      string           `yaml:"create,omitempty"`
	Use         string           `yaml:"use,omitempty"`
	Get         objects.Manifest `yaml:"get,omitempty,flow"`
	Patch       objects.Manifest `yaml:"patch,omitempty,flow"`
	Delete      string           `yaml:"delete,omitempty"`
	Expect      string           `yaml:"expect,omitempty"`
	Hold        string           `yaml:"hold,omitempty"`
	If          string           `yaml:"if,omitempty"`
	Optional    bool             `yaml:"optional,omitempty"`
	Rejected    string           `yaml:"rejected,omitempty"`
	Message     string           `yaml:"message,omitempty"`
	Type        string           `yaml:"type,omitempty"`
	Subresource string           `yaml:"subresource,omitempty"`
	Save        string           `yaml:"save,omitempty"`
	For         string           `yaml:"for,omitempty"`
	Within      string           `yaml:"within,omitempty"`
	Once        bool             `yaml:"once,omitempty"`
	Says        string           `yaml:"says,omitempty"`
}

// plain returns what describes an object as text for a sentence, in which ${ would start an expression.
func plain(subject fmt.Stringer) string { return strings.ReplaceAll(subject.String(), "${", "$${") }

type known struct {
	Check     string `yaml:"check,omitempty"`
	Invariant string `yaml:"invariant,omitempty"`
	Cause     cause  `yaml:"cause"`
	Reason    string `yaml:"reason"`
	Sometimes bool   `yaml:"sometimes"`
}

type cause struct {
	Step      string `yaml:"step,omitempty"`
	Kind      string `yaml:"kind,omitempty"`
	Fault     string `yaml:"fault"`
	Component string `yaml:"component,omitempty"`
	Words     string `yaml:"words,omitempty"`
}

// addKnown adds an entry that matches an earlier failure's cause, and no other. One that only
// followed from a known failure gets none: it has to show again that it does.
func (f *file) addKnown(failure report.Result) {
	c := failure.TypedCause
	entry := known{c.Check, c.Invariant, cause{c.Step, c.Kind, c.Fault, c.Component, c.Words}, "An earlier sweep found it.", true}
	exists := slices.ContainsFunc(f.Checks, func(other *check) bool { return other.Name == c.Check }) ||
		slices.ContainsFunc(scenarios.Invariants(), func(other scenarios.Invariant) bool { return other.Name == c.Invariant })
	if exists && c.Fault != "" && failure.Follows == "" && !slices.Contains(f.Known, entry) {
		f.Known = append(f.Known, entry)
	}
}

// Write returns the scenario that flips the parts' gates together. Its known entries are
// the failures of an earlier sweep. None of them has to recur, so a mended fault passes.
func Write(name, release string, parts []*Part, earlier []report.Result) ([]byte, error) {
	f := outline(name, len(parts) == 1 && parts[0].Disruptive)
	f.Title = fmt.Sprintf("A sweep of %d gates together", len(parts))
	if len(parts) == 1 {
		f.Title = "A sweep of " + parts[0].Gate
	}
	whileOn := &settings{Gates: map[string]bool{}}
	for _, p := range parts {
		if len(p.lacking) == 0 {
			f.Gate = append(f.Gate, p.Gate)
		} else {
			f.Cluster.switchByFlag(p, false)
			whileOn.switchByFlag(p, true)
		}
		for _, gate := range p.Enables {
			f.Cluster.Gates[gate] = true
		}
		for _, gate := range p.Followers {
			f.Cluster.Gates[gate], whileOn.Gates[gate] = false, true
		}
		for _, c := range p.checks {
			shared := slices.ContainsFunc(f.Checks, func(other *check) bool { return other.Name == c.Name })
			if !shared && (c.If != inDisable || len(parts) == 1) {
				f.Checks = append(f.Checks, c)
				maps.Copy(f.Objects, c.objects)
			}
		}
	}
	if len(whileOn.Gates)+len(whileOn.Flags) > 0 {
		f.Cluster.WhileOn = whileOn
	}
	for _, failure := range earlier {
		f.addKnown(failure)
	}
	text, err := YAML(f)
	header := fmt.Sprintf("# Written by gatematrix from the API of Kubernetes %s. The invariants judge every object below.\n", release)
	return append([]byte(header), text...), err
}

// Outline returns a scenario that has a sweep's cases and does nothing.
func Outline() ([]byte, error) {
	f := outline("sweep", true)
	f.Title, f.Gate, f.Checks = "A sweep", []string{"AnyGate"}, []*check{{Name: "nothing", Each: []step{{Expect: "true"}}}}
	return YAML(f)
}

func outline(name string, withDisable bool) *file {
	f := &file{
		APIVersion: "gatematrix/v1", Kind: "Scenario", Name: name, Exclusive: true, Objects: map[string]objects.Manifest{},
		Sequences: map[string]words{Rollback: {"on", "off", "off", "on"}, "late-rollback": {"on", "on", "off"}, "late-enable": {"off", "off", "on"}},
		Matrix:    axes{Sequences: map[string]words{}},
		Cluster:   settings{Gates: map[string]bool{}, RuntimeConfig: map[string]bool{"api/all": true}, NodeLabels: survey.NodeLabels},
	}
	wanted := cases
	if !withDisable {
		wanted = cases[:len(cases)-1]
	}
	for _, c := range wanted {
		f.Matrix.add(matrix.APIServer, c.apiserver)
		for _, component := range []matrix.Component{matrix.ControllerManager, matrix.Scheduler, matrix.Kubelet} {
			f.Matrix.add(component, c.others)
			for _, other := range wanted {
				if other != c {
					f.Matrix.Exclude = append(f.Matrix.Exclude, exclusion{string(matrix.APIServer): c.apiserver, string(component): other.others})
				}
			}
		}
	}
	return f
}

// YAML writes a scenario or a manifest.
func YAML(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	return text.Bytes(), encoder.Close()
}
