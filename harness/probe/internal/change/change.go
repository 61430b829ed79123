// Package change describes what a probe does to a cluster: it flips gates, or upgrades. It gives the
// matrix for that, and the conditions that tell the states of the matrix apart, in words and in CEL.
package change

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Change is what the matrix varies: gates that flip, or releases.
type Change struct {
	// Gates are flipped together, in Components.
	Gates      []string
	Components []matrix.Component
	// Upgrade lists the exact releases to go through. AndBack adds the way back to the first.
	Upgrade []string
	AndBack bool
	// LacksGate holds the releases of an upgrade that do not know the gates.
	LacksGate map[string]bool
}

func (ch Change) IsUpgrade() bool { return len(ch.Upgrade) > 0 }

func (ch Change) axes() []matrix.Component {
	if len(ch.Components) == 0 || ch.IsUpgrade() && len(ch.Gates) == 0 {
		return []matrix.Component{matrix.APIServer, matrix.Kubelet}
	}
	return slices.DeleteFunc(matrix.Components(), func(c matrix.Component) bool {
		moves := ch.IsUpgrade() && (c == matrix.APIServer || c == matrix.Kubelet)
		return !moves && !slices.Contains(ch.Components, c)
	})
}

// Subject reads "GateA and GateB" or "the upgrade from 1.33.4 to 1.34.3".
func (ch Change) Subject() string {
	if !ch.IsUpgrade() {
		return strings.Join(ch.Gates, " and ")
	}
	text := fmt.Sprintf("the upgrade from %s to %s", ch.Upgrade[0], ch.Target())
	if ch.AndBack {
		text += " and back"
	}
	return text
}

func (ch Change) Target() string { return ch.Upgrade[len(ch.Upgrade)-1] }

// stage is the releases in one phase of an upgrade.
type stage struct{ controlPlane, kubelet string }

func (s stage) of(axis matrix.Component) string {
	if axis == matrix.Kubelet || axis == matrix.Kubelet2 {
		return s.kubelet
	}
	return s.controlPlane
}

// stages keeps to the version skew policy: the control plane goes up first, and comes down last.
func (ch Change) stages() []stage {
	all := []stage{{ch.Upgrade[0], ch.Upgrade[0]}}
	for i, next := range ch.Upgrade[1:] {
		all = append(all, stage{next, ch.Upgrade[i]}, stage{next, next})
	}
	if ch.AndBack {
		back := slices.Clone(all[:len(all)-1])
		slices.Reverse(back)
		all = append(all, back...)
	}
	return all
}

// The sequences of an upgrade. The control plane moves first, and the kubelet after it.
// A fresh install shows what the new release makes of the manifests themselves.
const (
	controlPlaneSequence = "upgrade"
	kubeletSequence      = "follow"
	freshSequence        = "fresh"
	// gateOnSuffix ends the names of the sequences in which the gates are on.
	gateOnSuffix = "-on"
)

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// Document returns the scenario's name and matrix.
func (ch Change) Document() scenarios.Document {
	doc := scenarios.Document{
		Title: "What " + ch.Subject() + " does to some manifests",
		Gate:  ch.Gates, Matrix: scenarios.MatrixSpec{Axes: map[string]scenarios.Words{}},
	}
	if !ch.IsUpgrade() {
		doc.Name = "probe-" + strings.TrimRight(fmt.Sprintf("%.50s", strings.ToLower(wordStart.ReplaceAllString(ch.Gates[0], "$1-$2"))), "-")
		for _, axis := range ch.axes() {
			doc.Matrix.Axes[string(axis)] = scenarios.Words{"all"}
		}
		return doc
	}
	doc.Name, doc.Sequences = "probe-upgrade", map[string]scenarios.Words{}
	cases := []map[matrix.Component]string{ch.addCase(&doc, ch.stages(), false), ch.addCase(&doc, []stage{{ch.Target(), ch.Target()}}, false)}
	if len(ch.Gates) > 0 {
		cases = append(cases, ch.addCase(&doc, ch.stages(), true), ch.addCase(&doc, []stage{{ch.Target(), ch.Target()}}, true))
	}
	// Of all the ways to cross the sequences, only those are cases.
	for _, axis := range ch.axes() {
		var names []string
		for _, run := range cases {
			names = append(names, run[axis])
			for _, other := range cases {
				if axis != matrix.APIServer && other[axis] != run[axis] {
					doc.Matrix.Exclude = append(doc.Matrix.Exclude, scenarios.Exclusion{matrix.APIServer: run[matrix.APIServer], axis: other[axis]})
				}
			}
		}
		doc.Matrix.Axes[string(axis)] = names
	}
	return doc
}

// addCase adds the sequences that take each axis through the stages, and returns their names.
func (ch Change) addCase(doc *scenarios.Document, stages []stage, on bool) map[matrix.Component]string {
	run := map[matrix.Component]string{}
	for _, axis := range ch.axes() {
		name := (stage{controlPlaneSequence, kubeletSequence}).of(axis)
		if len(stages) == 1 {
			name = freshSequence
		}
		if on {
			name += gateOnSuffix
		}
		run[axis], doc.Sequences[name] = name, nil
		for _, s := range stages {
			lacks := ch.LacksGate[s.of(axis)]
			doc.Sequences[name] = append(doc.Sequences[name], matrix.State{On: on && !lacks, Absent: lacks, Release: s.of(axis)}.String())
		}
	}
	return run
}

// maxStages is the most states that a sequence may have.
const maxStages = 16

// EmptyScenario returns the scenario without objects or checks.
func (ch Change) EmptyScenario() (*scenarios.Scenario, error) {
	switch {
	case len(ch.Upgrade) == 1:
		return nil, errors.New("an upgrade needs two different releases")
	case ch.IsUpgrade() && len(ch.stages()) > maxStages:
		return nil, fmt.Errorf("%s has %d phases, and the limit is %d: probe it in parts", ch.Subject(), len(ch.stages()), maxStages)
	}
	_, s, err := Encode(ch.Document())
	return s, err
}

// Encode returns a document as a file, and as the scenario that the file loads as.
func Encode(doc scenarios.Document) ([]byte, *scenarios.Scenario, error) {
	text, err := doc.YAML()
	if err != nil {
		return nil, nil, err
	}
	loaded, err := scenarios.Parse(doc.Name, text)
	if err != nil {
		return nil, nil, err
	}
	return text, loaded[0], nil
}

// DescribeCase names a case of the matrix for the answer.
func (ch Change) DescribeCase(c matrix.Case) string {
	if !ch.IsUpgrade() {
		return c.ID
	}
	name, on := strings.CutSuffix(c.Sequences[matrix.APIServer], gateOnSuffix)
	text := strings.TrimPrefix(ch.Subject(), "the ")
	if name == freshSequence {
		text = "fresh install on " + ch.Target()
	}
	if len(ch.Gates) > 0 {
		text += ", gate " + matrix.State{On: on}.String()
	}
	return text
}
