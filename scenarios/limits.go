package scenarios

import "time"

// The limits are far above real use. docs/scenarios.md states them.
const (
	maxFileBytes       = 1 << 20
	maxDepth           = 100
	maxExpandedNodes   = 200_000
	maxExpandedBytes   = 16 << 20
	maxCases           = 10_000
	maxListed          = 1000 // sequences, and exclusions
	maxStates          = 16
	maxExpressions     = 5000
	maxExpressionBytes = 8192
	maxEffort          = 5_000_000 // of checking one expression's types; see checkingEffort
	maxFileEffort      = 50_000_000
	maxCompileTime     = 10 * time.Second // for a file's expressions and patterns
	maxCost            = 5_000_000
	maxEvalTime        = 10 * time.Second
	maxDuration        = time.Hour
	maxErrors          = 100
)
