package control

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/clusters"
)

func TestAgree(t *testing.T) {
	reported := clusters.Confirmation{Release: "1.33.4-dirty", Source: "metric", Gates: map[string]clusters.Gate{"A": {Enabled: true}}}
	want := func(release, gate string, enabled bool) clusters.Settings {
		return clusters.Settings{Release: release, Gates: map[string]bool{gate: enabled}}
	}
	assert.NoError(t, checkConfirmation(reported, want("1.33.4", "A", true)))
	assert.ErrorContains(t, checkConfirmation(reported, want("1.33.4", "A", false)), "reports A=true")
	assert.ErrorContains(t, checkConfirmation(reported, want("1.33.4", "B", false)), "does not report B")
	assert.ErrorContains(t, checkConfirmation(reported, want("1.33.5", "A", true)), "not 1.33.5")
}
