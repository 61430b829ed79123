package scenarios

import (
	_ "embed"
	"slices"
)

//go:embed schema.json
var schema []byte

// Schema returns a JSON Schema of the scenario format, for editors. The loader
// checks more, such as expressions and the names that steps refer to.
func Schema() []byte { return slices.Clone(schema) }
