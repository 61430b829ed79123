package fake

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/scenarios"
)

// Scenario loads one named s, of the gate G and with a few objects, from the keys that follow those.
func Scenario(tb testing.TB, more string) *scenarios.Scenario {
	tb.Helper()
	all, err := scenarios.Parse("s.yaml", []byte(`apiVersion: gatematrix/v1
kind: Scenario
name: s
gate: G
objects:
  config: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {app: a}}, data: {colour: red}}
  secret: {apiVersion: v1, kind: Secret, stringData: {word: opens-nothing-at-all}}
  pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main}]}}
  volume: {apiVersion: v1, kind: PersistentVolume, metadata: {name: "own-${ns}"}}
  definition:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    spec: {group: example.test, names: {kind: Widget}, versions: [{name: v1, served: true}, {name: v0, served: false}]}
  widget: {apiVersion: example.test/v1, kind: Widget, spec: {containers: [{name: main}]}}
`+more))
	require.NoError(tb, err)
	return all[0]
}
