package probe

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// The scenario format, as far as a probe writes it.
type (
	document struct {
		APIVersion string              `yaml:"apiVersion"`
		Kind       string              `yaml:"kind"`
		Name       string              `yaml:"name"`
		Title      string              `yaml:"title"`
		Gate       []string            `yaml:"gate,omitempty,flow"`
		Kubernetes string              `yaml:"kubernetes,omitempty"`
		Exclusive  bool                `yaml:"exclusive,omitempty"`
		Sequences  map[string][]string `yaml:"sequences,omitempty"`
		Matrix     matrixKeys          `yaml:"matrix"`
		Cluster    clusterKeys         `yaml:"cluster,omitempty"`
		Objects    map[string]any      `yaml:"objects,omitempty"`
		Fixtures   []string            `yaml:"fixtures,omitempty"`
		Checks     []check             `yaml:"checks,omitempty"`
		Known      []known             `yaml:"known,omitempty"`
	}
	matrixKeys struct {
		// Axes holds "all", or the names of sequences.
		Axes    map[string]any    `yaml:",inline"`
		Exclude []matrix.Selector `yaml:"exclude,omitempty,flow"`
	}
	clusterKeys struct {
		NodeLabels map[string]string `yaml:"nodeLabels,omitempty"`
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
		Within   string            `yaml:"within,omitempty"`
		Says     string            `yaml:"says,omitempty"`
		Rejected string            `yaml:"rejected,omitempty"`
		Message  string            `yaml:"message,omitempty"`
	}
	known struct {
		Invariant string `yaml:"invariant"`
		If        string `yaml:"if,omitempty"`
		Cause     cause  `yaml:"cause,omitempty"`
		Message   string `yaml:"message,omitempty"`
		Sometimes bool   `yaml:"sometimes,omitempty"`
		Reason    string `yaml:"reason"`
	}
	cause struct {
		Kind      string `yaml:"kind,omitempty"`
		Fault     string `yaml:"fault"`
		Component string `yaml:"component,omitempty"`
		Words     string `yaml:"words,omitempty"`
	}
)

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

// escape keeps a manifest's own ${…}, as in a shell script, from being read as CEL.
func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// forScenario returns the object as a scenario's objects hold it.
func (m *manifest) forScenario() tree {
	return copyValue(map[string]any(m.object), true).(map[string]any)
}

// group is the manifests that one check creates: those of one of the input's namespaces, or the cluster-scoped ones.
type group struct {
	// where reads " in shop". It is empty if there is no other group.
	where     string
	manifests []*manifest
}

func (g *group) runs() bool { return slices.ContainsFunc(g.manifests, (*manifest).runs) }

// groups leaves out the fixtures.
func (a *app) groups() []*group {
	var all []*group
	byNamespace := map[string]*group{}
	for _, m := range a.manifests {
		if m.fixture {
			continue
		}
		if byNamespace[m.namespace] == nil {
			byNamespace[m.namespace] = &group{where: " in " + m.namespace}
			all = append(all, byNamespace[m.namespace])
		}
		byNamespace[m.namespace].manifests = append(byNamespace[m.namespace].manifests, m)
	}
	if g := byNamespace[""]; g != nil {
		g.where = " outside namespaces"
	}
	if len(all) == 1 {
		all[0].where = ""
	}
	return all
}

func (a *app) fixtures() []string {
	var keys []string
	for _, m := range a.manifests {
		if m.fixture {
			keys = append(keys, m.key)
		}
	}
	return keys
}

// fill adds the objects and the checks to a scenario. They do not pass through
// YAML, since manifests may be larger than a scenario's file.
func (a *app) fill(s *scenarios.Scenario, q question, inputDigest string) (*scenarios.Scenario, error) {
	s.Exclusive, s.Fixtures, s.NodeLabels = a.exclusive, a.fixtures(), a.nodeLabels
	s.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(s.Digest+inputDigest)))
	s.Objects = make(map[string]*scenarios.Template, len(a.manifests))
	for _, m := range a.manifests {
		var err error
		if s.Objects[m.key], err = scenarios.NewTemplate(map[string]any(m.forScenario())); err != nil {
			return nil, fmt.Errorf("%s: %w", m.label, err)
		}
	}
	for _, g := range a.groups() {
		check := scenarios.Check{Name: "the manifests" + g.where + ", created in the first phase"}
		for _, m := range g.manifests {
			check.Setup = append(check.Setup, scenarios.Step{Verb: scenarios.Create, Text: "create: " + m.key, Object: m.key, Optional: true})
		}
		var err error
		if check.Each, err = q.compile(g.readWorkloads()); err != nil {
			return nil, err
		}
		s.Checks = append(s.Checks, check)
	}
	return s, nil
}

// workloadKinds holds the version in which every release lists each kind that starts pods.
var workloadKinds = map[string]string{
	"Pod": "v1", "ReplicationController": "v1", "Job": "batch/v1",
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
}

func listOf(kind string) step {
	return step{List: map[string]string{"apiVersion": workloadKinds[kind], "kind": kind}}
}

// readWorkloads returns steps that read a group's workloads. The engine takes a pod that never starts for a
// mistake in the scenario, unless a step has read it or its owner. In a probe, such a pod is a blocker.
func (g *group) readWorkloads() []step {
	var steps []step
	for _, kind := range slices.Sorted(maps.Keys(workloadKinds)) {
		if slices.ContainsFunc(g.manifests, func(m *manifest) bool { return m.is(kind) }) {
			steps = append(steps, listOf(kind), step{Expect: "self.items.all(workload, has(workload.spec))"})
		}
	}
	return steps
}

// compile loads steps as a scenario's file would hold them.
func (q question) compile(steps []step) ([]scenarios.Step, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	doc := q.document()
	doc.Checks = []check{{Name: "steps", Setup: steps}}
	_, s, err := doc.encode("")
	if err != nil {
		return nil, err
	}
	return s.Checks[0].Setup, nil
}

// digest differs for other input.
func digest(o Options) string {
	sum := sha256.New()
	fmt.Fprintln(sum, o.RunCommands)
	for _, file := range o.Files {
		sum.Write(file.Data)
	}
	return string(sum.Sum(nil))
}
