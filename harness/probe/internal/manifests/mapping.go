package manifests

import (
	"slices"

	"github.com/gatematrix/gatematrix/scenarios"
)

// Mapping is an object, or a part of one. Its methods take a missing or mistyped value for
// an empty one: refusing a malformed manifest is the API server's job.
type Mapping map[string]any

// At returns the mapping at a path, or nil.
func (t Mapping) At(path ...string) Mapping {
	for _, key := range path {
		t, _ = t[key].(map[string]any)
	}
	return t
}

// Ensure returns the mapping at a path, and adds whatever is missing on the way.
func (t Mapping) Ensure(path ...string) Mapping {
	for _, key := range path {
		if t.At(key) == nil {
			t[key] = map[string]any{}
		}
		t = t.At(key)
	}
	return t
}

// Items returns the mappings in the list under a key.
func (t Mapping) Items(key string) []Mapping {
	list, _ := t[key].([]any)
	var all []Mapping
	for _, item := range list {
		if mapping, ok := item.(map[string]any); ok {
			all = append(all, mapping)
		}
	}
	return all
}

func (t Mapping) Text(key string) string {
	text, _ := t[key].(string)
	return text
}

// Drop removes keys, and returns those that had a value.
func (t Mapping) Drop(keys ...string) []string {
	var had []string
	for _, key := range keys {
		if t[key] != nil {
			had = append(had, key)
		}
		delete(t, key)
	}
	return had
}

// Number returns an integer, or fallback if there is none.
func (t Mapping) Number(key string, fallback int64) int64 {
	if n, ok := t[key].(int64); ok {
		return n
	}
	return fallback
}

// DropItems removes the mappings that match from the list under a key, and the key with the last of them.
func (t Mapping) DropItems(key string, match func(Mapping) bool) (dropped bool) {
	list, _ := t[key].([]any)
	kept := slices.DeleteFunc(list, func(item any) bool {
		mapping, ok := item.(map[string]any)
		return ok && match(mapping)
	})
	if dropped = len(kept) < len(list); dropped && len(kept) == 0 {
		delete(t, key)
	} else if dropped {
		t[key] = kept
	}
	return dropped
}

// Add appends to the list under a key.
func (t Mapping) Add(key string, item map[string]any) {
	list, _ := t[key].([]any)
	t[key] = append(list, item)
}

// PerCase is a string of ours in a manifest, in which the scenario replaces ${ns} by the check's namespace.
type PerCase string

// copyValue makes a deep copy without the null fields. For a scenario, it escapes the user's strings and not ours.
func copyValue(value any, forScenario bool) any {
	switch v := value.(type) {
	case string:
		if forScenario {
			return scenarios.Escape(v)
		}
	case PerCase:
		if forScenario {
			return string(v)
		}
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = copyValue(item, forScenario)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			if item != nil {
				out[copyValue(key, forScenario).(string)] = copyValue(item, forScenario)
			}
		}
		return out
	}
	return value
}

func (t Mapping) Clone() Mapping { return copyValue(map[string]any(t), false).(map[string]any) }
