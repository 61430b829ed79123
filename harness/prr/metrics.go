package prr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// metricCall matches the name that an expression gives to the function metric.
var metricCall = regexp.MustCompile(`\bmetric\(\s*["'](\w+)["']`)

// metrics names the metrics in which the failures would show, and those that the checks read.
func (r *analysis) metrics() ScenarioAnswer {
	var sentences, loops, refusals, read, exited []string
	for _, f := range r.failures {
		switch kind := f.FailureCause().Kind; {
		case f.Invariant == componentsStart && f.FailureCause().Component != "":
			exited = append(exited, f.FailureCause().Component)
		case kind == "":
		case f.Invariant == writesSettle && f.Facts.Subresource == "status":
			loops = append(loops, statusRequests(kind))
		case f.Invariant == writesSettle:
			loops = append(loops, requests(kind, ""))
		case f.Invariant == writesAccepted, f.Invariant == objectsStayValid:
			refusals = append(refusals, requests(kind, ""))
		}
	}
	for _, at := range r.phases {
		exited = append(exited, lo.Map(at.Phase().Exits, func(exit report.Exit, _ int) string { return exit.Component })...)
		for _, result := range at.Phase().Results {
			for _, step := range result.Steps {
				for _, call := range metricCall.FindAllStringSubmatch(step.Text, -1) {
					if step.Verdict == report.Pass {
						read = append(read, call[1])
					}
				}
			}
		}
	}
	if len(loops) > 0 {
		sentences = append(sentences, fmt.Sprintf("A lasting rise in the rate of %s shows a loop of writes, such as the tests found.", textutil.JoinAnd(lo.Uniq(loops))))
	}
	if len(refusals) > 0 {
		sentences = append(sentences, fmt.Sprintf("More 4xx codes in %s show refused writes, such as the tests found.", textutil.JoinAnd(lo.Uniq(refusals))))
	}
	if len(exited) > 0 {
		sentences = append(sentences, fmt.Sprintf("A change of process_start_time_seconds shows that %s has exited, as it did in the tests.", programs(exited)))
	}
	if len(read) > 0 {
		sentences = append(sentences, fmt.Sprintf("The tests read %s, and saw the expected values.", textutil.JoinAnd(lo.Uniq(read))))
	}
	if sentences = append(sentences, r.statusWrites(loops)); paragraph(sentences...) == "" {
		return untested("no check read a metric, no component exited, and no loop or refusal of writes was found.")
	}
	return withMethod(ScenarioAnswer{Lead: paragraph(sentences...)}, withResult(r.phases))
}

// statusWrites gives the baseline for a feature that adds to objects' status. It gives no count, since a few
// seconds of watching show no rate. named holds the metrics that the answer has named already.
func (r *analysis) statusWrites(named []string) string {
	fields := append(r.gainedOnEnabling(), lo.Map(summary.Leftovers(r.phases...), func(l summary.Leftover, _ int) string { return l.Field })...)
	var metrics []string
	for _, field := range slices.Sorted(slices.Values(fields)) {
		if kind, path, _ := strings.Cut(field, " "); strings.HasPrefix(path, "status") {
			metrics = append(metrics, statusRequests(kind))
		}
	}
	settlesWith := func(on bool) bool {
		return held(writesSettle, r.where(func(at summary.CasePhase) bool { return allGatesAre(at.Phase(), on) }))
	}
	if len(metrics) == 0 || !settlesWith(true) {
		return ""
	}
	advice, baseline := "", "but there is no baseline with it off"
	if metrics = lo.Without(lo.Uniq(metrics), named...); len(metrics) > 0 {
		advice = fmt.Sprintf("Watch for a lasting rise in the rate of %s over its rate before the rollout.", textutil.JoinAnd(metrics))
	}
	if settlesWith(false) {
		baseline = "as they did in the baseline with it off"
	}
	return paragraph(advice, fmt.Sprintf("With %s on in %s, status writes stopped once the objects were at rest, %s.", r.gate(), programs(axesOf(r.phases)), baseline))
}

// statusRequests is requests for the writes of a status. The kubelet patches those of pods; controllers may also replace theirs.
func statusRequests(kind string) string {
	return requests(kind, `, subresource="status"`+lo.Ternary(kind == "Pod", `, verb="PATCH"`, ""))
}

// requests returns the API server's counter of the requests about a kind, with more labels.
func requests(kind, labels string) string {
	resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return fmt.Sprintf(`apiserver_request_total{resource=%q%s}`, resource.Resource, labels)
}
