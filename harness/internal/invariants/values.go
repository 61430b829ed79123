package invariants

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/scenarios"
)

// This file turns a record into the values that same-as-fresh compares.

// The values that are no field of an object have paths that start with these names, which no object has.
const (
	dependentsPath = "dependents"
	runtimePath    = "runtime"
	gaugesPath     = "gauges"
)

// value is what an object has at one path. The zero value means that it has nothing there.
type value struct {
	path fields.Path
	// items is sorted JSON. There are several where the path goes through a list whose items have no names.
	items []string
}

func (a value) equal(b value) bool { return slices.Equal(a.items, b.items) }
func (a value) exists() bool       { return len(a.items) > 0 }

// values holds an object's values by their paths.
type values map[string]value

func (all values) add(path fields.Path, item string) {
	key := path.String()
	all[key] = value{path, append(slices.Clip(all[key].items), item)}
	slices.Sort(all[key].items)
}

// addFields adds every field of some content, below a path.
func (all values) addFields(below fields.Path, content map[string]any) {
	kind, _ := content["kind"].(string)
	fields.Walk(content, func(path fields.Path, field any) bool {
		if fields.Nested(field) {
			return true
		}
		path = slices.Concat(below, path)
		for i, segment := range path {
			if segment.Field == "" && segment.Key == "" {
				path[i] = fields.AnyItem
			}
			path[i].Index = min(path[i].Index, 0)
		}
		// No two copies agree on a time or a resource version, so it would be a waste to make any. A message
		// is for people, and tells of the whole cluster. Of these, only the presence counts.
		switch text, _ := field.(string); {
		case fields.IsTime(text):
			all.add(path, "a time")
		case path.Last().Field == "message" || path.Last().Field == "resourceVersion":
			all.add(path, "a text")
		case kind == "Secret":
			all.add(path, redact.Field(kind, path, field))
		default:
			all.add(path, fields.JSON(field))
		}
		return true
	})
}

// knownFieldValues holds those of each copy for as long as the copy exists, since a record is judged twice a second.
var knownFieldValues sync.Map

func fieldValues(o record.Object) values {
	key := weak.Make(o.Unstructured)
	known, _ := knownFieldValues.Load(key)
	all, found := known.(values)
	if !found {
		all = values{}
		all.addFields(nil, o.Object)
		knownFieldValues.Store(key, all)
		runtime.AddCleanup(o.Unstructured, knownFieldValues.Delete, any(key))
	}
	return maps.Clone(all)
}

// addContainers adds how the runtime has set up a pod's containers.
func (all values) addContainers(containers map[string]clusters.ContainerDetails) {
	for name, c := range containers {
		var content map[string]any
		// Both directions succeed for these plain types.
		text, _ := json.Marshal(struct {
			Env    map[string]string `json:"env"`
			Mounts map[string]string `json:"mounts"`
			Limits *clusters.Limits  `json:"limits"`
		}{c.Env, c.Mounts, c.Limits})
		_ = json.Unmarshal(text, &content)
		all.addFields(fields.Path{{Field: runtimePath}, {Key: "container", Value: name}}, content)
	}
}

// subject is an object with its values.
type subject struct {
	record.Object
	// role is the same for the object that takes its place in a copy. The pods of one ReplicaSet share theirs.
	role   string
	values values
}

// roles names the roles of a check's objects, by the order in which the steps created their roots.
type roles []types.UID

func rolesOf(p *record.Phase) roles {
	if p == nil {
		return nil
	}
	all := rolesOf(p.Previous)
	for _, a := range p.Actions {
		if a.Verb == scenarios.Create {
			all = append(all, a.UID)
		}
	}
	return all
}

func (r roles) of(o record.Object) string {
	return fmt.Sprint(slices.Index(r, rootOf(o)), o.GetKind(), len(o.Lineage))
}

// subjectsOf returns the objects of a record as they are at its end, with all their values.
// The first subject is the namespace, whose dependents are the objects without an owner.
func subjectsOf(p *record.Phase) []subject {
	order := rolesOf(p)
	all := []subject{{Object: record.Namespace(p), role: "namespace", values: values{}}}
	counts := map[types.UID]map[string]int{}
	count := func(owner types.UID, kind string) {
		if counts[owner] == nil {
			counts[owner] = map[string]int{}
		}
		counts[owner][kind]++
	}
	for i, o := range slices.Concat(p.Objects, p.Unowned) {
		if is(o, "ControllerRevision") && len(o.Lineage) > 1 { // its owner's history, which no fresh copy has lived through
			continue
		}
		s := subject{o, order.of(o), fieldValues(o)}
		if s.values.addContainers(p.ContainersOf(o.Lineage[0])); i >= len(p.Objects) {
			count(all[0].Lineage[0], o.GetKind())
		} else if len(o.Lineage) > 1 {
			count(rootOf(o), o.GetKind())
		}
		all = append(all, s)
	}
	byUID := map[types.UID]values{}
	for _, s := range all {
		byUID[s.Lineage[0]] = s.values
		for kind, n := range counts[s.Lineage[0]] {
			s.values.add(fields.Path{{Field: dependentsPath}, {Field: kind}}, fmt.Sprint(n))
		}
	}
	for component, gauges := range p.Gauges {
		for _, g := range gauges {
			if own := byUID[g.Object]; own != nil {
				own.add(fields.Path{{Field: gaugesPath}, {Field: string(component)}, {Field: g.Metric}}, "a sample")
			}
		}
	}
	return all
}

// number returns 0 for a value that is absent, or is no number.
func (a value) number() int {
	n, _ := strconv.Atoi(strings.Join(a.items, ""))
	return n
}
