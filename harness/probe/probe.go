// Package probe finds out what a gate does to ordinary manifests, without a scenario.
package probe

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Options says what to probe.
type Options struct {
	// Gates are flipped together.
	Gates []string
	// Components are the axes. Default: the API server and the kubelet.
	Components []matrix.Component
	Files      []File
	// RunCommands lets the commands, probes and hooks of the manifests run. Without it, none does.
	RunCommands bool
}

// File holds manifests as kubectl reads or prints them.
type File struct {
	Name string
	Data []byte
}

func (o Options) axes() []matrix.Component {
	if len(o.Components) == 0 {
		return []matrix.Component{matrix.APIServer, matrix.Kubelet}
	}
	return slices.DeleteFunc(matrix.Components(), func(c matrix.Component) bool { return !slices.Contains(o.Components, c) })
}

// The scenario format, as far as a probe writes it.
type (
	document struct {
		APIVersion string         `yaml:"apiVersion"`
		Kind       string         `yaml:"kind"`
		Name       string         `yaml:"name"`
		Title      string         `yaml:"title"`
		Gate       []string       `yaml:"gate,flow"`
		Kubernetes string         `yaml:"kubernetes,omitempty"`
		Exclusive  bool           `yaml:"exclusive,omitempty"`
		Matrix     matrixKeys     `yaml:"matrix"`
		Objects    map[string]any `yaml:"objects"`
		Checks     []check        `yaml:"checks"`
		Known      []known        `yaml:"known,omitempty"`
	}
	matrixKeys struct {
		Axes    map[string]string `yaml:",inline"`
		Exclude []matrix.Selector `yaml:"exclude,omitempty,flow"`
	}
	check struct {
		Name  string `yaml:"name"`
		If    string `yaml:"if,omitempty"`
		Setup []step `yaml:"setup"`
		Each  []step `yaml:"each,omitempty"`
	}
	step struct {
		Create   string            `yaml:"create,omitempty"`
		Use      string            `yaml:"use,omitempty"`
		List     map[string]string `yaml:"list,omitempty,flow"`
		Expect   string            `yaml:"expect,omitempty"`
		If       string            `yaml:"if,omitempty"`
		Restless bool              `yaml:"restless,omitempty"`
		Rejected string            `yaml:"rejected,omitempty"`
		Message  string            `yaml:"message,omitempty"`
	}
	known struct {
		Invariant string `yaml:"invariant"`
		If        string `yaml:"if,omitempty"`
		Message   string `yaml:"message"`
		Sometimes bool   `yaml:"sometimes,omitempty"`
		Reason    string `yaml:"reason"`
	}
)

// Scenario returns a scenario that creates the manifests and expects nothing, which
// leaves the invariants. Run it with a Recorder's Observe.
func Scenario(o Options) (*scenarios.Scenario, error) {
	if len(o.Gates) == 0 {
		return nil, errors.New("name a gate with --gate")
	}
	manifests, err := readManifests(o)
	if err != nil {
		return nil, err
	}
	doc := o.document(manifests)
	doc.Checks = []check{{Name: "the manifests, created in the first phase"}}
	for _, m := range manifests {
		doc.Checks[0].Setup = append(doc.Checks[0].Setup, m.create())
	}
	_, s, err := doc.encode("")
	return s, err
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func (o Options) document(manifests []manifest) document {
	name := notInKey.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(o.Gates[0], "$1-$2")), "-")
	doc := document{
		APIVersion: "gatematrix/v1", Kind: "Scenario", Name: strings.TrimRight("probe-"+name[:min(len(name), 50)], "-"),
		Title: "What " + strings.Join(o.Gates, " and ") + " does to some manifests", Gate: o.Gates,
		Matrix: matrixKeys{Axes: map[string]string{}}, Objects: map[string]any{},
	}
	for _, axis := range o.axes() {
		doc.Matrix.Axes[string(axis)] = "all"
	}
	for _, m := range manifests {
		doc.Objects[m.key] = literal(m.Object)
		doc.Exclusive = doc.Exclusive || scenarios.ClusterScoped(m.GetAPIVersion(), m.GetKind())
	}
	return doc
}

func (m manifest) create() step { return step{Create: m.key, Restless: m.GetKind() == "CronJob"} }

// literal keeps a manifest's own ${…}, as in a shell script, from being read as CEL.
func literal(value any) any {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, "${", "$${")
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = literal(item)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			if item != nil {
				out[strings.ReplaceAll(key, "${", "$${")] = literal(item)
			}
		}
		return out
	}
	return value
}

// encode writes the scenario below a comment, and loads it to be sure that it is valid.
func (d document) encode(comment string) ([]byte, *scenarios.Scenario, error) {
	text := bytes.NewBufferString(comment)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(d), encoder.Close()); err != nil {
		return nil, nil, err
	}
	loaded, err := scenarios.Parse(d.Name, text.Bytes())
	if err != nil {
		return nil, nil, err
	}
	return text.Bytes(), loaded[0], nil
}
