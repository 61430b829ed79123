package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) metrics(_ context.Context, step *scenarios.Step, arg any) (action, error) {
	path, _ := arg.(string)
	return r.reading("metric", source{harmless: true, read: func(ctx context.Context) error {
		text, err := r.page(ctx, step, cmp.Or(path, "/metrics"))
		if r.vars.Metrics = nil; err == nil {
			r.vars.Metrics, err = samples(text)
			r.names().SeeMetrics(r.vars.Metrics)
		}
		return err
	}}), nil
}

// samples reads Prometheus' text format. A histogram gives its _bucket, _sum and _count.
func samples(text string) (all []scenarios.Sample, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("these are no metrics: %w", err)
	}
	for _, family := range families {
		vector, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, fmt.Errorf("reading the metric %s: %w", family.GetName(), err)
		}
		for _, s := range vector {
			sample := scenarios.Sample{Name: string(s.Metric[model.MetricNameLabel]), Labels: map[string]string{}, Value: float64(s.Value)}
			for name, value := range s.Metric {
				sample.Labels[string(name)] = string(value)
			}
			all = append(all, sample)
		}
	}
	return all, nil
}
