package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

// kepFile is the part of kep.yaml that matters here. Dates stay unread, since
// real files have impossible ones, and the rest is read as text for the same reason.
type kepFile struct {
	Title            string    `yaml:"title"`
	Number           string    `yaml:"kep-number"`
	Status           string    `yaml:"status"`
	DisableSupported string    `yaml:"disable-supported"`
	Milestone        yaml.Node `yaml:"milestone"`
	Gates            yaml.Node `yaml:"feature-gates"`
}

// FromKEP returns a scenario for the first gate in a kep.yaml that a component
// under test reads. What it had to guess, correct or leave out is said in comments.
// The file's name is used only in errors.
func FromKEP(file string, data []byte) ([]byte, error) {
	kep, err := parseKEP(file, data)
	if err != nil {
		return nil, err
	}
	gates, rejected := readGates(&kep.Gates)
	if len(gates) == 0 {
		if len(rejected) == 0 {
			return nil, fmt.Errorf("%s: the KEP lists no feature-gates; if it has a gate, name it with --gate", file)
		}
		return nil, fmt.Errorf("%s:%d:%d: no gate to flip: %s",
			file, kep.Gates.Line, kep.Gates.Column, strings.Join(rejected, "; "))
	}
	return kep.draft(gates, rejected).render()
}

// parseKEP reads the first document. Every error is a *yamlfile.Error.
func parseKEP(file string, data []byte) (*kepFile, error) {
	reader := yamlfile.Reader{File: file, MaxDepth: 100, MaxValues: 200_000, MaxBytes: 16 << 20}
	root := &yaml.Node{Line: 1, Column: 1}
	for document, err := range reader.Documents(data) {
		if err != nil {
			return nil, err
		}
		root = document
		break
	}
	if root.Kind != yaml.MappingNode {
		return nil, reader.Errorf(root, "not a kep.yaml: want keys such as title, kep-number and feature-gates")
	}
	// One key at a time, since the decoder gives the place of an error only in its text.
	var kep kepFile
	for pair := range slices.Chunk(root.Content, 2) {
		if (&yaml.Node{Kind: yaml.MappingNode, Content: pair}).Decode(&kep) != nil {
			return nil, reader.Errorf(pair[1], "not a kep.yaml: want a single value for %q", pair[0].Value)
		}
	}
	return &kep, nil
}

func (k *kepFile) draft(gates []gate, rejected []string) draft {
	first := gates[0]
	d := draft{
		Name:      slug(words(first.name)),
		Title:     cmp.Or(oneLine(k.Title), first.name),
		Gate:      first.name,
		Axes:      first.axes,
		GateNotes: k.gateNotes(gates, rejected),
		AxisNotes: first.axisNotes(),
	}
	if number, err := strconv.Atoi(k.Number); err == nil && number > 0 {
		d.KEP = number
		d.Name = slug(fmt.Sprintf("kep-%d-%s", number, d.Name))
	}
	d.Kubernetes, d.RangeNotes = releases(&k.Milestone)
	return d
}

func (k *kepFile) gateNotes(gates []gate, rejected []string) []string {
	var notes []string
	if first := gates[0]; first.name != first.written {
		notes = append(notes, capitalNote(first.written))
	}
	if slices.Contains([]string{"provisional", "deferred", "rejected", "withdrawn", "replaced", "superseded"}, k.Status) {
		notes = append(notes, "The KEP is "+k.Status+". If no release has its gate, add `unreleased: true`.")
	}
	if slices.Contains([]string{"false", "no"}, strings.ToLower(k.DisableSupported)) {
		notes = append(notes, "kep.yaml says that disabling is not supported: the matrix shows what happens anyway.")
	}
	if len(gates) > 1 {
		notes = append(notes, "Give each of the KEP's other gates a scenario, or list them here to flip them together:")
		for _, other := range gates[1:] {
			notes = append(notes, "- "+other.name)
		}
	}
	for _, reason := range rejected {
		notes = append(notes, "Left out: "+reason+".")
	}
	return notes
}
