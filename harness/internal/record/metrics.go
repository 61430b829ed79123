package record

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// metricsAge is how old a reading may be when a gauge that was there is missing from it.
const metricsAge = 5 * time.Second

// Gauge says that a gauge has a sample which names an object.
type Gauge struct {
	Metric string
	Object types.UID
}

// Detection is what one of the API server's counters of its own faults stands at, if that is not 0.
type Detection struct {
	Server matrix.Component
	Metric string
	Count  float64
}

// faultCounter matches the counters of validations that panicked, or on which two implementations disagreed.
var faultCounter = regexp.MustCompile(`^apiserver_validation_\w+_(mismatch|parity_discrepancies|panics?)_total$`)

// ParseMetrics reads Prometheus' text format. A histogram gives its _bucket, _sum and _count.
func ParseMetrics(text string) (all []scenarios.Sample, err error) {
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

// readMetrics returns a component's gauges and fault counters, from a reading after notBefore.
func (r *Recorder) readMetrics(ctx context.Context, component matrix.Component, notBefore time.Time) ([]scenarios.Sample, error) {
	samples, _, err := r.metrics[component].get(ctx, notBefore, func(time.Time) ([]scenarios.Sample, error) {
		status, body, err := r.cluster.Get(ctx, component, "/metrics")
		if err != nil {
			return nil, err
		} else if status != http.StatusOK {
			return nil, fmt.Errorf("%s answers %d", component, status)
		}
		// Nearly all of the text is histograms, which are costly to parse.
		var kept strings.Builder
		wanted := false
		for line := range strings.Lines(string(body)) {
			if declaration, ok := strings.CutPrefix(line, "# TYPE "); ok {
				name, kind, _ := strings.Cut(strings.TrimSpace(declaration), " ")
				wanted = kind == "gauge" || faultCounter.MatchString(name)
			} else if wanted && !strings.HasPrefix(line, "#") {
				kept.WriteString(line)
			}
		}
		return ParseMetrics(kept.String())
	})
	return samples, err
}

// noteMetrics records the fault counters for the cluster itself, and the gauges for a check. A scenario may
// have closed a component's metrics. Then nothing is recorded of it, and nothing is concluded.
func (s *Scope) noteMetrics(ctx context.Context, objects Snapshot) {
	p := s.record(time.Now())
	var detections []Detection
	gauges := map[matrix.Component][]Gauge{}
	if p.Check == "" {
		detections = s.recorder.detections(ctx)
	} else {
		gauges = s.recorder.gauges(ctx, p, objects)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase.Detections, s.phase.Gauges = detections, gauges
}

// ExcuseDetections notes the fault counters after requests of our own between two phases. Those
// may be invalid in ways that the API server's two validations disagree on, whatever the gate.
func (s *Scope) ExcuseDetections(ctx context.Context) {
	detections := s.recorder.detections(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase.ExcusedDetections = detections
}

func (r *Recorder) detections(ctx context.Context) (all []Detection) {
	for _, server := range append(slices.Sorted(maps.Keys(r.Others)), matrix.APIServer) {
		samples, _ := r.readMetrics(ctx, server, time.Now())
		counts := map[string]float64{}
		for _, sample := range samples {
			if sample.Value > 0 && faultCounter.MatchString(sample.Name) {
				counts[sample.Name] += sample.Value
			}
		}
		for _, metric := range slices.Sorted(maps.Keys(counts)) {
			all = append(all, Detection{server, metric, counts[metric]})
		}
	}
	return all
}

func (r *Recorder) gauges(ctx context.Context, p *Phase, objects Snapshot) map[matrix.Component][]Gauge {
	changed := p.Resumed
	if n := len(p.Versions); n > 0 && p.Versions[n-1].Seen.After(changed) {
		changed = p.Versions[n-1].Seen
	}
	clusterScoped := slices.ContainsFunc(objects, func(o Object) bool { return o.Ref.Namespace == "" })
	all := map[matrix.Component][]Gauge{}
	for _, component := range r.Axes {
		// An API server's metrics take long to write, and have no sample for an object in a namespace.
		if len(objects) == 0 || component.Info().Server && !clusterScoped {
			continue
		}
		notBefore := changed
		if p.mayChange(component) && p.Now.Sub(changed) > metricsAge {
			notBefore = p.Now.Add(-metricsAge)
		}
		if samples, err := r.readMetrics(ctx, component, notBefore); err == nil {
			all[component] = gaugesOf(samples, objects)
		}
	}
	return all
}

// mayChange reports whether a component's gauges are being waited for: the scope has read them
// in this phase already, and is a copy or lacks one that it had.
func (p *Phase) mayChange(component matrix.Component) bool {
	now, read := p.Gauges[component]
	return read && (p.Previous == nil || slices.ContainsFunc(p.Previous.Gauges[component], func(g Gauge) bool { return !slices.Contains(now, g) }))
}

// gaugesOf finds the samples that name an object: by its uid, or by its namespace and name.
// An object outside namespaces is named by its name alone, or by an address range or a path in its spec.
func gaugesOf(samples []scenarios.Sample, objects Snapshot) []Gauge {
	named := map[string][]Object{}
	for _, o := range objects {
		names := []string{string(o.GetUID()), o.Ref.Name, o.Ref.Namespace + "/" + o.Ref.Name}
		if spec, ok := o.Object["spec"].(map[string]any); ok && o.Ref.Namespace == "" {
			fields.Walk(spec, func(_ fields.Path, value any) bool {
				if text, _ := value.(string); strings.Contains(text, "/") {
					names = append(names, text)
				}
				return true
			})
		}
		for _, name := range names {
			named[name] = append(named[name], o)
		}
	}
	found := map[Gauge]bool{}
	for _, sample := range samples {
		for _, value := range sample.Labels {
			for _, o := range named[value] {
				if value != o.Ref.Name || o.Ref.Namespace == "" || slices.Contains(slices.Collect(maps.Values(sample.Labels)), o.Ref.Namespace) {
					found[Gauge{sample.Name, o.GetUID()}] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Gauge) int { return strings.Compare(a.Metric+string(a.Object), b.Metric+string(b.Object)) })
}
