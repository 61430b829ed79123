package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/matrix"
)

func TestOnlyAChecksOwnStepsNotice(t *testing.T) {
	notices := func(c *caseRun) int {
		m := Mutation{axes: map[matrix.Component]notice{}, checks: map[string]notice{}}
		m.see(matrix.APIServer, c.result)
		return len(m.axes) + len(m.checks)
	}
	assert.Equal(t, 2, notices(concluded(t, "", failed)))
	assert.Zero(t, notices(concluded(t, "", passed, looping)), "an invariant")
	assert.Zero(t, notices(concluded(t, "{check: c, message: boom, reason: r}", passed)), "a known entry that matches nothing")
}
