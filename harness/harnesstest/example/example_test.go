// Package example shows how a project runs its own scenarios under `go test`.
// Copy this folder, and put your scenario files in testdata.
package example

import (
	"testing"

	"github.com/gatematrix/gatematrix/harness/harnesstest"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

// One case alone: go test -run 'TestGates/sleep-hook/apiserver=disable'
func TestGates(t *testing.T) {
	harnesstest.Run(t, harnesstest.Options{Provider: "local", Kubernetes: "1.33.4"}, "testdata")
}
