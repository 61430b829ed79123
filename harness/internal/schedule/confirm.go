package schedule

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// All of this file runs under the run's lock.

const neverConfirmed = " (on a shared cluster; the run ended before it could be confirmed alone)"

// finish takes a case's verdict, unless sharing a cluster could have decided it.
func (r *Run) finish(t task, cluster int, c attempt) {
	j := t.job
	switch {
	case j.added != nil:
		r.finishAdded(j, c)
	case c.Stopped && t.sharedAttempt != nil:
		r.dropped(t)
	case c.Stopped && r.halted: // it is reported as not run
	case c.Stopped && c.Result.Shared:
		c.Doubt(neverConfirmed)
		r.publish(j, cluster, c)
	case t.sharedAttempt != nil && judge.Agrees(t.sharedAttempt.Case, c.Case):
		c.Case = judge.Confirm(t.sharedAttempt.Case, c.Case, nil)
		r.publish(j, cluster, c)
	case t.sharedAttempt != nil:
		j.failedOnlyShared = append(j.failedOnlyShared, [2]attempt{*t.sharedAttempt, c})
	case c.Doubtful() && !r.Unconfirmed:
		if !c.Crowded {
			r.announceFailure(j, cluster, c.SoFar())
		}
		again, at := task{job: j, walk: matrix.Isolate([]matrix.Case{c.Case.Case})[0], sharedAttempt: &c}, len(r.queue)
		if r.FailFast {
			at = 0
		}
		r.queue = slices.Insert(r.queue, at, again)
		r.wake.Broadcast()
	default:
		r.publish(j, cluster, c)
	}
}

// dropped keeps what the shared run saw of a case that will not be run alone after all.
func (r *Run) dropped(t task) {
	if c := t.sharedAttempt; c != nil && !r.halted {
		c.Doubt(neverConfirmed)
		r.publish(t.job, 0, *c)
	}
}

// decideSharedOnlyFailures decides the cases that failed only when shared, now that all others are known.
func (r *Run) decideSharedOnlyFailures() {
	for _, j := range r.jobs {
		var found []report.Result
		for _, c := range j.finished {
			found = slices.Concat(found, judge.With(c.Result, report.Fail), judge.With(c.Result, report.Known))
		}
		for _, pair := range j.failedOnlyShared {
			shared, alone := pair[0], pair[1]
			if judge.Confirm(shared.Case, alone.Case, found) == alone.Case {
				r.publish(j, 0, alone)
			} else {
				r.publish(j, 0, shared)
			}
		}
	}
}

// announceFailure shows a failure when it is first seen, once for each case.
func (r *Run) announceFailure(j *job, cluster int, c report.Case) {
	if j.added == nil && !j.announced[c.ID] && len(judge.With(c, report.Fail)) > 0 {
		j.announced[c.ID] = true
		r.finishResult(j, &c)
		r.Send(j.event(Event{Cluster: cluster, Unconfirmed: &c}))
	}
}

// finishResult hides the secrets in a result, and adds the command that runs its case again.
func (r *Run) finishResult(j *job, c *report.Case) {
	j.shared.Secrets.Case(c)
	if r.Again != nil && j.Skipped[c.ID] == "" {
		c.Again = r.Again(j.Job, c.ID)
	}
}

func (r *Run) publish(j *job, cluster int, c attempt) {
	r.finishResult(j, &c.Result)
	if r.Finished != nil {
		if r.Finished(c.Case) {
			j.stop()
		}
		r.finishResult(j, &c.Result) // for what Finished has added
	}
	j.finished[c.ID] = c
	r.Publish(j.event(Event{Cluster: cluster, Case: &c.Result}))
	r.events.send(func() {
		r.saveRecords(j, c.Case)
		c.DropRecords()
	})
}
