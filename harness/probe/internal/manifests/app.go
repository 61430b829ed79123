// Package manifests reads the objects that a user gives to a probe, and leaves out those that it cannot create.
package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// App is the user's objects, and those that the probe adds for them.
type App struct {
	// Manifests are in the order of creation.
	Manifests []*Manifest
	LeftOut   []report.ProbeNote
	// NodeLabels are those that the pods select a node by.
	NodeLabels map[string]string
	// Namespaces holds the input's Namespace objects by name. None of them is created.
	Namespaces map[string]*Manifest
	// ReplacedVolumes holds the types of volume for which an emptyDir stands in.
	ReplacedVolumes map[string]bool
	// Exclusive says that each case needs a cluster of its own.
	Exclusive bool

	ByIdentity map[Identity]*Manifest
	ByKey      map[string]*Manifest
	defined    map[Identity]Definition
	// keys counts the names that UniqueName has been asked for.
	keys map[string]int
	// namespaces counts the input's objects in each namespace.
	namespaces map[string]int
}

// NewApp returns the objects without those that a probe does not create.
func NewApp(found []*Manifest) (*App, error) {
	a := &App{
		NodeLabels: map[string]string{}, Namespaces: map[string]*Manifest{}, ReplacedVolumes: map[string]bool{},
		ByIdentity: map[Identity]*Manifest{}, ByKey: map[string]*Manifest{}, keys: map[string]int{}, namespaces: map[string]int{},
	}
	a.defined = definitions(found)
	found = a.withoutLeftOut(found)
	a.assignNamespaces(found)
	for _, m := range found {
		m.removeClusterFields()
		if other := a.ByIdentity[m.Identity]; other == nil {
			a.Add(m)
		} else if reflect.DeepEqual(other.Object, m.Object) {
			a.leaveOut(m, "it repeats the object at "+other.Position)
		} else if m.isHelmHook() || other.isHelmHook() {
			a.leaveOut(m, "Helm makes it at another time than the object of the same name at "+other.Position)
		} else {
			return nil, fmt.Errorf("%s: %s is there twice, with different content; the other is at %s", m.Position, m.Label, other.Position)
		}
	}
	return a, nil
}

func (m *Manifest) isHelmHook() bool {
	return m.Object.At("metadata", "annotations")["helm.sh/hook"] != nil
}

// NothingToProbe is the error for an input that has only objects which are left out.
func (a *App) NothingToProbe() error {
	lines := []string{"the files hold no object to probe"}
	for _, note := range a.LeftOut[:min(len(a.LeftOut), 10)] {
		lines = append(lines, fmt.Sprintf("  %s is left out: %s", note.Object, note.Text))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// assignNamespaces leaves exactly the cluster-scoped objects without one. An object that names
// none goes where most others are, as under `kubectl apply -n`, unless it would collide there.
func (a *App) assignNamespaces(all []*Manifest) {
	var withoutNamespace []*Manifest
	taken := map[Identity]bool{}
	for _, m := range all {
		switch {
		case scenarios.ClusterScoped(m.Object.Text("apiVersion"), m.Kind) && BuiltInGroups[m.Group], a.DefinitionOf(m).clusterScoped:
			m.Namespace = ""
		case m.Namespace == "":
			withoutNamespace = append(withoutNamespace, m)
		default:
			a.namespaces[m.Namespace]++
			taken[m.Identity] = true
		}
	}
	fallback := "default"
	if len(a.namespaces) == 0 && len(a.Namespaces) == 1 {
		fallback = lo.Keys(a.Namespaces)[0]
	}
	for name, count := range a.namespaces {
		if a.namespaces["default"] == 0 && cmp.Or(count-a.namespaces[fallback], strings.Compare(fallback, name)) > 0 {
			fallback = name
		}
	}
	if slices.ContainsFunc(withoutNamespace, func(m *Manifest) bool { return taken[Identity{m.Group, m.Kind, fallback, m.Name}] }) {
		fallback = "default"
	}
	for _, m := range withoutNamespace {
		m.Namespace = fallback
		a.namespaces[fallback]++
	}
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// ObjectName turns text into a name of at most limit bytes that any kind of object may have.
func ObjectName(text string, limit int) string {
	text = notInKey.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), limit)], "-")
}

// Add gives a manifest its key, and the namespace in its label if there are several.
func (a *App) Add(m *Manifest) {
	if len(a.namespaces) > 1 && m.Namespace != "" {
		m.Label += " in " + m.Namespace
	}
	m.Key = a.UniqueName(cmp.Or(ObjectName(m.Label, 100), "object"))
	if m.Name != "" {
		a.ByIdentity[m.Identity] = m
	}
	a.Manifests, a.ByKey[m.Key] = append(a.Manifests, m), m
}

// Derive adds an object that is made from one of the user's, and that the answer calls by that one's name.
func (a *App) Derive(original *Manifest, role Role, object Mapping) *Manifest {
	m := NewManifest(object)
	m.Original, m.Role, m.Namespace, m.Label = original, role, original.Namespace, original.Label
	m.Key = a.UniqueName(original.Key + "-" + string(role))
	a.Manifests, a.ByKey[m.Key] = append(a.Manifests, m), m
	return m
}

// AddPlainDeployment adds a workload with nothing special about it, in a namespace of its own.
func (a *App) AddPlainDeployment() {
	labels := map[string]any{"app": "plain"}
	m := NewManifest(Mapping{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": "plain"}, "spec": map[string]any{
		"selector": map[string]any{"matchLabels": labels},
		"template": map[string]any{"metadata": map[string]any{"labels": labels}, "spec": map[string]any{"containers": []any{map[string]any{"name": "main"}}}},
	}})
	m.Role, m.Label, m.Key = Plain, "a plain Deployment", string(Plain)
	a.Manifests, a.ByKey[m.Key], a.keys[m.Key] = append(a.Manifests, m), m, 1
}

// UniqueName returns a name, with a number after it if it has been returned before.
func (a *App) UniqueName(base string) string {
	name := base
	for a.keys[name] > 0 {
		a.keys[base]++
		name = fmt.Sprint(base, "-", a.keys[base])
	}
	a.keys[name]++
	return name
}

// Changes lists every change to the user's objects, and all that was added for them.
func (a *App) Changes() []report.ProbeNote {
	var notes []report.ProbeNote
	for _, key := range slices.Sorted(maps.Keys(a.NodeLabels)) {
		notes = append(notes, report.ProbeNote{Object: "the node", Text: fmt.Sprintf("has the label %s=%s", key, a.NodeLabels[key])})
	}
	for _, m := range a.Manifests {
		for _, change := range slices.Compact(slices.Sorted(slices.Values(m.changes))) {
			notes = append(notes, report.ProbeNote{Object: m.Label, Text: change})
		}
	}
	return notes
}
