package probe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// question is what the matrix varies: gates that flip, or releases.
type question struct {
	Options
	// lacksGate holds the releases of an upgrade that do not know the gates.
	lacksGate map[string]bool
}

func (q question) upgrades() bool { return len(q.Upgrade) > 0 }

func (q question) axes() []matrix.Component {
	if len(q.Components) == 0 || q.upgrades() && len(q.Gates) == 0 {
		return []matrix.Component{matrix.APIServer, matrix.Kubelet}
	}
	return slices.DeleteFunc(matrix.Components(), func(c matrix.Component) bool {
		moves := q.upgrades() && (c == matrix.APIServer || c == matrix.Kubelet)
		return !moves && !slices.Contains(q.Components, c)
	})
}

// subject reads "GateA and GateB" or "the upgrade from 1.33.4 to 1.34.3".
func (q question) subject() string {
	if !q.upgrades() {
		return strings.Join(q.Gates, " and ")
	}
	text := fmt.Sprintf("the upgrade from %s to %s", q.Upgrade[0], q.target())
	if q.AndBack {
		text += " and back"
	}
	return text
}

func (q question) target() string { return q.Upgrade[len(q.Upgrade)-1] }

// stage is the releases in one phase of an upgrade.
type stage struct{ controlPlane, kubelet string }

func (s stage) of(axis matrix.Component) string {
	if axis == matrix.Kubelet || axis == matrix.Kubelet2 {
		return s.kubelet
	}
	return s.controlPlane
}

// stages keeps to the version skew policy: the control plane goes up first, and comes down last.
func (q question) stages() []stage {
	all := []stage{{q.Upgrade[0], q.Upgrade[0]}}
	for i, next := range q.Upgrade[1:] {
		all = append(all, stage{next, q.Upgrade[i]}, stage{next, next})
	}
	if q.AndBack {
		back := slices.Clone(all[:len(all)-1])
		slices.Reverse(back)
		all = append(all, back...)
	}
	return all
}

// The sequences of an upgrade. The control plane leads, and the kubelet follows.
// A fresh install shows what the new release makes of the manifests themselves.
const (
	leads   = "upgrade"
	follows = "follow"
	fresh   = "fresh"
	// withGate ends the names of the sequences in which the gates are on.
	withGate = "-on"
)

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// document returns the scenario's name and matrix.
func (q question) document() document {
	doc := document{
		APIVersion: "gatematrix/v1", Kind: "Scenario", Title: "What " + q.subject() + " does to some manifests",
		Gate: q.Gates, Matrix: matrixKeys{Axes: map[string]any{}},
	}
	if !q.upgrades() {
		doc.Name = "probe-" + slug(wordStart.ReplaceAllString(q.Gates[0], "$1-$2"), 50)
		for _, axis := range q.axes() {
			doc.Matrix.Axes[string(axis)] = "all"
		}
		return doc
	}
	doc.Name, doc.Sequences = "probe-upgrade", map[string][]string{}
	runs := []map[matrix.Component]string{q.addRun(&doc, q.stages(), false), q.addRun(&doc, []stage{{q.target(), q.target()}}, false)}
	if len(q.Gates) > 0 {
		runs = append(runs, q.addRun(&doc, q.stages(), true), q.addRun(&doc, []stage{{q.target(), q.target()}}, true))
	}
	// Of all the ways to cross the sequences, only those runs are cases.
	for _, axis := range q.axes() {
		var names []string
		for _, run := range runs {
			names = append(names, run[axis])
			for _, other := range runs {
				if axis != matrix.APIServer && other[axis] != run[axis] {
					doc.Matrix.Exclude = append(doc.Matrix.Exclude, matrix.Selector{matrix.APIServer: run[matrix.APIServer], axis: other[axis]})
				}
			}
		}
		doc.Matrix.Axes[string(axis)] = names
	}
	return doc
}

// addRun adds the sequences that take each axis through the stages, and returns their names.
func (q question) addRun(doc *document, stages []stage, on bool) map[matrix.Component]string {
	run := map[matrix.Component]string{}
	for _, axis := range q.axes() {
		name := (stage{leads, follows}).of(axis)
		if len(stages) == 1 {
			name = fresh
		}
		if on {
			name += withGate
		}
		run[axis], doc.Sequences[name] = name, nil
		for _, s := range stages {
			lacks := q.lacksGate[s.of(axis)]
			doc.Sequences[name] = append(doc.Sequences[name], matrix.State{On: on && !lacks, Absent: lacks, Release: s.of(axis)}.String())
		}
	}
	return run
}

// maxStages is the most states that a sequence may have.
const maxStages = 16

// skeleton returns the scenario without objects or checks.
func (q question) skeleton() (*scenarios.Scenario, error) {
	switch {
	case len(q.Upgrade) == 1:
		return nil, errors.New("an upgrade needs two different releases")
	case q.upgrades() && len(q.stages()) > maxStages:
		return nil, fmt.Errorf("%s has %d phases, and the limit is %d: probe it in parts", q.subject(), len(q.stages()), maxStages)
	}
	_, s, err := q.document().encode("")
	return s, err
}

// caseInWords names a case of the matrix for the answer.
func (q question) caseInWords(c matrix.Case) string {
	if !q.upgrades() {
		return c.ID
	}
	name, on := strings.CutSuffix(c.Sequences[matrix.APIServer], withGate)
	text := strings.TrimPrefix(q.subject(), "the ")
	if name == fresh {
		text = "fresh install on " + q.target()
	}
	if len(q.Gates) > 0 {
		text += ", gate " + matrix.State{On: on}.String()
	}
	return text
}
