package harness

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func idleRun(o Options) *run {
	r := &run{Plan: &Plan{options: o}}
	r.wake = sync.NewCond(&r.mu)
	return r
}

func TestAFailureBesideAnErrorIsConfirmedAlone(t *testing.T) {
	r, c := idleRun(Options{}), concluded(t, "", failed, erred)
	c.result.Shared, c.job.finished = true, map[string]*caseRun{}
	r.finish(task{job: c.job}, 1, c)
	assert.Len(t, r.queue, 1)
	assert.Empty(t, c.job.finished)
}
