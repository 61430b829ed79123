package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/version"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// What a component says when it will not take its gates.
var (
	unknownGate  = regexp.MustCompile(`unrecognized feature gate: ([^\s",\]]+)|cannot set feature gate (\w+) to \w+, feature is PreAlpha`)
	lockedGate   = regexp.MustCompile(`cannot set feature gate (\w+) to \w+, feature is locked to (\w+)`)
	dependsOn    = regexp.MustCompile(`(\w+) is enabled, but depends on features that are disabled: \[([^\]]*)\]`)
	badEmulation = regexp.MustCompile(`(emulation version [^"\n]* is not between [^"\n]*|unknown flag: --emulated-version)`)
	helpGate     = regexp.MustCompile(`(\w+)=true\|false \(`)
)

// asker learns about gates from a release's binaries, before any cluster is made.
type asker struct {
	provider clusters.Provider
	answers  sync.Map // the question, to a func() (string, error)
}

func (a *asker) ask(ctx context.Context, release string, component clusters.Component, args ...string) (string, error) {
	stored, _ := a.answers.LoadOrStore(fmt.Sprint(release, component, args), sync.OnceValues(func() (string, error) {
		return a.provider.Ask(ctx, release, component, args...)
	}))
	answer, _ := stored.(func() (string, error))
	return answer()
}

// try offers gates to a component, with a flag that stops it right after it has taken them.
// Only the API server can be asked under an emulated version.
func (a *asker) try(ctx context.Context, release, emulated string, gates map[string]bool) (string, error) {
	flag := "--feature-gates=" + cliflag.NewMapStringBool(&gates).String()
	if emulated == "" {
		return a.ask(ctx, release, clusters.Kubelet, flag, "--config=/dev/null/none")
	}
	said, err := a.ask(ctx, release, clusters.APIServer, flag, "--emulated-version="+emulated, "--cert-dir=/dev/null/none")
	if errors.Is(err, errors.ErrUnsupported) {
		return "", nil // the cluster will tell
	}
	return said, err
}

// preflight checks a job's gates against each release that it uses.
func (a *asker) preflight(ctx context.Context, j *job) error {
	present, absent := map[string]bool{}, map[string]bool{}
	for _, c := range j.runnable() {
		releases, err := j.releases(c)
		if err != nil {
			return usagef("%v", err)
		}
		for i, phase := range c.Phases {
			for component, settings := range j.state(phase, releases[i]) {
				if state, onAxis := phase[matrix.Component(component)]; state.Absent {
					absent[settings.Release] = true
				} else if onAxis {
					present[settings.Release] = true
				}
			}
		}
	}
	for _, release := range slices.Sorted(maps.Keys(merged(present, absent))) {
		if release != j.release {
			if _, err := a.provider.Prepare(ctx, release); err != nil {
				return err
			}
		}
		if absent[release] {
			if err := a.checkAbsent(ctx, j, release); err != nil {
				return err
			}
		}
		if present[release] {
			if err := a.checkPresent(ctx, j, release); err != nil {
				return err
			}
		}
	}
	return nil
}

// releases gives each phase's releases; nil maps when the case names none.
func (j *job) releases(c matrix.Case) ([]map[matrix.Component]string, error) {
	if !c.NamesRelease() {
		return make([]map[matrix.Component]string, len(c.Phases)), nil
	}
	return j.scenario.Releases(c, j.release)
}

func (a *asker) checkAbsent(ctx context.Context, j *job, release string) error {
	for _, gate := range j.scenario.Gates {
		said, err := a.try(ctx, release, "", map[string]bool{gate: true})
		if err != nil {
			return err
		}
		if !unknownGate.MatchString(said) {
			return usagef("%s: a sequence says absent@%s, but that release has the gate %s: write off@%[2]s", j.scenario.GatePos, release, gate)
		}
	}
	return nil
}

func (a *asker) checkPresent(ctx context.Context, j *job, release string) error {
	s := j.scenario
	emulations := []string{s.EmulatedVersion}
	if s.EmulatedVersion != "" && j.flipsKubelet() {
		emulations = append(emulations, "")
	}
	for _, emulated := range emulations {
		for _, on := range []bool{true, false} {
			if err := a.checkState(ctx, j, release, emulated, on); err != nil || j.lacksGate {
				return err
			}
		}
	}
	if dependents := j.dependents[release]; len(dependents) > 0 {
		j.notes = append(j.notes, fmt.Sprintf("On %s, these gates depend on %s, and are turned off with it: %s.",
			release, strings.Join(s.Gates, ", "), strings.Join(dependents, ", ")))
	}
	if s.EmulatedVersion != "" {
		j.notes = append(j.notes, fmt.Sprintf("The control plane runs %s with --emulated-version=%s.", release, s.EmulatedVersion))
	}
	return nil
}

func (j *job) flipsKubelet() bool { return j.hasAxis(matrix.Kubelet) || j.hasAxis(matrix.Kubelet2) }

// checkState offers one state of the gates, and learns the dependents that must go off with them.
func (a *asker) checkState(ctx context.Context, j *job, release, emulated string, on bool) error {
	s := j.scenario
	for {
		gates := j.state(matrix.Phase{matrix.APIServer: {On: on}}, map[matrix.Component]string{matrix.APIServer: release})[clusters.APIServer].Gates
		if len(gates) == 0 && emulated == "" {
			return nil
		}
		said, err := a.try(ctx, release, emulated, gates)
		if err != nil {
			return err
		}
		if m := badEmulation.FindString(said); m != "" {
			return usagef("%s: Kubernetes %s cannot emulate %s: %s", s.Pos, release, emulated, m)
		}
		if m := unknownGate.FindStringSubmatch(said); m != nil {
			return a.unknown(ctx, j, release, m[1]+m[2])
		}
		if m := lockedGate.FindStringSubmatch(said); m != nil {
			return usagef("%s: gate %s is locked to %s in Kubernetes %s: %s", s.GatePos, m[1], m[2], release, a.unlock(ctx, j, release, m[1], m[2] == "false"))
		}
		needs := dependsOn.FindAllStringSubmatch(said, -1)
		if len(needs) == 0 {
			return nil
		}
		for _, m := range needs {
			if gates[m[1]] {
				return usagef("%s: in Kubernetes %s, gate %s cannot be on while %s is off: list them together under `gate`, or set what it needs under `cluster.gates`",
					s.GatePos, release, m[1], m[2])
			} else if _, set := gates[m[1]]; set || on {
				return usagef("%s: Kubernetes %s refuses these gates: %s", s.GatePos, release, m[0])
			}
			j.dependents[release] = append(j.dependents[release], m[1])
		}
		j.dependents[release] = slices.Compact(slices.Sorted(slices.Values(j.dependents[release])))
	}
}

func (a *asker) unknown(ctx context.Context, j *job, release, gate string) error {
	s := j.scenario
	if s.Unreleased && slices.Contains(s.Gates, gate) {
		j.lacksGate = true
		j.skip(fmt.Sprintf("not in this release: %s has no gate %s", release, gate), func(c matrix.Case) bool { return !c.AllOff() })
		return nil
	}
	help, err := a.ask(ctx, release, clusters.Kubelet, "--help")
	if err != nil {
		return err
	}
	var names []string
	for _, m := range helpGate.FindAllStringSubmatch(help, -1) {
		names = append(names, m[1])
	}
	advice := "; `gatematrix gates` lists those it has"
	if near := scenarios.Nearest(gate, names); near != "" && near != gate {
		advice = fmt.Sprintf("; did you mean %s?", near)
	}
	return usagef("%s: Kubernetes %s has no gate %s%s", s.GatePos, release, gate, advice)
}

// unlock says how a locked gate could be flipped, or why it cannot.
func (a *asker) unlock(ctx context.Context, j *job, release, gate string, wanted bool) string {
	const older = "choose an older release with --kubernetes"
	if j.flipsKubelet() {
		return "the kubelet has no --emulated-version that could free it, so " + older
	}
	parsed, err := version.ParseGeneric(release)
	if err != nil {
		return older
	}
	const furthest = 3 // minors that a control plane can emulate
	for back := uint(1); back <= furthest; back++ {
		emulated := fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor()-back)
		said, err := a.try(ctx, release, emulated, map[string]bool{gate: wanted})
		if err != nil || said == "" {
			return "`cluster.emulatedVersion` may free it; otherwise " + older
		} else if badEmulation.MatchString(said) || unknownGate.MatchString(said) {
			break
		} else if !lockedGate.MatchString(said) {
			return fmt.Sprintf("set `cluster.emulatedVersion: %q` to free it, or %s", emulated, older)
		}
	}
	return "no version that it can emulate frees it, so " + older
}
