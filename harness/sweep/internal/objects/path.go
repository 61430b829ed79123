package objects

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Manifest is an object of any kind, as JSON decodes it.
type Manifest = map[string]any

// Path leads to a value by field names, map keys and list indexes.
type Path []string

var (
	plainStep = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	indexStep = regexp.MustCompile(`^\d+$`)
)

// String reads "spec.containers[0].name".
func (p Path) String() string { return strings.TrimPrefix(p.format("", ""), ".") }

// CEL is an expression for the value below self, as an optional.
func (p Path) CEL() string { return p.format("self", "?") }

func (p Path) format(text, optional string) string {
	for _, step := range p {
		switch {
		case indexStep.MatchString(step):
			text += "[" + optional + step + "]"
		case plainStep.MatchString(step):
			text += "." + optional + step
		default:
			text += "[" + optional + strconv.Quote(step) + "]"
		}
	}
	return text
}

// With returns a longer path that shares nothing with p.
func (p Path) With(steps ...string) Path { return slices.Concat(p, steps) }

// Within reports whether p is outer or lies below it.
func (p Path) Within(outer Path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// field returns the last step that is no index.
func (p Path) field() string {
	for _, step := range slices.Backward(p) {
		if !indexStep.MatchString(step) {
			return step
		}
	}
	return ""
}

// ParentField returns the name of the field that holds the path's last field: containers, for spec.containers[0].name.
func (p Path) ParentField() string { return parentOf(p).field() }

// Get returns the value at the path, or nil.
func (p Path) Get(value any) any {
	for _, step := range p {
		switch container := value.(type) {
		case Manifest:
			value = container[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(container) {
				return nil
			}
			value = container[i]
		default:
			return nil
		}
	}
	return value
}

// Without returns a copy of object that lacks the field at the path, or the whole list if the path ends in an index.
func (p Path) Without(object Manifest) Manifest {
	for len(p) > 1 && indexStep.MatchString(p[len(p)-1]) {
		p = p[:len(p)-1]
	}
	object = Clone(object)
	if parent, ok := p[:len(p)-1].Get(object).(Manifest); ok {
		delete(parent, p[len(p)-1])
	}
	return object
}

// Clone returns a deep copy.
func Clone(object Manifest) Manifest { return runtime.DeepCopyJSON(object) }

// JSON is the same text for equal values.
func JSON(value any) string {
	text, _ := json.Marshal(value) // Manifests hold only what JSON can express.
	return string(text)
}

// Walk visits every value below a value, parents first and in a fixed order, and descends where visit returns true.
func Walk(value any, visit func(Path, any) bool) { walk(nil, value, visit) }

func walk(at Path, value any, visit func(Path, any) bool) {
	enter := func(step string, child any) {
		if next := at.With(step); child != nil && visit(next, child) {
			walk(next, child, visit)
		}
	}
	switch container := value.(type) {
	case Manifest:
		for _, key := range slices.Sorted(maps.Keys(container)) {
			enter(key, container[key])
		}
	case []any:
		for i, item := range container {
			enter(strconv.Itoa(i), item)
		}
	}
}

// Missing lists the outermost paths that have a value in one object and none in another.
func Missing(have, lack Manifest) []Path {
	var missing []Path
	Walk(have, func(at Path, _ any) bool {
		if at.Get(lack) == nil {
			missing = append(missing, at)
			return false
		}
		return true
	})
	return missing
}
