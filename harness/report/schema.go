package report

import _ "embed"

//go:embed report.schema.json
var schema string

// Schema returns the JSON Schema of report.json.
func Schema() []byte { return []byte(schema) }
