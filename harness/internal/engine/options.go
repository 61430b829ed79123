// Package engine puts a run together: it plans, schedules, and writes the reports.
// Modes such as probe build scenarios, run them through it, and read the records.
package engine

import (
	"context"
	"regexp"

	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/internal/walk"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Options is harness.Options in the engine's own types.
type Options struct {
	plan.Options
	Checks       *regexp.Regexp
	Out, Version string
	Records      string
	FailFast     bool

	Again    func(s *scenarios.Scenario, release, caseID string) string
	Keep     func(context.Context, []Kept)
	Progress func(schedule.Event)
	Observe  func(Observation)
}

// Kept is a cluster that outlives its run.
type Kept struct {
	Kubeconfig, State string
	Namespaces        []walk.Namespace
}
