package compare

import (
	"regexp"
	"slices"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/probe/internal/change"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// Field is one field of a manifest, or of the objects of one kind that it owns.
// With an empty path, it is that such objects exist.
type Field struct {
	APIVersion, Kind string // empty for the manifest itself
	Path             string
}

// holder is what must exist for the field to be present or absent.
func (f Field) holder() Field {
	if f.Path == "" {
		return Field{}
	}
	return Field{APIVersion: f.APIVersion, Kind: f.Kind}
}

const exists = "exists"

// Snapshot is one settled phase of one case. Its maps are by the key of a manifest.
type Snapshot struct {
	history change.History
	// State is equal for equal histories.
	State  string
	caseID string
	// Values holds JSON. Owned objects may have several for one field.
	Values map[string]map[Field][]string
	// answers holds the API server's refusal of each request of the phase, or "" if it took the request.
	answers  map[string]string
	warnings map[string][]string
	pods     map[string]*podCount
	// FixtureRefused says that a fixture was refused, so that nothing else was created.
	FixtureRefused bool
}

// IsFirst reports whether it is of the first phase of its case.
func (s *Snapshot) IsFirst() bool { return len(s.history) == 1 }

// DeploysAgain reports whether a snapshot is of a case that has a second check.
func (r *Recorder) DeploysAgain(s *Snapshot) bool { return len(r.Planned(s.caseID).Phases) > 1 }

// addObject adds an object that a step created, or that such an object owns.
func (r *Recorder) addObject(s *Snapshot, object record.Object) {
	root, content := object.Root.Name, manifests.Mapping(object.Object)
	if object.GetKind() == "ControllerRevision" && len(object.Lineage) > 1 { // its owner's history, which no fresh install has
		return
	}
	r.secrets.Learn(content)
	s.PodsOf(root).add(object)
	var whole Field
	if len(object.Lineage) > 1 {
		whole = Field{APIVersion: content.Text("apiVersion"), Kind: content.Text("kind")}
	} else {
		s.PodsOf(root).replicas = content.At("spec").Number("replicas", 0)
		s.PodsOf(root).deployed = content.At("spec", "template", "metadata", "annotations").Text(manifests.DeployedIn)
	}
	if s.Values[root] == nil {
		s.Values[root] = map[Field][]string{}
	}
	values := s.Values[root]
	values[whole] = []string{exists}
	fields.Walk(fields.WithoutTimesAndIDs(content), func(path fields.Path, value any) bool {
		if mapping, _ := value.(map[string]any); fields.Nested(value) && (mapping == nil || len(mapping) > 0) {
			return !isNoise(path, "")
		}
		if f, text := whole, fields.JSON(value); !isNoise(path, text) {
			f.Path = path.String()
			r.Paths[f] = path
			values[f] = slices.Compact(slices.Sorted(slices.Values(append(values[f], text))))
		}
		return false
	})
}

// MissingPart returns the end of a field's path, from the first segment that a snapshot of the manifest lacks.
func (r *Recorder) MissingPart(s *Snapshot, m *manifests.Manifest, f Field) fields.Path {
	path, present := r.Paths[f], 0
	for other := range s.Values[m.Key] {
		otherPath := r.Paths[other]
		for other.Kind == f.Kind && present < min(len(path), len(otherPath)) && path[:present+1].String() == otherPath[:present+1].String() {
			present++
		}
	}
	return path[present:]
}

var (
	// noisyPath matches names, ids, addresses and sentences that hold them, and the generation, which counts the probe's own writes.
	noisyPath = regexp.MustCompile(`^metadata\.(name|namespace|generation)$|\.(message|nodeName|hostname|(current|update)Revision|addresses|targetRef)$|` +
		`(hash|-uid|[/"]job-name|pod-name|trigger-time)"\]$|kube-api-access-|^data\b|^(endpoints|subsets)\b|healthCheckNodePort$`)
	// NamespaceName matches the namespace that the engine gives a check, and one in which pods are judged as written.
	NamespaceName = regexp.MustCompile(`check-\d{4,}|gatematrix-written-\d+`)
)

// AnyNamespace replaces the name of a check's namespace in messages, so that those of all cases are equal.
const AnyNamespace = "NAMESPACE"

func isNoise(path fields.Path, value string) bool {
	repeatsKey := len(path) > 1 && path[len(path)-2].Key != "" && path[len(path)-2].Key == path.Last().Field
	// Releases differ in whether they write an empty metadata as {} or with a null in it. Annotations are empty if they held only times.
	emptyMetadata := slices.Contains([]string{"metadata", "annotations"}, path.Last().Field) && value == "{}"
	return repeatsKey || emptyMetadata || noisyPath.MatchString(path.String()) || NamespaceName.MatchString(value)
}
