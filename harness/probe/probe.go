// Package probe finds out what a gate or an upgrade does to ordinary manifests, without a scenario.
//
// It reads the manifests, makes them fit to run on a small shared cluster with stand-ins for what
// they lack, and builds a scenario that creates them and expects nothing. From the records of
// that scenario's run it works out the answer: whether the application deploys and keeps
// running in each state, what differs between states, and what was not judged.
package probe

import (
	"errors"
	"fmt"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Options says what to probe.
type Options struct {
	// Gates are flipped together. In an upgrade they are optional, and are held off, and held on.
	Gates []string
	// Components are the axes. Default: the API server and the kubelet.
	Components []matrix.Component
	Files      []File
	// RunCommands lets the commands, probes and hooks of the manifests run, with the real Secrets, ConfigMaps,
	// variables and arguments. Without it, none runs, and those values are replaced.
	RunCommands bool
	// Upgrade lists the exact releases to go through, at most a minor apart. Default: none; the gates flip instead.
	Upgrade []string
	// AndBack adds the way back to the first release of Upgrade.
	AndBack bool
	// FailOn makes a failure of what is otherwise only reported.
	FailOn FailOn
}

// FailOn says which findings fail a probe, beside blockers: a refused object,
// a workload that does not run, and a broken invariant always do.
type FailOn string

// The values of FailOn. The empty one adds nothing.
const (
	// FailOnRefusal is the same as the empty value.
	FailOnRefusal FailOn = "refusal"
	// FailOnDifference adds any field that differs between states.
	FailOnDifference FailOn = "difference"
)

// File holds manifests as kubectl reads or prints them.
type File struct {
	Name string
	Data []byte
}

// Scenario returns a scenario that creates the manifests and expects nothing, which leaves the
// invariants. Run it with a Recorder's Observe. Load does both, and adds the answer to the reports.
func Scenario(o Options) (*scenarios.Scenario, error) {
	p, err := Load(o)
	if err != nil {
		return nil, err
	}
	return p.Scenario(), nil
}

// Probe is a question with its manifests read.
type Probe struct {
	question question
	app      *app
	scenario *scenarios.Scenario
}

// Load checks the options and reads the files. It needs no cluster.
func Load(o Options) (*Probe, error) {
	switch {
	case len(o.Gates) == 0 && len(o.Upgrade) == 0:
		return nil, errors.New("name a gate with --gate, or two releases with --from and --to")
	case o.FailOn != "" && o.FailOn != FailOnRefusal && o.FailOn != FailOnDifference:
		return nil, fmt.Errorf("--fail-on is %q: use %s or %s", o.FailOn, FailOnRefusal, FailOnDifference)
	}
	p := &Probe{question: question{Options: o}}
	skeleton, err := p.question.skeleton()
	if err != nil {
		return nil, err
	}
	if p.app, err = readApp(o, len(skeleton.Cases)); err != nil {
		return nil, err
	}
	p.question.Files = nil
	p.scenario, err = p.app.fill(skeleton, p.question, digest(o))
	return p, err
}

// Scenario returns what the probe runs.
func (p *Probe) Scenario() *scenarios.Scenario { return p.scenario }
