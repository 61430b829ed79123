package probe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Recorder collects what a probe's run sees, and works out what differs between states.
type Recorder struct {
	question question
	app      *app
	secrets  redact.Secrets
	seen     map[string][]*sighting // by release
	paths    map[fact]fields.Path
	// startStates are those in which the whole matrix has the API server create the objects.
	startStates map[matrix.State]bool
}

// fact is one field of a manifest, or of the objects of one kind that it owns.
// With an empty path, it is that such objects exist.
type fact struct {
	apiVersion, kind string // empty for the manifest itself
	path             string
}

const exists = "exists"

// sighting is one settled phase of one case. Its maps are by the key of a manifest.
type sighting struct {
	history history
	// state is equal for equal histories.
	state  string
	caseID string
	// values holds JSON. Owned objects may have several for one fact.
	values   map[string]map[fact][]string
	refusals map[string]string
	pods     map[string]*tally
	// cutShort says that a fixture was refused, so that nothing else was created.
	cutShort bool
}

// NewRecorder returns a recorder for the run of Scenario(o).
func NewRecorder(o Options) *Recorder {
	p, err := Load(o)
	if err != nil { // Scenario has reported it
		p = &Probe{question: question{Options: o}, app: &app{}, scenario: &scenarios.Scenario{}}
	}
	return p.newRecorder()
}

func (p *Probe) newRecorder() *Recorder {
	r := &Recorder{question: p.question, app: p.app, seen: map[string][]*sighting{}, paths: map[fact]fields.Path{}}
	r.startStates = map[matrix.State]bool{}
	for _, c := range p.scenario.Cases {
		r.startStates[c.Phases[0][matrix.APIServer]] = true
	}
	for _, m := range p.app.manifests {
		r.secrets.Learn(m.object)
	}
	return r
}

// begin adds a sighting. It returns nil for a phase with an error, whose objects may be missing for no reason of the gate's.
func (r *Recorder) begin(release string, h history, results []report.Result) *sighting {
	s := &sighting{history: h, state: h.key(), values: map[string]map[fact][]string{}, refusals: map[string]string{}, pods: map[string]*tally{}}
	for _, result := range results {
		if result.Verdict == report.Error {
			return nil
		}
		for _, step := range result.Steps {
			if step.Refusal != "" {
				// Results stored by an earlier release name the object only in the step's text.
				key := cmp.Or(step.Object, strings.TrimPrefix(step.Text, "create: "))
				s.refusals[key] = namespaceName.ReplaceAllString(step.Refusal, anyNamespace)
			}
		}
	}
	r.seen[release] = append(r.seen[release], s)
	return s
}

// see adds an object that the step for root created, or that such an object owns.
func (r *Recorder) see(s *sighting, root string, owned bool, content tree) {
	r.secrets.Learn(content)
	s.tally(root).count(content)
	var whole fact
	if owned {
		whole = fact{apiVersion: content.text("apiVersion"), kind: content.text("kind")}
	} else {
		s.tally(root).replicas = content.at("spec").number("replicas", 0)
	}
	if s.values[root] == nil {
		s.values[root] = map[fact][]string{}
	}
	values := s.values[root]
	values[whole] = []string{exists}
	fields.Walk(fields.Quiet(content), func(path fields.Path, value any) bool {
		if object, _ := value.(map[string]any); fields.Nested(value) && (object == nil || len(object) > 0) {
			return !incidental(path, "")
		}
		if f, text := whole, fields.JSON(value); !incidental(path, text) {
			f.path = path.String()
			r.paths[f] = path
			values[f] = slices.Compact(slices.Sorted(slices.Values(append(values[f], text))))
		}
		return false
	})
}

var (
	// incidentalPath matches names, ids, addresses, and sentences that hold them.
	incidentalPath = regexp.MustCompile(`^metadata\.(name|namespace)$|\.(message|nodeName|hostname|(current|update)Revision|addresses|targetRef)$|` +
		`(-hash|-uid|[/"]job-name|pod-name|trigger-time)"\]$|kube-api-access-|^data\b|^(endpoints|subsets)\b|healthCheckNodePort$`)
	namespaceName = regexp.MustCompile(`check-\d{4,}`)
)

const anyNamespace = "NAMESPACE"

func incidental(path fields.Path, value string) bool {
	repeatsKey := len(path) > 1 && path[len(path)-2].Key != "" && path[len(path)-2].Key == path.Last().Field
	return repeatsKey || incidentalPath.MatchString(path.String()) || namespaceName.MatchString(value)
}
