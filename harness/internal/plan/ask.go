package plan

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	cliflag "k8s.io/component-base/cli/flag"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// What a component says when it will not take its gates or flags.
var (
	unknownGate  = regexp.MustCompile(`unrecognized feature gate: ([^\s",\]]+)|cannot set feature gate (\w+) to \w+, feature is PreAlpha`)
	lockedGate   = regexp.MustCompile(`cannot set feature gate (\w+) to \w+, feature is locked to (\w+)`)
	dependsOn    = regexp.MustCompile(`(\w+) is enabled, but depends on features that are disabled: \[([^\]]*)\]`)
	badEmulation = regexp.MustCompile(`(emulation version [^"\n]* is not between [^"\n]*|unknown flag: --emulated-version)`)
	unknownFlag  = regexp.MustCompile(`unknown flag: --([^\s"]+)`)
	badValue     = regexp.MustCompile(`invalid argument \\?".*?" for \\?"(?:-\w, )?--([^\s"\\]+)\\?" flag: [^\n]*`)
	helpGate     = regexp.MustCompile(`(\w+)=true\|false \(`)
	helpFlag     = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w.-]+)`)
)

// asker learns from a release's binaries, before any cluster is made.
type asker struct {
	provider clusters.Provider
	answers  sync.Map // the question, to a func() (string, error)
}

// ask returns nothing if the provider cannot ask that component: the cluster will then tell.
func (a *asker) ask(ctx context.Context, release string, component matrix.Component, args ...string) (string, error) {
	if like := component.Info().Like; like != "" {
		component = like
	}
	stored, _ := a.answers.LoadOrStore(fmt.Sprint(release, component, args), sync.OnceValues(func() (string, error) {
		return a.provider.Ask(ctx, release, component, args...)
	}))
	answer, _ := stored.(func() (string, error))
	said, err := answer()
	if errors.Is(err, clusters.ErrNoComponent) {
		return "", nil
	}
	return said, err
}

// try offers gates to a component, with a file that it cannot open, which stops it right after it has taken them.
func (a *asker) try(ctx context.Context, release string, component matrix.Component, emulated string, gates map[string]bool) (string, error) {
	const nowhere = "/dev/null/none"
	args := []string{"--feature-gates=" + cliflag.NewMapStringBool(&gates).String()}
	if emulated != "" {
		args = append(args, "--emulated-version="+emulated)
	}
	switch {
	case component.Info().Server:
		args = append(args, "--cert-dir="+nowhere)
	case component.Info().FollowsAPIServer:
		args = append(args, "--kubeconfig="+nowhere, "--secure-port=0")
	default:
		args = append(args, "--config="+nowhere)
	}
	return a.ask(ctx, release, component, args...)
}

// listed returns what a pattern finds in a component's help.
func (a *asker) listed(ctx context.Context, release string, component matrix.Component, pattern *regexp.Regexp) ([]string, error) {
	help, err := a.ask(ctx, release, component, "--help")
	var names []string
	for _, m := range pattern.FindAllStringSubmatch(help, -1) {
		names = append(names, m[1])
	}
	return names, err
}

// Objections are what a component says against a state of the gates.
type Objections struct {
	// Locked holds the component's message for each gate that is locked to its other value.
	Locked map[string]string
	// Needs holds, for a gate that is on, those that it depends on and that are off.
	Needs map[string][]string
}

// OfferGates gives gates to the kubelet of a prepared release, outside any cluster.
func OfferGates(ctx context.Context, provider clusters.Provider, release string, gates map[string]bool) (Objections, error) {
	said, err := (&asker{provider: provider}).try(ctx, release, matrix.Kubelet, "", gates)
	o := Objections{map[string]string{}, map[string][]string{}}
	for _, m := range lockedGate.FindAllStringSubmatch(said, -1) {
		o.Locked[m[1]] = m[0]
	}
	for _, m := range dependsOn.FindAllStringSubmatch(said, -1) {
		o.Needs[m[1]] = append(o.Needs[m[1]], strings.Fields(m[2])...)
	}
	return o, err
}

// HasGate reports whether any component of a prepared release knows a gate.
func HasGate(ctx context.Context, provider clusters.Provider, release, gate string) (bool, error) {
	componentsWithGate, err := (&asker{provider: provider}).componentsWithGate(ctx, release, "", gate, []matrix.Component{matrix.Kubelet, matrix.APIServer, matrix.ControllerManager, matrix.Scheduler})
	return len(componentsWithGate) > 0, err
}

// componentsWithGate returns those of the components that know a gate. Nearly every gate is known to all or none, but a few are one component's own.
func (a *asker) componentsWithGate(ctx context.Context, release, emulated, gate string, components []matrix.Component) (componentsWithGate []matrix.Component, err error) {
	for _, component := range components {
		version := emulated
		if !emulates(component) {
			version = ""
		}
		said, err := a.try(ctx, release, component, version, map[string]bool{gate: true})
		if err != nil {
			return nil, err
		} else if (said != "" || component.IsKubelet()) && !unknownGate.MatchString(said) {
			componentsWithGate = append(componentsWithGate, component)
		}
	}
	return componentsWithGate, nil
}
