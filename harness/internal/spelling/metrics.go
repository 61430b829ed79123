package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/gatematrix/gatematrix/scenarios"
)

// SeeMetrics notes the metrics that a component has shown.
func (c *Check) SeeMetrics(samples []scenarios.Sample) {
	for _, sample := range samples {
		if c.metrics[sample.Name] == nil {
			c.metrics[sample.Name] = map[string]bool{}
		}
		for label := range sample.Labels {
			c.metrics[sample.Name][label] = true
		}
		delete(c.metrics[sample.Name], model.MetricNameLabel)
	}
}

// AwaitsMetrics reports whether the check asks for a metric that has not been seen.
func (c *Check) AwaitsMetrics() bool {
	return slices.ContainsFunc(c.reads, func(r *reads) bool {
		return slices.ContainsFunc(r.Metrics, func(read scenarios.MetricRead) bool { return c.metrics[read.Name] == nil })
	})
}

// unknownMetric accepts a metric that resembles no other: a gate may register it, or it may have no sample yet.
func (c *Check) unknownMetric(read scenarios.MetricRead) (unknown []unknownName) {
	labels, seen := c.metrics[read.Name]
	if !seen {
		if nearest := nearestMetric(read.Name, sortedKeys(c.metrics)); nearest != "" {
			return []unknownName{{read.Name, "the component has no metric " + read.Name, nearest}}
		}
	}
	for _, label := range read.Labels {
		if nearest := scenarios.Nearest(label, sortedKeys(labels)); !labels[label] && nearest != "" {
			unknown = append(unknown, unknownName{label, fmt.Sprintf("the metric %s has no label %s", read.Name, label), nearest})
		}
	}
	return unknown
}

// nearestMetric returns the metric that a name is a near miss of, or "". Real metrics often differ in
// one short word, as get and put do. So letters count as mistyped only in a word that no metric has.
func nearestMetric(name string, metrics []string) string {
	words, vocabulary := wordsOf(name), map[string]bool{}
	for _, metric := range metrics {
		for _, word := range wordsOf(metric) {
			vocabulary[word] = true
		}
	}
	var near []string
	for _, metric := range metrics {
		if other := wordsOf(metric); sameWords(words, other) || wrongSuffix(words, other) || mistypedWord(words, other, vocabulary) {
			near = append(near, metric)
		}
	}
	return closest(name, near)
}

func wordsOf(metric string) []string {
	return strings.FieldsFunc(strings.ToLower(metric), func(r rune) bool { return strings.ContainsRune("_-.: ", r) })
}

// sameWords ignores plurals, the order of the words, and where one ends and the next begins.
func sameWords(a, b []string) bool {
	singulars := func(words []string) (all []string) {
		for _, word := range words {
			all = append(all, strings.TrimSuffix(word, "s"))
		}
		slices.Sort(all)
		return all
	}
	return strings.Join(a, "") == strings.Join(b, "") || slices.Equal(singulars(a), singulars(b))
}

// suffixes are the words that Prometheus' conventions add to a name.
var suffixes = []string{"total", "count", "sum", "bucket", "seconds", "bytes"}

// wrongSuffix reports whether a name lacks one of a metric's suffixes, or mixes up total and count.
// One suffix too many is no near miss, since a gauge X may have a counter X_total beside it.
func wrongSuffix(name, metric []string) bool {
	for i, word := range metric {
		if !slices.Contains(suffixes, word) || word == "total" && i < len(metric)-1 {
			continue
		}
		without := slices.Delete(slices.Clone(metric), i, i+1)
		other, counts := map[string]string{"total": "count", "count": "total"}[word]
		if slices.Equal(name, without) || counts && slices.Equal(name, append(without, other)) {
			return true
		}
	}
	return false
}

// mistypedWord reports whether a name differs from a metric only by typos in words that are not in the vocabulary.
func mistypedWord(name, metric []string, vocabulary map[string]bool) bool {
	return slices.EqualFunc(name, metric, func(word, other string) bool {
		return word == other || !vocabulary[word] && mistyped(word, other)
	})
}
