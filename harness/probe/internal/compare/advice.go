package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gatematrix/gatematrix/harness/probe/internal/change"
	"github.com/gatematrix/gatematrix/harness/probe/internal/knownbugs"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// releaseIn returns the API server's release in a phase of a case.
func (a *Answer) releaseIn(c matrix.Case, phase int) string {
	if a.Change.IsUpgrade() {
		return c.Phases[max(phase, 0)][matrix.APIServer].Release
	}
	return a.scenario.Kubernetes
}

// unserved reports whether the blocker is that the API server lacks the object's kind or version.
func (b blocker) unserved() bool {
	return b.fault == isRefused && strings.HasPrefix(b.reason, "no matches for kind")
}

// advise says what to do about a blocker, and gives the link if it is a known bug.
func (a *Answer) advise(s sighting) (advice, url string) {
	release := a.releaseIn(s.in, s.phase)
	failure := knownbugs.Failure{Cause: s.TypedCause, Gates: a.Change.Gates, Before: a.releaseIn(s.in, s.phase-1), Now: release}
	if s.manifest != nil {
		failure.Workload = s.manifest.Source().Kind
	}
	if bug, known := knownbugs.Find(failure); known {
		return bug.Advice(), bug.URL
	}
	switch {
	case s.settings != nil:
		return fmt.Sprintf("Remove it from %s before %s runs.", s.settings[0].Where(), s.settings[0].Release), ""
	case s.unserved():
		return a.replacement(s.manifest, release), ""
	case s.Verdict == report.Error:
		return "Mend the manifest: no state accepts it.", ""
	case strings.Contains(s.reason, "violates PodSecurity") && a.Change.IsUpgrade() && release != a.Change.Upgrade[0]:
		return fmt.Sprintf("Change the pod so that it meets the level, or first give its namespace the label pod-security.kubernetes.io/enforce-version=v%s.", change.Minor(a.Change.Upgrade[0])), ""
	case s.fault == isRefused, s.fault == getsNoPods:
		return "Change the field that the message names, before you take this step.", ""
	case s.fault == losesVolume:
		return "Move its data to a volume of a CSI driver, before you take this step.", ""
	case s.fault == doesNotRun && a.ranInNoState(s.manifest):
		return "It ran in no state. If it runs on your cluster today, the test node lacks what the message names: probe it without that field.", ""
	case s.fault == doesNotRun:
		return "Mend what the message names, before you take this step.", ""
	case s.Invariant == scenarios.ComponentsStart:
		return "Change the component's setting that the message names, before you take this step.", ""
	case s.Invariant == scenarios.WorkloadsUndisturbed:
		return "Expect its pods to restart, and take this step when they can.", ""
	case s.Invariant == scenarios.ObjectsStayValid:
		return "Change the field that the message names before you take this step, while the object still takes updates.", ""
	}
	return "Do not take this step yet. It may be a bug in Kubernetes: report it with the case's logs.", ""
}

// ranInNoState reports whether a workload was deployed in several states, and ran in none.
func (a *Answer) ranInNoState(m *manifests.Manifest) bool {
	run := runOutcomes(m.Source(), a.snapshots)
	return len(run.Worked) == 0 && slices.ContainsFunc(run.Failed, func(s *Snapshot) bool { return s.IsFirst() && s.State != run.Failed[0].State })
}

// successor matches the end of the API server's warning about a version that is to go.
var successor = regexp.MustCompile(`unavailable in v[\d.]+\+; use (\S+)`)

// replacement names the version to use in place of one that is not served: from an older release's warning, or else from the Go types.
func (a *Answer) replacement(m *manifests.Manifest, release string) string {
	kind := schema.FromAPIVersionAndKind(m.Object.Text("apiVersion"), m.Kind)
	use := "a version that it serves"
	typed, _ := scheme.Scheme.New(kind)
	if old, ok := typed.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		use = old.APILifecycleReplacement().GroupVersion().String()
	}
	for _, s := range a.snapshots {
		if match := successor.FindStringSubmatch(strings.Join(s.warnings[m.Key], "\n")); match != nil {
			use = match[1]
		}
	}
	if !a.Change.IsUpgrade() || release == a.Change.Upgrade[0] || len(CreateOutcomes(m, a.snapshots).Worked) == 0 {
		return fmt.Sprintf("%s does not serve %s in this state; use %s.", release, kind.GroupVersion(), use)
	}
	return fmt.Sprintf("%s no longer serves %s; use %s.", change.Minor(release), kind.Version, use)
}
