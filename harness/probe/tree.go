package probe

import "slices"

// tree is a mapping in a manifest. Its methods take a missing or mistyped value for
// an empty one: refusing a malformed manifest is the API server's job.
type tree map[string]any

// at returns the mapping at a path, or nil.
func (t tree) at(path ...string) tree {
	for _, key := range path {
		t, _ = t[key].(map[string]any)
	}
	return t
}

// made returns the mapping at a path, and adds whatever is missing on the way.
func (t tree) made(path ...string) tree {
	for _, key := range path {
		if t.at(key) == nil {
			t[key] = map[string]any{}
		}
		t = t.at(key)
	}
	return t
}

// each returns the mappings in the list under a key.
func (t tree) each(key string) []tree {
	list, _ := t[key].([]any)
	var all []tree
	for _, item := range list {
		if mapping, ok := item.(map[string]any); ok {
			all = append(all, mapping)
		}
	}
	return all
}

func (t tree) text(key string) string {
	text, _ := t[key].(string)
	return text
}

// drop removes keys, and returns those that had a value.
func (t tree) drop(keys ...string) []string {
	var had []string
	for _, key := range keys {
		if t[key] != nil {
			had = append(had, key)
		}
		delete(t, key)
	}
	return had
}

// number returns an integer, or fallback if there is none.
func (t tree) number(key string, fallback int64) int64 {
	if n, ok := t[key].(int64); ok {
		return n
	}
	return fallback
}

// dropItems removes the mappings that match from the list under a key, and the key with the last of them.
func (t tree) dropItems(key string, match func(tree) bool) (dropped bool) {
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

// add appends to the list under a key.
func (t tree) add(key string, item map[string]any) {
	list, _ := t[key].([]any)
	t[key] = append(list, item)
}

// perCase is a string of ours in a manifest, in which the scenario replaces ${ns} by the check's namespace.
type perCase string

// copyValue makes a deep copy without the null fields. For a scenario, it escapes the user's strings and not ours.
func copyValue(value any, forScenario bool) any {
	switch v := value.(type) {
	case string:
		if forScenario {
			return escape(v)
		}
	case perCase:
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

func (t tree) clone() tree { return copyValue(map[string]any(t), false).(map[string]any) }
