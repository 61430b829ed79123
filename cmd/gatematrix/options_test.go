package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/scenarios"
)

func TestTheCommandToRunACaseAgain(t *testing.T) {
	file := func(name string) *scenarios.Scenario {
		return &scenarios.Scenario{Name: "demo", Pos: scenarios.Pos{File: name}}
	}
	manifests := &probeFlags{gates: []string{"A", "B"}, paths: []string{"my pod.yaml"}, components: []string{"kubelet"}}
	for _, test := range []struct {
		args     []string
		scenario *scenarios.Scenario
		subject  func(*scenarios.Scenario) []string
		want     string
	}{
		{nil, &scenarios.Scenario{Name: "demo", Bundled: true}, runSubject, "run demo --kubernetes 1.34.3"},
		{[]string{"--provider=local"}, file("a b;.yaml"), runSubject, "run 'a b;.yaml' --provider local --kubernetes 1.34.3"},
		{[]string{"--image=mine:1"}, file("-x.yaml"), runSubject, "run ./-x.yaml --image mine:1"},
		{nil, nil, manifests.subject, "probe --gate A,B -f 'my pod.yaml' --components kubelet --kubernetes 1.34.3"},
	} {
		var flags runFlags
		command := &cobra.Command{}
		flags.register(command)
		require.NoError(t, command.ParseFlags(test.args))
		options, err := flags.options(t.Context(), nil, test.subject)
		require.NoError(t, err)
		assert.Equal(t, "gatematrix "+test.want+" --case kubelet=on", options.Again(test.scenario, "1.34.3", "kubelet=on"))
	}
}

func TestGateRows(t *testing.T) {
	gates := map[string]clusters.Gate{"SleepAction": {Enabled: true}, "Asleep": {Stage: "ALPHA"}, "Other": {}}
	bundled := []*scenarios.Scenario{{Name: "one", Gates: []string{"SleepAction"}}, {Name: "two", Gates: []string{"Other", "SleepAction"}}}
	assert.Equal(t, [][]string{
		{"Asleep", "1.33.4", "ALPHA", "off", ""},
		{"SleepAction", "1.33.4", "GA", "on", "one,two"},
	}, gateRows(gateEntries("1.33.4", gates, bundled, []string{"sLeep"}))[1:])
}
