package control

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/metrics/testutil"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

const (
	gateMetric  = "kubernetes_feature_enabled"
	buildMetric = "kubernetes_build_info"
)

// confirm asks a component what it runs with, and fails if that is not want.
func (c *cluster) confirm(ctx context.Context, component matrix.Component, want clusters.Settings) (clusters.Confirmation, error) {
	var reported clusters.Confirmation
	err := until(ctx, func() (err error) {
		reported, err = c.ask(ctx, component)
		return err
	})
	if err != nil {
		return reported, err
	}
	if err := checkConfirmation(reported, want); err != nil {
		return reported, fmt.Errorf("cannot confirm %s: %w", component, err)
	}
	return reported, nil
}

func checkConfirmation(reported clusters.Confirmation, want clusters.Settings) error {
	// A build's suffix is not always the same in --version and in an image's tag.
	got, gotErr := version.ParseGeneric(reported.Release)
	wanted, wantedErr := version.ParseGeneric(want.Release)
	if gotErr != nil || wantedErr != nil || !got.EqualTo(wanted) {
		return fmt.Errorf("it reports release %s, not %s", reported.Release, want.Release)
	}
	for _, name := range slices.Sorted(maps.Keys(want.Gates)) {
		gate, ok := reported.Gates[name]
		if !ok {
			return fmt.Errorf("it does not report %s (source: %s)", name, reported.Source)
		}
		if gate.Enabled != want.Gates[name] {
			return fmt.Errorf("it reports %s=%t (source: %s)", name, gate.Enabled, reported.Source)
		}
	}
	return nil
}

func (c *cluster) ask(ctx context.Context, component matrix.Component) (clusters.Confirmation, error) {
	reported := clusters.Confirmation{Gates: map[string]clusters.Gate{}, Source: "metric"}
	metrics, err := c.metrics(ctx, component, gateMetric, buildMetric)
	if err != nil {
		return reported, err
	}
	if len(metrics[buildMetric]) == 0 {
		return reported, fmt.Errorf("%s does not report %s", component, buildMetric)
	}
	reported.Release = strings.TrimPrefix(metrics[buildMetric][0].labels["git_version"], "v")
	for _, gate := range metrics[gateMetric] {
		reported.Gates[gate.labels["name"]] = clusters.Gate{Enabled: gate.value == 1, Stage: gate.labels["stage"]}
	}
	if len(reported.Gates) > 0 {
		return reported, nil
	}
	if release, err := version.ParseGeneric(reported.Release); err != nil || release.AtLeast(version.MajorMinor(1, 26)) {
		return reported, fmt.Errorf("%s does not report %s", component, gateMetric)
	}

	var gates map[string]bool
	if component.IsKubelet() {
		var configz struct {
			KubeletConfig struct{ FeatureGates map[string]bool }
		}
		err = c.endpoints.decode(ctx, component, "/configz", &configz)
		reported.Source, gates = "configz", configz.KubeletConfig.FeatureGates
	} else {
		reported.Source = "arguments"
		gates, err = c.gateArguments(ctx, component)
	}
	for name, enabled := range gates {
		reported.Gates[name] = clusters.Gate{Enabled: enabled}
	}
	return reported, err
}

func (c *cluster) gateArguments(ctx context.Context, component matrix.Component) (map[string]bool, error) {
	process, err := c.driver.Process(ctx, component)
	if err != nil {
		return nil, err
	}
	gates := map[string]bool{}
	flag := cliflag.NewMapStringBool(&gates)
	for _, arg := range process.Args {
		if list, ok := strings.CutPrefix(arg, "--feature-gates="); ok {
			if err := flag.Set(list); err != nil {
				return nil, err
			}
		}
	}
	return gates, nil
}

type sample struct {
	labels map[string]string
	value  float64
}

// metrics parses only the named metrics: an API server has megabytes of others.
func (c *cluster) metrics(ctx context.Context, component matrix.Component, names ...string) (map[string][]sample, error) {
	body, err := c.endpoints.read(ctx, component, "/metrics")
	if err != nil {
		return nil, err
	}
	var kept strings.Builder
	for line := range bytes.Lines(body) {
		if end := bytes.IndexAny(line, "{ "); end > 0 && slices.Contains(names, string(line[:end])) {
			kept.Write(line)
		}
	}
	// ParseMetrics would never return from a malformed line.
	families, err := testutil.TextToMetricFamilies(strings.NewReader(kept.String()))
	if err != nil {
		return nil, fmt.Errorf("parse the metrics of %s: %w", component, err)
	}
	metrics := map[string][]sample{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			s := sample{labels: map[string]string{}, value: metric.GetUntyped().GetValue()}
			for _, label := range metric.GetLabel() {
				s.labels[label.GetName()] = label.GetValue()
			}
			metrics[name] = append(metrics[name], s)
		}
	}
	return metrics, nil
}
