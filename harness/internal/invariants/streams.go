package invariants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// stream holds one component's writes to one object, or its creates of one resource.
type stream []clusters.Write

func creates(w clusters.Write) bool { return w.Verb == "create" && w.Subresource == "" }

// streams groups writes. Those that part gives different texts stay apart.
func streams(writes []clusters.Write, part func(clusters.Write) string) []stream {
	type key struct {
		component                              matrix.Component
		group, resource, namespace, name, part string
	}
	var all []stream
	index := map[key]int{}
	for _, w := range writes {
		k := key{w.Component, w.Group, w.Resource, w.Namespace, w.Name, ""}
		if creates(w) {
			k.name = ""
		}
		if part != nil {
			k.part = part(w)
		}
		if _, ok := index[k]; !ok {
			index[k] = len(all)
			all = append(all, nil)
		}
		all[index[k]] = append(all[index[k]], w)
	}
	return all
}

func since(writes []clusters.Write, from time.Time) stream {
	return slices.DeleteFunc(slices.Clone(writes), func(w clusters.Write) bool { return w.Time.Before(from) })
}

func (s stream) repeats() bool        { return len(s) >= 3 }
func (s stream) last() clusters.Write { return s[len(s)-1] }
func (s stream) span() time.Duration  { return s.last().Time.Sub(s[0].Time) }

// resource reads "pods/status".
func (s stream) resource() string {
	return strings.TrimSuffix(s.last().Resource+"/"+s.last().Subresource, "/")
}

// loop words a stream that does not end.
func (s stream) loop() (cause, message string) {
	w, span := s.last(), s.span().Seconds()
	rate := fmt.Sprintf("%d requests in %.0f s, one every %.1f s", len(s), span, span/float64(max(len(s)-1, 1)))
	if w.Code >= 400 {
		rate += fmt.Sprintf(", refused with %d", w.Code)
	}
	if creates(w) {
		cause = fmt.Sprintf("%s keeps creating %s", w.Component, s.resource())
		return cause, fmt.Sprintf("%s (the last: %s): %s", cause, cmp.Or(w.Name, "a generated name"), rate)
	}
	cause = fmt.Sprintf("%s keeps writing %s", w.Component, s.resource())
	return cause, fmt.Sprintf("%s of %s: %s", cause, w.Name, rate)
}

// concerns returns the object that a write is about: its target or, for a create, the owner
// that it is made for. A request has no owner, but controllers name what they make after it.
func (v *view) concerns(w clusters.Write) (found record.Object, ok bool) {
	if !creates(w) {
		return v.target(w)
	}
	if made, known := v.target(w); known && len(made.Lineage) > 1 {
		return v.last(made.Lineage[1])
	}
	// The owner may be gone by now.
	for _, o := range slices.Concat(v.Objects, v.Versions, v.before) {
		o, _ = v.last(o.Lineage[0])
		named := namedAfter(w.Name, o.Ref.Name) || namedAfter(refusedName(w), o.Ref.Name) || strings.Contains(w.Name, "-"+o.Ref.Name+"-")
		if named && o.Ref.Resource.Resource != w.Resource && (!ok || likelier(o, found, w)) {
			found, ok = o, true
		}
	}
	return found, ok
}

// namedAfter reports whether a controller may have made a name from that of an owner.
func namedAfter(name, owner string) bool {
	const longest = 57 // a generated name keeps no more of its owner's
	return name == owner || strings.HasPrefix(name, (owner + "-")[:min(len(owner)+1, longest)])
}

// refusedName returns the name that a refusal quotes first, as in `pods "web-" is forbidden`.
func refusedName(w clusters.Write) string {
	_, rest, _ := strings.Cut(w.Message, `"`)
	name, _, _ := strings.Cut(rest, `"`)
	return name
}

// likelier prefers the object whose controller sent a write, and then the longer name.
func likelier(a, b record.Object, w clusters.Write) bool {
	sent := func(o record.Object) bool {
		return strings.Contains(strings.ReplaceAll(w.User, "-", ""), ":"+strings.ToLower(o.GetKind()))
	}
	return cmp.Or(order(sent(a), sent(b)), len(a.Ref.Name)-len(b.Ref.Name), order(b.Gone, a.Gone)) > 0
}

// breachOf starts the failure of a stream.
func (v *view) breachOf(s stream, cause string) Breach {
	w := s.last()
	b := Breach{Verdict: report.Fail, Object: strings.TrimSuffix(w.Resource+"/"+w.Name, "/"), Kind: w.Resource, Component: w.Component, Cause: cause}
	if o, ok := v.concerns(w); ok {
		b = about(o, w.Component, cause)
	}
	return b.naming(report.Facts{Verb: w.Verb, Resource: w.Resource, Subresource: w.Subresource})
}
