package scenarios

import (
	"iter"
	"reflect"
	"strings"
)

// keySet holds the keys that a mapping may have, and those that it must have.
type keySet struct{ valid, required []string }

var (
	scenarioKeys = keysOf(reflect.TypeFor[Document]())
	matrixKeys   = keysOf(reflect.TypeFor[MatrixSpec]()) // without the axes
	clusterKeys  = keysOf(reflect.TypeFor[ClusterSpec]())
	settingsKeys = keysOf(reflect.TypeFor[SettingsSpec]())
	imageKeys    = keysOf(reflect.TypeFor[ImageSpec]())
	checkKeys    = keysOf(reflect.TypeFor[CheckSpec]())
	stepKeys     = keysOf(reflect.TypeFor[StepSpec]())
	knownKeys    = keysOf(reflect.TypeFor[KnownSpec]())
	causeKeys    = keysOf(reflect.TypeFor[CauseSpec]())
)

// keysOf returns the keys of Document, or of one of its parts.
func keysOf(t reflect.Type) (keys keySet) {
	for key, field := range keyedFields(t) {
		keys.valid = append(keys.valid, key)
		if !strings.Contains(field.Tag.Get("yaml"), ",omitempty") {
			keys.required = append(keys.required, key)
		}
	}
	return keys
}

// keyedFields yields the fields of a struct that have a key in the file, including those of embedded structs.
func keyedFields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" && !yield(key, field) {
				return
			}
		}
	}
}
