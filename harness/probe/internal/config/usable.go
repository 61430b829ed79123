package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

var (
	// outsideName matches, in lower case and without dashes, the flags and fields that are about something outside the cluster,
	// or about what the provider must decide: files, addresses, credentials, a cloud, logs, and the machine's resources.
	outsideName = regexp.MustCompile(`(file|files|dir|path|config|name|port|address|addresses|ip|host|endpoint|socket|servers?)$|` +
		`^(etcd|oidc|audit|tls|requestheader|authentication|authorization|anonymous|encryption|tracing|leaderelect|log|v$|vmodule|register|eviction|imagegc|storagebackend)|` +
		`hostname|cidr|iprange|clusterdns|resolvconf|cloud|provider|webhook|cert|serviceaccount(issuer|key|sign|jwks)|apiaudiences|bootstrap|staticpod|` +
		`kubeletpreferred|aggregatorrouting|endpointreconciler|^watchcache$|contenttype|containerruntime|podinfra|networkplugin|iptables|` +
		`cgroup|reserved|enforcenodeallocatable|failswapon|protectkernel|oom(score|kill)|(cpu|memory|topology)manager|maxpods|podspercore|shutdowngrace|usernamespaces|` +
		`runonce|enabledebugginghandlers|nodelabels`)
	// outsideValue matches a path, a URL or an address anywhere in a value, and the use of swap, which needs cgroup v2.
	outsideValue = regexp.MustCompile(`(^|[",=])\.{0,2}/|://|\d+\.\d+\.\d+\.\d+|"LimitedSwap"`)
	// outsidePlugins need a registry, a file for their settings, or policies that admit the probe's own pods.
	outsidePlugins = []string{"AlwaysPullImages", "ImagePolicyWebhook", "EventRateLimit", "PodSecurityPolicy"}
)

// needsOutside reports whether a test cluster lacks what the setting refers to.
func (s setting) needsOutside() bool {
	switch s.kind {
	case flag, field:
		return outsideName.MatchString(strings.ToLower(strings.ReplaceAll(s.name, "-", ""))) || outsideValue.MatchString(fields.JSON(s.value))
	case plugin:
		return s.value == true && slices.Contains(outsidePlugins, s.name)
	}
	return false
}

// Usable returns the settings that a test cluster runs with, and lists the others but for those that are refused.
func (c *Config) Usable(refused []Refusal, hasProxy bool) (usable scenarios.SettingsSpec, notes []report.ProbeNote) {
	usable = scenarios.SettingsSpec{RuntimeConfig: map[string]bool{}, KubeletConfig: map[string]any{}, Flags: map[matrix.Component]map[string]string{}}
	setFlag := func(component matrix.Component, name, value string) {
		usable.Flags[component] = lo.Assign(usable.Flags[component], map[string]string{name: value})
	}
	gates, plugins := map[matrix.Component]map[string]bool{}, map[string]bool{}
	var unused []setting
	for _, s := range c.settings {
		switch on := s.value == true; {
		case slices.ContainsFunc(refused, func(r Refusal) bool { return r.concerns(s) }):
		case s.needsOutside(), s.component == matrix.Proxy && !hasProxy:
			unused = append(unused, s)
		case s.kind == gate:
			gates[s.component] = lo.Assign(gates[s.component], map[string]bool{s.name: on})
			setFlag(s.component, "feature-gates", cliflag.NewMapStringBool(new(gates[s.component])).String())
		case s.kind == plugin:
			plugins[s.name] = on
		case s.kind == api:
			usable.RuntimeConfig[s.name] = on
		case s.kind == field:
			usable.KubeletConfig[s.name] = s.value
		default:
			setFlag(s.component, s.name, fmt.Sprint(s.value))
		}
	}
	for name, on := range map[string]bool{"enable-admission-plugins": true, "disable-admission-plugins": false} {
		if names := slices.Sorted(maps.Keys(lo.PickByValues(plugins, []bool{on}))); len(names) > 0 {
			setFlag(matrix.APIServer, name, strings.Join(names, ","))
		}
	}
	for _, group := range lo.PartitionBy(unused, func(s setting) string { return s.from.Label + string(s.component) }) {
		names := lo.Uniq(lo.Map(group, func(s setting, _ int) string { return s.String() }))
		notes = append(notes, report.ProbeNote{Object: group[0].from.Label, Text: fmt.Sprintf("%s runs without %s", group[0].component.Info().Program, strings.Join(names, ", "))})
	}
	if len(refused) > 0 {
		notes = append(notes, report.ProbeNote{Text: "the cluster ran without the settings that are refused, as yours will have to"})
	}
	return usable, slices.Concat(notes, c.notes)
}

// SetsGate reports whether the configuration gives any component a value for a gate.
func (c *Config) SetsGate(name string) bool {
	return slices.ContainsFunc(c.settings, func(s setting) bool { return s.kind == gate && s.name == name })
}

// Configures reports whether a component has any setting.
func (c *Config) Configures(component matrix.Component) bool {
	return slices.ContainsFunc(c.settings, func(s setting) bool { return s.component == component })
}
