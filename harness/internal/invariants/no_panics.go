package invariants

import (
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

func noPanics(v *view, f *Finding) {
	if v.Cluster == nil {
		return
	}
	f.Judged = v.Cluster.Refusal == nil
	of := func(component matrix.Component, cause, words string) Breach {
		return Breach{Verdict: report.Fail, Object: string(component), Component: component, Cause: cause, Words: words}
	}
	for _, p := range v.Cluster.Panics {
		if p.Frame == "" {
			f.add(of(p.Component, string(p.Component)+" panics", p.Text), "%s panics: %s", p.Component, p.Text)
		} else {
			f.add(of(p.Component, "in "+p.Frame, p.Text).naming(report.Facts{Function: p.Frame}), "%s panics: %s, in %s", p.Component, p.Text, p.Frame)
		}
	}
	for _, d := range v.Detections {
		// A counter starts from 0 with each process.
		if v.Previous == nil || slices.Contains(v.Restarted, d.Server) || !slices.Contains(slices.Concat(v.Previous.Detections, v.ExcusedDetections), d) {
			f.add(of(d.Server, "counts a fault of its own in "+d.Metric, ""), "%s counts a fault of its own in %s, which is at %.0f", d.Server, d.Metric, d.Count)
		}
	}
	for _, exit := range v.Cluster.Exits {
		const panicExitCode = 2
		told := slices.ContainsFunc(f.Breaches, func(b Breach) bool {
			return b.Component == exit.Component && (exit.Code == panicExitCode || report.GeneralWords(b.Words) == report.GeneralWords(exit.Reason))
		})
		refused := v.Cluster.Refusal != nil && v.Cluster.Refusal.Component == exit.Component
		// A kubelet that is given a configuration through its Node exits to take it up.
		asked := exit.Code == 0 && exit.Component.IsKubelet() && v.EverActed(func(a record.Action) bool {
			return a.Ref.Resource == kube.Nodes && slices.Index(v.Nodes, a.Ref.Name) == exit.Component.Info().Node && changes(a, "spec", "configSource")
		})
		if !told && !refused && !asked {
			b := of(exit.Component, string(exit.Component)+" exits unasked", exit.Reason)
			if exit.Reason == "" {
				b.LastWarning = v.complaint(exit.Component)
			}
			f.add(b, "%s exits unasked, with code %d%s", exit.Component, exit.Code, colon(b.Words+b.LastWarning))
		}
	}
}
