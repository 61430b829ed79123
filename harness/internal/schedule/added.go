package schedule

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// The methods in this file take no lock. Call them before Wait, or from a Finished function.

// Added is a case that a mode adds to a run. It gets a cluster to itself, and its job is checked against
// the release just before it starts. Its result goes to the mode, and not to the progress or the report.
type Added struct {
	Job  *plan.Job
	Case matrix.Case
	// Logs returns the folder for the logs of its cluster, relative to the report.
	Logs func(cluster int) string
	// Finished gets its result, unless the run has been stopped. It runs under the run's lock.
	// crowded says that a pod lacked room on the node.
	Finished func(result report.Case, crowded bool)
}

// Add queues cases in the order given, before all that is waiting.
func (r *Run) Add(cases ...Added) {
	var tasks []task
	for _, added := range cases {
		j := r.newJob(added.Job)
		// The Secrets of one added case must not be masked in the causes of another.
		j.added, j.shared = &added, r.Shared.Apart()
		tasks = append(tasks, task{job: j, walk: matrix.Isolate([]matrix.Case{added.Case})[0]})
	}
	r.queue = slices.Concat(tasks, r.queue)
	r.wake.Broadcast()
}

// Expect adds to the progress's total the number of results that the mode will Publish.
func (r *Run) Expect(results int) { r.total += results }

// Publish counts the case in an event as done, and shows it. With FailFast, a failure in it ends the run.
func (r *Run) Publish(event Event) {
	r.done++
	r.Send(event)
	if r.FailFast && len(judge.With(*event.Case, report.Fail)) > 0 {
		r.halted = true
		r.halt()
	}
}

// Halted reports whether FailFast has ended the run.
func (r *Run) Halted() bool { return r.halted }

func (r *Run) finishAdded(j *job, c attempt) {
	if j.ctx.Err() == nil {
		result := j.withLeftovers(c)
		r.finishResult(j, &result)
		j.added.Finished(result, c.Crowded)
	}
}
