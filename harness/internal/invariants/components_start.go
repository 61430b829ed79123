package invariants

import "github.com/gatematrix/gatematrix/harness/report"

func componentsStart(v *view, f *Finding) {
	if f.Judged = v.Cluster != nil; !f.Judged || v.Cluster.Refusal == nil {
		return
	}
	refusal := v.Cluster.Refusal
	b := Breach{Verdict: report.Fail, Object: string(refusal.Component), Component: refusal.Component, Words: refusal.Reason}
	if b.Cause = b.Object + " exits"; refusal.Unready {
		b.Cause = b.Object + " never becomes ready"
	}
	// Preparing a run finds most of these first, but not every provider can ask every component.
	if refusal.UnknownFlag != "" {
		b.Verdict = report.Error
	}
	f.add(b, "%s", refusal.Error())
}
