// Package report is the stored format of a run's results, report.json: its types, the
// verdict and exit code that follow from them, and reading, merging and comparing reports.
package report

import (
	"time"

	"github.com/gatematrix/gatematrix/matrix"
)

// FormatVersion is the version of report.json that this release writes.
const FormatVersion = 1

// Verdict is the outcome of a result, a case or a scenario.
type Verdict string

// The verdicts. Error means that the harness could not tell.
const (
	Pass  Verdict = "pass"
	Fail  Verdict = "fail"
	Known Verdict = "known"
	Skip  Verdict = "skip"
	Error Verdict = "error"
)

// Worst returns the worse verdict, in the order error, fail, known, pass, skip.
// Anything else counts as an error.
func Worst(a, b Verdict) Verdict {
	for _, v := range []Verdict{Skip, Pass, Known, Fail} {
		if a == v && b.valid() {
			return b
		}
		if b == v && a.valid() {
			return a
		}
	}
	return Error
}

func (v Verdict) valid() bool {
	return v == Pass || v == Fail || v == Known || v == Skip || v == Error
}

// Report is the content of report.json.
type Report struct {
	FormatVersion int `json:"formatVersion"`
	// Version is that of gatematrix.
	Version     string    `json:"gatematrixVersion,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Shard       *Shard    `json:"shard,omitempty"`
	Stats       Stats     `json:"stats"`
	// Invariants explains the names that results use.
	Invariants []Invariant `json:"invariants,omitempty"`
	Scenarios  []Scenario  `json:"scenarios"`
}

// Invariant is a rule that every case is held to, whatever its checks say.
type Invariant struct {
	Name string `json:"name"`
	// Rule says in one sentence what must hold.
	Rule string `json:"rule"`
}

// Shard says which part of a run a report holds. It lists only its own cases.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Plan is a digest of the whole run's scenarios and cases, the same in every shard.
	Plan string `json:"plan"`
}

// IsOneOfSeveral reports whether other shards hold the rest of the run. s may be nil.
func (s *Shard) IsOneOfSeveral() bool { return s != nil && s.Count > 1 }

// Stats is what a run cost.
type Stats struct {
	Seconds     float64 `json:"seconds"`
	Clusters    int     `json:"clusters"`
	Transitions int     `json:"transitions"`
	// Profile is summed over all clusters.
	Profile Timing `json:"profile,omitzero"`
}

// Timing says where the time went, in seconds.
type Timing struct {
	// Queued is the wait for a free core before a boot or a flip.
	Queued  float64 `json:"queued,omitempty"`
	Boot    float64 `json:"boot,omitempty"`
	Flip    float64 `json:"flip,omitempty"`
	Barrier float64 `json:"barrier,omitempty"`
	Steps   float64 `json:"steps,omitempty"`
	Settle  float64 `json:"settle,omitempty"`
	Cleanup float64 `json:"cleanup,omitempty"`
}

// Add adds other to t.
func (t *Timing) Add(other Timing) {
	t.Queued += other.Queued
	t.Boot += other.Boot
	t.Flip += other.Flip
	t.Barrier += other.Barrier
	t.Steps += other.Steps
	t.Settle += other.Settle
	t.Cleanup += other.Cleanup
}

// Scenario is one scenario on one release. Name and Kubernetes together identify it.
type Scenario struct {
	Name   string   `json:"name"`
	Title  string   `json:"title,omitempty"`
	KEP    int      `json:"kep,omitempty"`
	Source string   `json:"source,omitempty"`
	Gates  []string `json:"gates,omitempty"`
	// File is the path as the user gave it, or for a bundled scenario its path in gatematrix's repository.
	File       string `json:"file,omitempty"`
	Bundled    bool   `json:"bundled,omitempty"`
	Digest     string `json:"digest,omitempty"`
	Kubernetes string `json:"kubernetes"`
	Provider   string `json:"provider"`
	Axes       []Axis `json:"axes,omitempty"`
	// Verdict is the worst of its cases, but skip in place of pass when NotInRelease.
	Verdict Verdict `json:"verdict,omitempty"`
	// Reason says why all of it was skipped.
	Reason       string `json:"reason,omitempty"`
	NotInRelease bool   `json:"notInRelease,omitempty"`
	// Defaults holds, for each component off the axes, the gates' states that it reported.
	Defaults map[string]map[string]bool `json:"defaults,omitempty"`
	// Selection says what --check and --case left out. A report from before it was stored has none.
	Selection *Selection `json:"selection,omitempty"`
	// EmulatedVersion is the minor that the control plane emulated, if any.
	EmulatedVersion string `json:"emulatedVersion,omitempty"`
	// OnlyRestarts says that it has no gate, no settings that change and no second release.
	OnlyRestarts bool `json:"onlyRestarts,omitempty"`
	// OtherSettings says that the scenario gives the components settings besides its gates.
	OtherSettings bool `json:"otherSettings,omitempty"`
	// Settings names them. A report from before it was stored has none.
	Settings *Settings `json:"settings,omitempty"`
	// Notes tell the reader of what else was set, such as gates turned off along with the scenario's.
	Notes []string `json:"notes,omitempty"`
	// Warnings are doubts about the scenario itself. They change no verdict, but fail a strict run.
	Warnings []string `json:"warnings,omitempty"`
	// Evidence lists the signs that the gate did something. Without any, a pass says little.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Sweep is set when a sweep wrote the scenario.
	Sweep *Sweep `json:"sweep,omitempty"`
	// Probe is set when the scenario was made from an application's manifests.
	Probe *Probe `json:"probe,omitempty"`
	Cases []Case `json:"cases"`
}

// Switched is what a sentence calls the thing that goes on and off.
func (s *Scenario) Switched() string {
	if len(s.Gates) == 0 {
		return "the feature"
	}
	return "the gate"
}

// Selection says how much of a scenario, and of its feature, a run was asked for.
type Selection struct {
	// ScenarioCases is the number of cases in the whole scenario. A report has fewer after --case, or as one shard.
	ScenarioCases int `json:"scenarioCases"`
	// ChecksLeftOut names the checks that --check did not match.
	ChecksLeftOut []string `json:"checksLeftOut,omitempty"`
	// ScenariosLeftOut names the run's other scenarios with the same KEP or a same gate, of which nothing was selected.
	ScenariosLeftOut []string `json:"scenariosLeftOut,omitempty"`
}

// Axis is a component with the names of its sequences, in the scenario's order.
type Axis struct {
	Component string   `json:"component"`
	Sequences []string `json:"sequences"`
}

// Case is one cell of the matrix.
type Case struct {
	ID string `json:"id"`
	// Sequences holds the name of each axis's sequence.
	Sequences map[matrix.Component]string `json:"sequences,omitempty"`
	Verdict   Verdict                     `json:"verdict"`
	// Reason explains a skip or an error of the whole case.
	Reason string `json:"reason,omitempty"`
	// Again is the command that runs this case alone.
	Again string `json:"again,omitempty"`
	// Logs is the folder of its cluster's logs, relative to the report. Each is COMPONENT.log.
	Logs string `json:"logs,omitempty"`
	// Shared says that other cases ran on its cluster.
	Shared bool `json:"shared,omitempty"`
	// Rerun says that it failed on a shared cluster, and that these results are from running it alone.
	Rerun     bool       `json:"rerun,omitempty"`
	Seconds   float64    `json:"seconds,omitempty"`
	WriteRate *WriteRate `json:"writeRate,omitempty"`
	Phases    []Phase    `json:"phases"`
}

// WriteRate counts the components' status writes to a case's objects.
type WriteRate struct {
	StatusWrites int `json:"statusWrites"`
	// Objects counts each object that has a status once for every phase in which it existed.
	Objects   int     `json:"objects"`
	PerObject float64 `json:"perObject"`
	// Baseline is PerObject of the case in which every axis is "off", if that ran with objects.
	// It includes the writes that start and stop pods, so it differs with the steps that a case runs.
	Baseline *float64 `json:"baseline,omitempty"`
	// Idle is the status writes per object and minute once the objects had come to rest. A write loop shows here.
	Idle *float64 `json:"idle,omitempty"`
	// IdleBaseline is Idle of the case in which every axis is "off".
	IdleBaseline *float64 `json:"idleBaseline,omitempty"`
}

// Phase is one position of a case. Its maps are keyed by component.
type Phase struct {
	Gates map[string]bool `json:"gates"`
	// Absent lists the axes whose release lacks the gate.
	Absent []string `json:"absent,omitempty"`
	// Releases holds the version that each component reported.
	Releases map[string]string `json:"releases,omitempty"`
	// Confirmed says how each axis's state was confirmed: "metric", "configz" or
	// "arguments". It is empty when the phase was never reached.
	Confirmed map[string]string `json:"confirmed,omitempty"`
	// Restarted lists the components restarted on entering it, from the second phase on.
	Restarted []string `json:"restarted,omitempty"`
	Exits     []Exit   `json:"exits,omitempty"`
	Timing    Timing   `json:"timing,omitzero"`
	Results   []Result `json:"results"`

	Changes      []Change     `json:"changes,omitempty"`
	Leftovers    []Leftover   `json:"leftovers,omitempty"`
	LostMetrics  []LostMetric `json:"lostMetrics,omitempty"`
	StatusWrites int          `json:"statusWrites,omitempty"`
	Objects      int          `json:"objects,omitempty"`
	// IdleWrites counts the status writes made once the objects had come to rest.
	IdleWrites int `json:"idleWrites,omitempty"`
	// IdleObjectSeconds is the number of objects times the seconds for which they were watched at rest.
	IdleObjectSeconds float64 `json:"idleObjectSeconds,omitempty"`
	// Log holds the components' lines that bear on a failure.
	Log []LogLine `json:"log,omitempty"`
}

// Exit records that a component ended by itself and was started again.
type Exit struct {
	Component string `json:"component"`
	Code      int    `json:"code"`
}

// Result is the outcome of a check's steps (Check alone is set) or of an invariant
// (Invariant is set) in one phase. An invariant that holds has one result, without
// Check, and only if there was something to judge; one that is broken has a result
// for each object that broke it, and one that could not be judged has the verdict
// skip, with the reason as its message. With neither, the result is about the
// whole phase: a fault, an interruption, or a skip.
type Result struct {
	Check     string  `json:"check"`
	Invariant string  `json:"invariant"`
	Verdict   Verdict `json:"verdict"`
	Message   string  `json:"message"`
	// Object is the one that the result is about. It reads "Pod/sleeper".
	Object string `json:"object,omitempty"`
	// Cause is the part of Message that is the same in every run and for every object.
	Cause string `json:"cause,omitempty"`
	// TypedCause tells one failure from another. It is set when the verdict is fail or known.
	TypedCause Cause `json:"typedCause,omitzero"`
	// Facts may be set beside TypedCause.
	Facts Facts `json:"facts,omitzero"`
	// Follows is the message of the known failure that this one is a consequence of.
	Follows string `json:"follows,omitempty"`
	// Detail is Message without the text of the failing step.
	Detail string `json:"detail,omitempty"`
	// Stale says that the result stands for a known entry that matched no failure.
	Stale bool `json:"stale,omitempty"`
	// Line is in the scenario's file: the failing step, the check or the known entry.
	Line int `json:"line,omitempty"`
	// Component is the one most likely to have the cause in its log.
	Component string `json:"component,omitempty"`
	// Steps are those that ran. When the check failed in a step, that is the last.
	Steps []Step `json:"steps,omitempty"`
	// History is set for the first few failures of a phase that are about an object.
	History *History `json:"history,omitempty"`
	// Reason and URL come from the known entry that matched.
	Reason string `json:"reason,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Step is a step that ran.
type Step struct {
	Line int `json:"line,omitempty"`
	// Text reads "expect: has(self.status.podIP)".
	Text string `json:"text"`
	// Verb is the step's key in the scenario, such as "create" or "expect".
	Verb string `json:"verb,omitempty"`
	// Object is the key, in the scenario's objects, of what the step acts on.
	Object string `json:"object,omitempty"`
	// Says is the scenario's own sentence for what the step shows when it holds.
	Says string `json:"says,omitempty"`
	// Durations are the measured times in Says, in their order.
	Durations []Duration `json:"durations,omitempty"`
	// Restless says that the step created an object which is not expected to come to rest.
	Restless bool `json:"restless,omitempty"`
	// Ended is the object whose end a step of this phase or an earlier one has announced with `ends`. It reads "Pod/sleeper".
	// Such an entry stands in the phase in which the end came, and its Says tells of it.
	Ended string `json:"ended,omitempty"`
	// During says that the step ran in the middle of the flip that led to its phase.
	During  bool    `json:"during,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Refusal is the error of a step that was refused, as expected or not.
	Refusal string  `json:"refusal,omitempty"`
	Values  []Value `json:"values,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Warnings are those that the API server sent with its answer.
	Warnings []string `json:"warnings,omitempty"`
	// Log is the file with all that the program of a run step printed, relative to the report.
	Log string `json:"log,omitempty"`
	// Tests are those that ran, by the JUnit reports that the program wrote.
	Tests []Test `json:"tests,omitempty"`
}

// Test is one test of a program's own.
type Test struct {
	Name string `json:"name"`
	// Verdict is pass or fail.
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message,omitempty"`
}

// Duration is a time as a sentence has it, such as "20.4s", with its value.
type Duration struct {
	Text    string  `json:"text"`
	Seconds float64 `json:"seconds"`
}

// Value is a part of an expression with what it came to.
type Value struct {
	Expr  string `json:"expr"`
	Value string `json:"value"`
}

// Change is a field of an object that differs from the end of the phase before.
// Times, ids and managedFields are left out.
type Change struct {
	Check string `json:"check"`
	// Object reads "Pod/sleeper-x7k2p".
	Object string `json:"object"`
	// Path reads "status.conditions[type=Ready].status". It is empty when the object came or went.
	Path string `json:"path,omitempty"`
	// Before and After are JSON, or empty for absent. For a whole object they are "exists" or empty.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Leftover is a status field or condition that stayed after the gate went off.
type Leftover struct {
	Check  string `json:"check"`
	Object string `json:"object"`
	Path   string `json:"path"`
	Value  string `json:"value"`
	// Command is the kubectl command that clears it.
	Command string `json:"command"`
	// Stuck says that the API server would not let it be cleared.
	Stuck bool `json:"stuck,omitempty"`
}

// LostMetric is a gauge that named an object before a flip, and that neither the object nor a fresh copy has after it.
type LostMetric struct {
	Check     string `json:"check"`
	Object    string `json:"object"`
	Component string `json:"component"`
	Metric    string `json:"metric"`
}

// LogLine is one line of a component's log.
type LogLine struct {
	Component string `json:"component"`
	Text      string `json:"text"`
}
