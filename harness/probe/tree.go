package probe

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
