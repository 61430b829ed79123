// Package harness runs scenarios on clusters, and turns what it sees into verdicts.
package harness

import (
	"context"
	"fmt"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Options says what to run, and how.
type Options struct {
	Provider clusters.Provider
	// Releases are as Provider.Prepare takes them. There must be at least one.
	Releases []string
	// Cases keeps the cases that any selector matches. Default: all.
	Cases []matrix.Selector
	// Out is the folder for reports and logs.
	Out string
	// Parallel is the most clusters at once. Default: from the cores and memory that the process may use.
	Parallel int
	// Isolate gives each case a cluster of its own.
	Isolate bool
	// ShardIndex, from 0, picks one of ShardCount parts. Default: one part.
	ShardIndex, ShardCount int
	// DryRun prepares a plan that can only be described. Provider may then be nil, and is asked only for its Name and MixesReleases.
	DryRun bool
	// Version is that of gatematrix, for the report.
	Version string

	// The callbacks are optional.

	// Again returns the command that runs one case alone.
	Again func(s *scenarios.Scenario, release, caseID string) string
	// Keep is called once the reports are written. The last clusters, at most Parallel, live until it returns.
	Keep func(ctx context.Context, kubeconfigs []string)
	// Progress is called for one event at a time.
	Progress func(Event)
	// Observe is called for each phase of a finished case, one at a time. With it,
	// a refused create is something to observe: it neither fails nor ends its list.
	Observe func(Observation)
}

// Event is a step forward in a run.
type Event struct {
	Scenario, Release string
	// Cluster numbers the run's clusters from 1.
	Cluster int
	// Activity says what the cluster does now. It is empty when the cluster is done, or Case is set.
	Activity string
	// Case is a case that has got its verdict.
	Case        *report.Case
	Done, Total int
}

// Observation is what a case's objects were like when a phase had settled.
type Observation struct {
	Release string
	// History holds the phases so far, the observed one last.
	History []matrix.Phase
	Results []report.Result
	Objects []Observed
}

// Observed is an object that a step created, or one that such an object owns.
type Observed struct {
	// Root is the key, in the scenario's objects, of the one that the step created.
	Root    string
	Owned   bool
	Content map[string]any
}

// UsageError says that what was asked for cannot run. No check has run.
type UsageError struct{ message string }

func (e *UsageError) Error() string { return e.message }

func usagef(format string, args ...any) error { return &UsageError{fmt.Sprintf(format, args...)} }

// cores follows the process's cgroup quota and CPU affinity, as the Go runtime does.
func cores() int { return runtime.GOMAXPROCS(0) }

// defaultParallel runs several clusters to a core, since most of a phase is waiting.
func defaultParallel(c costs) int {
	parallel := c.clustersPerCore * cores()
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); err == nil {
			parallel = int(min(uint64(parallel), bytes/c.memory))
		}
	}
	return max(parallel, 1)
}
