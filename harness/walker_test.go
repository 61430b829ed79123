package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestTroubleAfterTheLastPhaseIsAnErrorOfThatPhase(t *testing.T) {
	c := concluded(t, "", passed)
	(&walker{position: 1}).cutShort(t.Context(), c, erred)
	assert.True(t, c.has(report.Error))
}
