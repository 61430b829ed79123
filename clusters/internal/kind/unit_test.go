package kind

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters/internal/control"
)

func TestDescribe(t *testing.T) {
	for properties, want := range map[string]control.Process{
		"InvocationID=a\nExecMainCode=0\nExecMainStatus=0\nState=S": {ID: "a"},
		"InvocationID=a\nExecMainCode=0\nExecMainStatus=0\nState=T": {ID: "a", Frozen: true},
		"InvocationID=a\nExecMainCode=1\nExecMainStatus=0\nState=":  {ID: "a", Exited: true},
		"InvocationID=a\nExecMainCode=1\nExecMainStatus=2\nState=":  {ID: "a", Exited: true, Code: 2},
		"InvocationID=a\nExecMainCode=2\nExecMainStatus=15\nState=": {ID: "a", Exited: true, Code: 143},
		"InvocationID=b\nExecMainCode=0\nExecMainStatus=0\nState=S": {ID: "a", Exited: true, Code: 137},
	} {
		assert.Equal(t, want, (&launch{id: "a"}).describe(properties), properties)
	}
}

func TestThawedProcessStaysFrozen(t *testing.T) {
	l := launch{id: "a"}
	l.describe("InvocationID=a\nExecMainCode=0\nState=T")
	assert.True(t, l.describe("InvocationID=a\nExecMainCode=0\nState=S").Frozen)
}

func TestParseFlags(t *testing.T) {
	flags, err := parseFlags([]string{"--feature-gates=KubeletInUserNamespace=true", "--node-labels="})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"feature-gates": "KubeletInUserNamespace=true", "node-labels": ""}, flags)

	_, err = parseFlags([]string{"--config", "file"})
	assert.ErrorContains(t, err, `"--config"`)
}
