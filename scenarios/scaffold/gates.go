package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// gate is an entry of feature-gates that can be flipped.
type gate struct {
	name, written string
	axes          []matrix.Component
	// guessed says that the entry names no component.
	guessed bool
	// notRun are the entry's programs that gatematrix does not run.
	notRun []string
}

// readGates returns the entries that can be flipped, and the reason for each that cannot.
func readGates(list *yaml.Node) (gates []gate, rejected []string) {
	for _, entry := range items(list) {
		g, err := readGate(entry)
		if err != nil {
			rejected = append(rejected, err.Error())
			continue
		}
		gates = append(gates, g)
	}
	return gates, rejected
}

func readGate(node *yaml.Node) (gate, error) {
	var entry struct {
		Name       string    `yaml:"name"`
		Components yaml.Node `yaml:"components"`
	}
	if node.Kind == yaml.ScalarNode {
		entry.Name = node.Value
	} else if err := node.Decode(&entry); err != nil {
		return gate{}, fmt.Errorf("the entry at line %d is not a name with components: %w", node.Line, err)
	}
	name, err := gateName(entry.Name)
	if err != nil {
		return gate{}, err
	}

	g := gate{name: name, written: strings.TrimSpace(entry.Name)}
	g.axes, g.notRun = readComponents(&entry.Components)
	if len(g.axes) == 0 {
		if len(g.notRun) > 0 {
			return gate{}, fmt.Errorf("%s belongs to %s, which gatematrix does not run", g.written, strings.Join(g.notRun, ", "))
		}
		g.axes, g.guessed = []matrix.Component{matrix.APIServer}, true
	}
	return g, nil
}

// remark matches a remark in brackets, whose commas do not separate components.
var remark = regexp.MustCompile(`\([^)]*\)`)

func readComponents(list *yaml.Node) (axes []matrix.Component, notRun []string) {
	named := map[matrix.Component]bool{}
	for _, item := range items(list) {
		for program := range strings.SplitSeq(remark.ReplaceAllString(item.Value, ""), ",") {
			program = oneLine(program)
			if component, ok := componentOf(program); ok {
				named[component] = true
			} else if program != "" {
				notRun = append(notRun, program)
			}
		}
	}
	return slices.DeleteFunc(matrix.Components(), func(c matrix.Component) bool { return !named[c] }), notRun
}

// componentOf goes by the first word, as in "kube-controller-manager via client-go library".
func componentOf(program string) (matrix.Component, bool) {
	word, _, _ := strings.Cut(strings.ToLower(program), " ")
	if word == "kcm" {
		return matrix.ControllerManager, true
	}
	component, err := scenarios.ParseComponent(word)
	return component, err == nil
}

func (g gate) axisNotes() []string {
	var notes []string
	switch {
	case g.guessed:
		notes = append(notes, "kep.yaml names no component, so this is a guess. The others: controllerManager, scheduler, kubelet.")
	case !slices.Contains(g.axes, matrix.APIServer):
		notes = append(notes, "If the feature has an API field, add `apiserver: all`: kep.yaml files often leave it out.")
	}
	if len(g.axes) > 2 {
		notes = append(notes, "Each component multiplies the cases by five. To start smaller, write [on, disable] for `all`.")
	}
	if len(g.notRun) > 0 {
		notes = append(notes, "Left out, since gatematrix does not run it: "+strings.Join(g.notRun, ", ")+".")
	}
	return notes
}

// items reads a list, taking a lone value as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	switch {
	case node.Kind == yaml.SequenceNode:
		return node.Content
	case node.IsZero() || node.Tag == "!!null":
		return nil
	}
	return []*yaml.Node{node}
}
