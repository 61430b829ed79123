package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/matrix"
)

func TestParseSelector(t *testing.T) {
	among := []*Scenario{parseOne(t, replaced("[off, on]", "[off, on]\n  exclude: ['apiserver=off,kubelet=on']"))}
	selector, err := ParseSelector("kube-apiserver=Re-Enable, kubelet = true", among)
	require.NoError(t, err)
	assert.Equal(t, matrix.Selector{matrix.APIServer: "re-enable", matrix.Kubelet: "on"}, selector)

	for text, want := range map[string]string{
		"":                         "is not COMPONENT=SEQUENCE",
		"apisever=on":              `did you mean "apiserver"?`,
		"apiserver=disabled":       `did you mean "disable"?`,
		"kubelet=enable":           "choose from off, on",
		"scheduler=on":             "scheduler is not an axis",
		"kubelet=on,kubelet=off":   "named twice",
		"apiserver=off,kubelet=on": "matches nothing",
	} {
		_, err := ParseSelector(text, among)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestNearest(t *testing.T) {
	valid := []string{"PodLifecycleSleepActionAllowZero", "PodLifecycleSleepAction", "EnvFiles"}
	for name, want := range map[string]string{
		"podlifecyclesleepaction": "PodLifecycleSleepAction",
		"SleepAction":             "PodLifecycleSleepAction",
		"EnvFlies":                "EnvFiles",
		"Sidecars":                "",
		"":                        "",
	} {
		assert.Equal(t, want, Nearest(name, valid), name)
	}
}
