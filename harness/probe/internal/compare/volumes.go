package compare

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/matrix"
)

// The test cluster never mounts a volume that needs a server or a helper program, so it cannot show that
// a kubelet has lost its plugin. The API server's warning names the minor from which on that is so.

// volumeWarning matches such a warning, about a pod's volume or a PersistentVolume's source.
var volumeWarning = regexp.MustCompile(`^spec\.(volumes\[\d+\]\.)?\w+: .*non-functional in v(\d{1,4}\.\d{1,4})\+`)

// removedVolume returns the warning about a volume that the upgrade's first kubelet can mount, and that
// of a snapshot cannot. It returns "" if there is none. own holds all the snapshots of the case.
func (r *Recorder) removedVolume(m *manifests.Manifest, s *Snapshot, own []*Snapshot) string {
	if !r.Change.IsUpgrade() || m.Role != manifests.WrittenPod && !m.Is("PersistentVolume") {
		return ""
	}
	first, now := version.MustParseGeneric(r.Change.Upgrade[0]), version.MustParseGeneric(s.history[len(s.history)-1][matrix.Kubelet].Release)
	for _, other := range own {
		for _, warning := range other.warnings[m.Key] {
			match := volumeWarning.FindStringSubmatch(warning)
			if match == nil || match[1] == "" && !m.Is("PersistentVolume") {
				continue
			}
			if removedIn := version.MustParseGeneric(match[2]); first.LessThan(removedIn) && now.AtLeast(removedIn) {
				return warning
			}
		}
	}
	return ""
}
