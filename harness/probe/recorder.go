package probe

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/report"
)

// Recorder collects what a probe's run sees, and works out what differs between states.
type Recorder struct {
	options   Options
	manifests []manifest
	secrets   redact.Secrets
	seen      map[string][]sighting // by release
	paths     map[fact]fields.Path
}

// fact is one field of a manifest, or of the objects of one kind that it owns.
// With an empty path, it is that such objects exist.
type fact struct {
	root             string
	apiVersion, kind string // empty for the manifest itself
	path             string
}

// sighting is one settled phase of one case.
type sighting struct {
	history history
	// values holds JSON. Owned objects may have several for one fact.
	values   map[fact][]string
	refusals map[string]string
}

// NewRecorder returns a recorder for the run of Scenario(o).
func NewRecorder(o Options) *Recorder {
	manifests, _ := readManifests(o) // Scenario has reported any error
	r := &Recorder{options: o, manifests: manifests, seen: map[string][]sighting{}, paths: map[fact]fields.Path{}}
	for _, m := range manifests {
		r.secrets.Learn(m.Object)
	}
	return r
}

// Observe is for harness.Options.
func (r *Recorder) Observe(o harness.Observation) {
	s := sighting{history: o.History, values: map[fact][]string{}, refusals: map[string]string{}}
	for _, result := range o.Results {
		if result.Verdict == report.Error {
			return // its objects may be missing for no reason of the gate's
		}
		for _, step := range result.Steps {
			if words := strings.Fields(step.Text); step.Refusal != "" && len(words) > 1 {
				s.refusals[words[1]] = step.Refusal
			}
		}
	}
	for _, object := range o.Objects {
		r.secrets.Learn(object.Content)
		whole := fact{root: object.Root}
		if object.Owned {
			whole.apiVersion, whole.kind = fmt.Sprint(object.Content["apiVersion"]), fmt.Sprint(object.Content["kind"])
		}
		s.values[whole] = []string{exists}
		fields.Walk(fields.Quiet(object.Content), func(path fields.Path, value any) bool {
			text := fields.JSON(value)
			if fields.Nested(value) && text != "{}" {
				return !incidental(path, "")
			}
			if f := whole; !incidental(path, text) {
				f.path = path.String()
				r.paths[f] = path
				s.values[f] = slices.Compact(slices.Sorted(slices.Values(append(s.values[f], text))))
			}
			return false
		})
	}
	r.seen[o.Release] = append(r.seen[o.Release], s)
}

const exists = "exists"

var (
	// incidentalPath matches names, ids, and sentences that hold them.
	incidentalPath = regexp.MustCompile(`^metadata\.(name|namespace)$|\.(message|nodeName|hostname|(current|update)Revision|addresses|targetRef)$|` +
		`(-hash|-uid|[/"]job-name|pod-name|trigger-time)"\]$|kube-api-access-|^data\b`)
	namespaceName = regexp.MustCompile(`check-\d{4,}`)
)

func incidental(path fields.Path, value string) bool {
	repeatsKey := len(path) > 1 && path[len(path)-2].Key != "" && path[len(path)-2].Key == path.Last().Field
	return repeatsKey || incidentalPath.MatchString(path.String()) || namespaceName.MatchString(value)
}

// variant is one value of a fact, with the histories in which it has it. No value means absent.
type variant struct {
	values []string
	in     []history
}

// difference is a fact that depends on the gate.
type difference struct {
	fact
	variants []variant
}

// variants groups the sightings in which a fact's object exists. It returns nil if
// one history gave two values: then chance decides the fact, not the gate.
func variants(f fact, sightings []sighting) []variant {
	holder := fact{root: f.root}
	if f.path != "" {
		holder.apiVersion, holder.kind = f.apiVersion, f.kind
	}
	var all []variant
	byHistory := map[string][]string{}
	for _, s := range sightings {
		if s.values[holder] == nil {
			continue
		}
		values := s.values[f]
		if earlier, seen := byHistory[s.history.key()]; seen {
			if !slices.Equal(earlier, values) {
				return nil
			}
			continue
		}
		byHistory[s.history.key()] = values
		i := slices.IndexFunc(all, func(v variant) bool { return slices.Equal(v.values, values) })
		if i < 0 {
			i, all = len(all), append(all, variant{values: values})
		}
		all[i].in = append(all[i].in, s.history)
	}
	slices.SortFunc(all, func(a, b variant) int { return slices.Compare(b.values, a.values) })
	return all
}

// fromRestarts reports whether a fact changes with a flip alike in both
// directions. Then it is the restart or the passing time, not the gate.
func fromRestarts(all []variant) bool {
	byPattern, early := map[string]int{}, map[int]bool{}
	compared := false
	for i, v := range all {
		for _, h := range v.in {
			other, seen := byPattern[h.restarts()]
			if seen && other != i {
				return false
			}
			compared = compared || seen && len(h) > 1
			byPattern[h.restarts()] = i
			if len(h) <= 2 { // re-enabling has no opposite among the sequences
				early[i] = true
			}
		}
	}
	return compared && len(early) > 1
}

// differences lists what depends on the gate for one manifest, its own fields first.
func (r *Recorder) differences(m manifest, sightings []sighting) []difference {
	facts := map[fact]bool{}
	for _, s := range sightings {
		for f := range s.values {
			if f.root == m.key {
				facts[f] = true
			}
		}
	}
	var all []difference
	for _, f := range slices.SortedFunc(maps.Keys(facts), func(a, b fact) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.path, b.path)) }) {
		if v := variants(f, sightings); len(v) > 1 && !fromRestarts(v) {
			all = append(all, difference{f, v})
		}
	}
	return all
}

// when is the condition for one of a difference's variants.
func (r *Recorder) when(d difference, index int) condition {
	var others []history
	for i, v := range d.variants {
		if i != index {
			others = append(others, v.in...)
		}
	}
	return separate(terms(r.options.axes(), false), d.variants[index].in, others)
}

// creation says in which first states a manifest was refused or accepted.
type creation struct {
	refused, accepted []history
	messages          []string
}

func created(m manifest, sightings []sighting) creation {
	var c creation
	for _, s := range sightings {
		if message, refused := s.refusals[m.key]; refused {
			c.refused = append(c.refused, s.history)
			c.messages = append(c.messages, namespaceName.ReplaceAllString(message, anyNamespace))
		} else if len(s.history) == 1 {
			c.accepted = append(c.accepted, s.history)
		}
	}
	c.messages = slices.Compact(slices.Sorted(slices.Values(c.messages)))
	return c
}

const anyNamespace = "NAMESPACE"
