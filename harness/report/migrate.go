package report

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/matrix"
)

// migrate fills in the fields that earlier releases did not store, from their case ids and
// the wording of their messages. That wording is fixed for good, and this file alone knows it.
// It changes no field that is set.
func (r *Report) migrate() {
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		for _, note := range s.Notes {
			if found := emulationNote.FindStringSubmatch(note); found != nil && s.EmulatedVersion == "" {
				s.EmulatedVersion = found[1]
			}
		}
		for j := range s.Cases {
			// The first releases listed no invariants, and their results had little but a message.
			s.Cases[j].migrate(len(r.Invariants) == 0)
		}
	}
}

func (c *Case) migrate(messagesOnly bool) {
	objects := c.objectsByCheck()
	for _, p := range c.Phases {
		for _, result := range lo.ToSlicePtr(p.Results) {
			if messagesOnly {
				result.fillFromMessage()
			}
			// Sequences, and a step's Restless and Durations, came in one release.
			if c.Sequences == nil {
				result.Steps = changedCopy(result.Steps, (*Step).fillFromText)
			}
			if result.TypedCause == (Cause{}) && (result.Verdict == Fail || result.Verdict == Known) {
				result.TypedCause = result.earlierCause(objects[result.Check])
			}
			if found := loopedResource.FindStringSubmatch(result.TypedCause.Fault); found != nil && result.Invariant == "writes-settle" && result.Facts.Resource == "" {
				result.Facts.Resource, result.Facts.Subresource = found[1], found[2]
			}
		}
		for _, l := range lo.ToSlicePtr(p.Leftovers) {
			l.Stuck = l.Stuck || messagesOnly && strings.HasPrefix(l.Command, "# no patch clears it")
		}
	}
	if c.Sequences == nil && c.ID != "" {
		c.Sequences = lo.Associate(strings.Split(c.ID, ","), func(part string) (matrix.Component, string) {
			component, sequence, _ := strings.Cut(part, "=")
			return matrix.Component(component), sequence
		})
	}
}

var loopedResource = regexp.MustCompile(` keeps writing (\w+)(?:/(\w+))?$`)

// durationText matches a time in a sentence: "20.4 s", "812ms" or "1m2.5s".
var durationText = regexp.MustCompile(`\b(\d+(\.\d+)? ?(ms|s|m|h))+\b`)

func (s *Step) fillFromText() {
	s.Restless = s.Restless || s.Verb == "create" && strings.Contains(s.Text, "restless") || strings.HasSuffix(s.Text, " (restless)")
	if s.Durations != nil {
		return
	}
	for _, text := range durationText.FindAllString(s.Says, -1) {
		// Only a time of centuries fails to parse, and it then counts as none.
		value, _ := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		s.Durations = append(s.Durations, Duration{text, value.Seconds()})
	}
}

const staleEntry = "a known entry expects a failure like"

var emulationNote = regexp.MustCompile(`^The control plane runs \S+ with --emulated-version=(\d+\.\d+)\.$`)

func (r *Result) fillFromMessage() {
	for i := range r.Steps {
		if step := &r.Steps[i]; step.Verb == "" {
			step.Verb, _, _ = strings.Cut(step.Text, ":")
		}
	}
	r.Stale = r.Stale || strings.HasPrefix(r.Message, staleEntry)
	if step := r.FailedStep(); step != nil && r.Detail == "" {
		r.Detail = strings.TrimLeft(strings.TrimPrefix(r.Message, step.Text), ": \n")
	}
	if r.Cause == "" && r.Message != "" {
		// One message held the breaches of all of a check's objects. Their kinds stay.
		causes := strings.Split(NamesAndNumbers.ReplaceAllString(objectName.ReplaceAllString(r.Message, "$1 *"), "*"), "; ")
		slices.Sort(causes)
		r.Cause = strings.Join(slices.DeleteFunc(slices.Compact(causes), func(cause string) bool { return cause == "and * more" }), "; ")
	}
}

// objectsByCheck returns the objects that each check had, as "Pod/sleeper".
func (c *Case) objectsByCheck() map[string][]string {
	objects := map[string][]string{}
	for _, p := range c.Phases {
		for _, change := range p.Changes {
			if change.Path == "" && change.After != "" {
				objects[change.Check] = append(objects[change.Check], change.Object)
			}
		}
	}
	return objects
}

// wordsIn finds Kubernetes' reason in an invariant's message. The other invariants quote none that belongs to the cause.
var wordsIn = map[string]*regexp.Regexp{
	"cluster-works":         regexp.MustCompile(`(?s)\): (.*)`),
	"components-start":      regexp.MustCompile(`(?s): (.*)`),
	"no-panics":             regexp.MustCompile(`(?s): (.*)`),
	"objects-stay-valid":    regexp.MustCompile(`(?s)^\S+ [^:]*: (.*)`),
	"status-holds":          regexp.MustCompile(`(?s): (.*)`),
	"workloads-restart":     regexp.MustCompile(`(?s): (.*)`),
	"workloads-undisturbed": regexp.MustCompile(`(?s), though no step touched it: (.*)`),
	"writes-accepted":       regexp.MustCompile(`(?s) stays refused \([^)]*\): (.*)`),
	// The reason for a refusal was not stored. The code keeps such a loop apart from one of accepted writes.
	"writes-settle": regexp.MustCompile(`, (refused with \d+)`),
}

var (
	objectName = regexp.MustCompile(`\b([A-Z]\w+)/[\w.-]+`)
	// bareCode stood in a message where the API server gave no reason.
	bareCode = regexp.MustCompile(`^\d{3} \w*$`)
	// harnessName matches the names that the harness gave to namespaces and further nodes.
	harnessName = regexp.MustCompile(`\b(check-\d{4}|gatematrix-canary|node\d)\b`)
	// refusedKind matches the start of `Deployment.apps "web" is invalid`.
	refusedKind = regexp.MustCompile(`^([A-Z]\w*)(\.[\w.-]+)? "`)
)

// earlierCause returns the cause that a run gives the same failure today, as far as the
// result tells it. Where it does not, the cause differs, and the failure counts as another.
func (r *Result) earlierCause(objects []string) Cause {
	general := func(words string) string {
		names := harnessName.FindAllString(words, -1)
		for _, object := range slices.Concat(objects, []string{r.Object}) {
			_, name, _ := strings.Cut(object, "/")
			names = append(names, name)
		}
		return strings.TrimSpace(GeneralWords(words, names...))
	}
	switch step := r.FailedStep(); {
	case r.Stale:
		quoted, _ := strconv.QuotedPrefix(strings.TrimPrefix(r.Message, staleEntry+" "))
		expected, _ := strconv.Unquote(quoted)
		return Cause{Invariant: r.Invariant, Check: r.Check, Fault: staleEntry, Words: expected}
	case r.Invariant == "" && step != nil:
		fault := r.Cause
		if fault == "" && strings.Contains(r.Detail, "missing: ") {
			fault = "missing"
		}
		return Cause{Check: r.Check, Step: step.Text, Kind: r.kindOfSelf(objects), Fault: fault, Words: general(step.Refusal)}
	case r.Invariant != "" && r.Object != "" && r.Cause != "":
		return Cause{Invariant: r.Invariant, Kind: r.kindOfObject(), Fault: r.fault(), Component: r.Component, Words: general(r.quotedWords())}
	}
	return r.FailureCause()
}

func (r *Result) quotedWords() string {
	pattern := wordsIn[r.Invariant]
	if pattern == nil {
		return ""
	}
	found := pattern.FindStringSubmatch(r.Message)
	if found == nil || r.Invariant == "writes-accepted" && bareCode.MatchString(found[1]) {
		return ""
	}
	// A panic's frame is its fault, and follows its text.
	return strings.TrimSuffix(found[1], ", "+r.Cause)
}

// howStopped finds what happened to a container, which its result's Cause did not say.
var howStopped = regexp.MustCompile(`^container \S+ of \S+ (was restarted|was stopped(: its pod (failed|was deleted or replaced))?)`)

func (r *Result) fault() string {
	if found := howStopped.FindStringSubmatch(r.Message); found != nil && r.Cause == "though no step touched it" {
		return found[1]
	}
	return r.Cause
}

// kindOfObject is empty for a component. For a list, and a write whose object was not found, it is the resource.
func (r *Result) kindOfObject() string {
	if r.Object == r.Component {
		return ""
	}
	return KindOf(r.Object)
}

// kindOfSelf returns the kind of the object that a failed step was about, or nothing if that is in doubt.
func (r *Result) kindOfSelf(objects []string) string {
	if failed := r.FailedStep(); failed.Verb == "create" {
		if found := refusedKind.FindStringSubmatch(failed.Refusal); found != nil {
			return found[1]
		}
	}
	var key string
	for _, step := range r.Steps {
		key = cmp.Or(step.Object, key)
	}
	var all, named []string
	for _, object := range objects {
		kind, name, _ := strings.Cut(object, "/")
		// An object without a name got its key, and five random characters.
		if all = append(all, kind); name == key || strings.HasPrefix(name, key+"-") && len(name) == len(key)+len("-x7k2p") {
			named = append(named, kind)
		}
	}
	for _, kinds := range [][]string{lo.Uniq(named), lo.Uniq(all)} {
		if len(kinds) == 1 {
			return kinds[0]
		}
	}
	return ""
}
