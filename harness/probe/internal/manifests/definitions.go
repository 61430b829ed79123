package manifests

// Definition is what a CustomResourceDefinition in the input says of its kind.
type Definition struct {
	Present, clusterScoped bool
	Versions               []Mapping
}

// definitions is keyed by group and kind, and has an entry without a kind for each group.
func definitions(all []*Manifest) map[Identity]Definition {
	defined := map[Identity]Definition{}
	for _, m := range all {
		if spec := m.Object.At("spec"); m.Is("CustomResourceDefinition") {
			defined[Identity{Group: spec.Text("group"), Kind: spec.At("names").Text("kind")}] = Definition{true, spec["scope"] == "Cluster", spec.Items("versions")}
			defined[Identity{Group: spec.Text("group")}] = Definition{Present: true}
		}
	}
	return defined
}

// DefinitionOf returns the definition of a custom resource's kind. It is empty for any other object.
func (a *App) DefinitionOf(m *Manifest) Definition {
	return a.defined[Identity{Group: m.Group, Kind: m.Kind}]
}

// DropDescriptions leaves a property that is named description, which is no string, and the values that a schema holds.
func DropDescriptions(value any) {
	schema, _ := value.(map[string]any)
	for key, item := range schema {
		if _, isText := item.(string); isText && key == "description" {
			delete(schema, key)
		} else if key != "default" {
			DropDescriptions(item)
		}
	}
}
