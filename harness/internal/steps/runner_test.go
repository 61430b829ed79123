package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/scenarios"
)

func TestAPhaseWithoutStepsHasNothingToJudgeAgain(t *testing.T) {
	r := &Runner{again: &scenarios.Step{}}
	assert.NotPanics(t, func() { r.Settled(t.Context(), nil) })
}
