package matrix

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func phaseNames(c Case) []string {
	var names []string
	for _, phase := range c.Phases {
		names = append(names, phase.String())
	}
	return names
}

func TestCrossOrdersAxesAndHoldsTheLastState(t *testing.T) {
	cases := standardCases(Kubelet, APIServer)
	require.Len(t, cases, 25)
	assert.Equal(t, "apiserver=enable,kubelet=re-enable", cases[14].ID)
	assert.Equal(t, []string{"apiserver off, kubelet on", "apiserver on, kubelet off", "apiserver on, kubelet on"}, phaseNames(cases[14]))
	assert.True(t, cases[0].AllOff())
	assert.False(t, cases[2].AllOff())
}

func TestARestartIsNotHeld(t *testing.T) {
	cases := Cross([]Axis{
		{APIServer, []Sequence{{"bounce", []State{{On: true}, {On: true, Restart: true}}}}},
		{Kubelet, []Sequence{{"upgrade", []State{{Absent: true, Release: "1.32.3"}, {}, {On: true}}}}},
	}, nil)
	assert.Equal(t, []string{"apiserver on, kubelet absent@1.32.3", "apiserver on (restarted), kubelet off", "apiserver on, kubelet on"}, phaseNames(cases[0]))
	assert.True(t, cases[0].NamesRelease())
}

func TestCrossLeavesOutExclusions(t *testing.T) {
	axes := []Axis{{APIServer, Standard()}, {Kubelet, Standard()}}
	assert.Len(t, Cross(axes, []Selector{{APIServer: "off"}, {APIServer: "on", Kubelet: "disable"}}), 19)
	assert.Empty(t, Cross(nil, nil))
}
