//go:build linux

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestAPluginInAPodServesTheKubelet(t *testing.T) {
	needCluster(t)
	const id = "apiserver=on,scheduler=on"
	p := start(t, "run", "kep-4816", "--kubernetes", "1.34.3", "--case", id, "--strict").exits(0)
	assert.Equal(t, map[string]report.Verdict{id: report.Pass}, verdicts(p.report()))
	assert.Contains(t, p.printed(), "The claim gets its second choice, which the driver prepares.")
}

func TestAReviewIsAnsweredAndNotStored(t *testing.T) {
	needCluster(t)
	p := start(t, "run", "testdata/real/review.yaml", "--strict").exits(0)
	assert.Contains(t, p.printed(), "Allowed: false.")
}
