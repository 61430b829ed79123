// Package scaffold writes a commented scenario to start from, given a KEP's
// kep.yaml or the name of a gate.
package scaffold

import (
	"bytes"
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"github.com/gatematrix/gatematrix/matrix"
)

//go:embed scenario.tmpl
var scenarioTemplate string

// draft is what is known about a scenario before anyone has written a check.
type draft struct {
	Name, Title, Gate string
	KEP               int
	Kubernetes        string
	Axes              []matrix.Component

	// Notes become comments above the key that they are about.
	GateNotes, RangeNotes, AxisNotes []string
}

// FromGate returns a scenario that flips the named gate on the API server.
// Whether a release has that gate is known only when the scenario runs.
func FromGate(name string) ([]byte, error) {
	gate, err := gateName(name)
	if err != nil {
		return nil, err
	}
	d := draft{
		Name:      slug(words(gate)),
		Title:     "What happens when " + gate + " is flipped",
		Gate:      gate,
		Axes:      []matrix.Component{matrix.APIServer},
		AxisNotes: []string{"Add each component that reads the gate: controllerManager, scheduler, kubelet."},
	}
	if gate != strings.TrimSpace(name) {
		d.GateNotes = []string{capitalNote(name)}
	}
	return d.render()
}

func (d draft) render() ([]byte, error) {
	tmpl, err := template.New("scenario").Funcs(template.FuncMap{
		"quote": strconv.Quote,
		// Notes repeat text from kep.yaml, which must not break out of its comment.
		"comment": func(note string) string { return "# " + oneLine(note) },
	}).Parse(scenarioTemplate)
	if err != nil {
		return nil, fmt.Errorf("read the scenario template: %w", err)
	}
	var out bytes.Buffer
	if err := tmpl.Execute(&out, d); err != nil {
		return nil, fmt.Errorf("write the scenario: %w", err)
	}
	return out.Bytes(), nil
}
