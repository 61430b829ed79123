package spelling

import (
	_ "embed"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/scenarios"
)

// apiConditions has the types of conditions for which k8s.io/api has a constant, one on each line. A test keeps it up to date.
//
//go:embed conditions.txt
var apiConditions string

// SeeConditions notes the types of the conditions anywhere in an object or a list.
func (c *Check) SeeConditions(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			c.SeeConditions(item)
		}
	case map[string]any:
		conditions, _ := value["conditions"].([]any)
		for _, item := range conditions {
			condition, _ := item.(map[string]any)
			if name, ok := condition["type"].(string); ok {
				c.conditions[name] = true
			}
		}
		for _, field := range value {
			c.SeeConditions(field)
		}
	}
}

// unknownCondition accepts a type that resembles no other: a gate that is off may add it.
func (c *Check) unknownCondition(read scenarios.ConditionRead) []unknownName {
	if c.conditions[read.Type] {
		return nil
	}
	exist := sortedKeys(c.conditions)
	// The conditions of a custom resource are not related to Kubernetes' own.
	if slices.ContainsFunc(read.Kinds, func(kind scenarios.ObjectKind) bool {
		return builtIn(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).Group)
	}) {
		exist = append(exist, strings.Fields(apiConditions)...)
	}
	if slices.Contains(exist, read.Type) {
		return nil
	}
	written := c.scenario.WrittenConditions()
	if slices.Contains(written, read.Type) {
		return nil
	}
	near := slices.DeleteFunc(append(exist, written...), func(other string) bool {
		return !mistyped(read.Type, other) && !wrongPrefix(read.Type, other, read.Kinds)
	})
	if len(near) == 0 {
		return nil
	}
	return []unknownName{{read.Type, "no condition has the type " + read.Type, closest(read.Type, near)}}
}

// wrongPrefix reports whether two types differ only by the kind's name in front, as Scheduled and PodScheduled do.
func wrongPrefix(name, other string, kinds []scenarios.ObjectKind) bool {
	return slices.ContainsFunc(kinds, func(kind scenarios.ObjectKind) bool { return kind.Kind+name == other || kind.Kind+other == name })
}
