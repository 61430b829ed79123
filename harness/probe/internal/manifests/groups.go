package manifests

import (
	"maps"
	"slices"

	"github.com/gatematrix/gatematrix/scenarios"
)

// Group is the manifests that one check creates: those of one of the input's namespaces, or the cluster-scoped ones.
type Group struct {
	// Where reads " in shop". It is empty if there is no other group.
	Where     string
	Manifests []*Manifest
}

func (g *Group) Runs() bool { return slices.ContainsFunc(g.Manifests, (*Manifest).Runs) }

// Groups leaves out the fixtures.
func (a *App) Groups() []*Group {
	var all []*Group
	byNamespace := map[string]*Group{}
	for _, m := range a.Manifests {
		if m.Fixture {
			continue
		}
		if byNamespace[m.Namespace] == nil {
			byNamespace[m.Namespace] = &Group{Where: " in " + m.Namespace}
			all = append(all, byNamespace[m.Namespace])
		}
		byNamespace[m.Namespace].Manifests = append(byNamespace[m.Namespace].Manifests, m)
	}
	if g := byNamespace[""]; g != nil {
		g.Where = " outside namespaces"
	}
	if len(all) == 1 {
		all[0].Where = ""
	}
	return all
}

func (a *App) Fixtures() []string {
	var keys []string
	for _, m := range a.Manifests {
		if m.Fixture {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// workloadKinds holds the version in which every release lists each kind that starts pods.
var workloadKinds = map[string]string{
	"Pod": "v1", "ReplicationController": "v1", "Job": "batch/v1",
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
}

func ListOf(kind string) scenarios.StepSpec {
	return scenarios.StepSpec{List: scenarios.ListSpec{APIVersion: workloadKinds[kind], Kind: kind}}
}

// ReadWorkloads returns steps that read a group's workloads. The engine takes a pod that never starts for a
// mistake in the scenario, unless a step has read it or its owner. In a probe, such a pod is a blocker.
func (g *Group) ReadWorkloads() []scenarios.StepSpec {
	var steps []scenarios.StepSpec
	for _, kind := range slices.Sorted(maps.Keys(workloadKinds)) {
		if slices.ContainsFunc(g.Manifests, func(m *Manifest) bool { return m.Is(kind) }) {
			steps = append(steps, ListOf(kind), scenarios.StepSpec{Expect: "self.items.all(workload, has(workload.spec))"})
		}
	}
	return steps
}
