package scenarios

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/gatematrix/gatematrix/matrix"
)

var (
	minorName   = regexp.MustCompile(`^v?1\.[1-9][0-9]{0,2}$`)
	settingName = regexp.MustCompile(`^-{0,2}[A-Za-z0-9][A-Za-z0-9._/-]*$`)
)

func (p *parser) cluster(s *Scenario, n *node) {
	p.fields(n, "cluster", clusterKeys)
	s.Cluster = p.settings(s, n)
	emulated := p.matching(n.get("emulatedVersion"), "emulatedVersion", minorName, `a minor such as "1.33"`)
	s.EmulatedVersion = strings.TrimPrefix(emulated, "v")

	p.nodeLabels(s, n.get("nodeLabels"))
	s.ComponentsUse = p.server(s, n.get("componentsUse"))

	whileOn := n.get("whileOn")
	p.fields(whileOn, "cluster.whileOn", settingsKeys)
	s.WhileOn = p.settings(s, whileOn)
	needsAxis := func(key string, component matrix.Component) {
		takes := func(a matrix.Axis) bool { return a.Component == component || a.Component.Info().Like == component }
		if len(s.Axes) > 0 && !slices.ContainsFunc(s.Axes, takes) {
			p.errorf(whileOn.get(key).pos, "whileOn.%s would never apply: %s is not an axis of the matrix", key, component)
		}
	}
	if len(s.WhileOn.RuntimeConfig) > 0 {
		needsAxis("runtimeConfig", matrix.APIServer)
	}
	if len(s.WhileOn.KubeletConfig) > 0 {
		needsAxis("kubeletConfig", matrix.Kubelet)
	}
	for _, component := range matrix.Components() {
		if len(s.WhileOn.Flags[component]) > 0 {
			needsAxis("flags", component)
		}
	}
}

func (p *parser) nodeLabels(s *Scenario, n *node) {
	for _, field := range p.mapping(n, "nodeLabels") {
		key, value := field.key.text, field.value.text
		if field.value.kind != yaml.ScalarNode {
			p.text(field.value, "a label's value")
		}
		for _, fault := range slices.Concat(content.IsLabelKey(key), content.IsLabelValue(value)) {
			p.errorf(field.key.pos, "label %q: %s", shorten(key), fault)
		}
		put(&s.NodeLabels, key, value)
	}
}

func (p *parser) settings(s *Scenario, n *node) Settings {
	settings := Settings{Files: p.files(n.get("files"))}
	for _, field := range p.mapping(n.get("gates"), "gates") {
		gate := p.matching(field.key, "gate", gateName, gateNameRule)
		if slices.Contains(s.Gates, gate) {
			p.errorf(field.key.pos, "%s is the gate that the matrix flips, so it cannot also be set here", gate)
		}
		put(&settings.Gates, gate, p.boolean(field.value, gate))
	}
	for _, field := range p.mapping(n.get("runtimeConfig"), "runtimeConfig") {
		api := p.matching(field.key, "an API", settingName, "a group and version such as resource.k8s.io/v1beta1")
		value := "false"
		if p.boolean(field.value, api) {
			value = "true"
		}
		put(&settings.RuntimeConfig, api, value)
	}
	for _, field := range p.mapping(n.get("flags"), "flags") {
		component, err := ParseComponent(field.key.text)
		if _, repeated := settings.Flags[component]; repeated {
			p.errorf(field.key.pos, "%s is named twice", component)
		}
		switch {
		case err != nil:
			p.errorf(field.key.pos, "%v", err)
		case p.checkPresent(s, component, field.key.pos):
			put(&settings.Flags, component, p.flags(field.value))
		}
	}
	if config := n.get("kubeletConfig"); len(p.mapping(config, "kubeletConfig")) > 0 {
		settings.KubeletConfig, _ = p.data(config).(map[string]any)
	}
	return settings
}

func (p *parser) flags(n *node) map[string]string {
	flags := map[string]string{}
	for _, field := range p.mapping(n, "a component's flags") {
		name := strings.TrimLeft(p.matching(field.key, "flag", settingName, "a flag's name, without its value"), "-")
		if _, repeated := flags[name]; repeated && name != "" {
			p.errorf(field.key.pos, "flag %s is named twice", name)
		}
		flags[name] = field.value.text
		if !field.value.quoted {
			flags[name] = p.text(field.value, "the value of "+name)
		}
	}
	return flags
}

// put makes the map on first use, so that settings left out stay nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
