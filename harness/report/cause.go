package report

import (
	"regexp"
	"slices"
	"strings"
)

// Cause says what went wrong, without the names, ids and times that differ between runs.
// Two failures are the same fault exactly when their causes are equal.
type Cause struct {
	// Invariant is the one that was broken. For a failed step it is empty, and Check and Step are set.
	Invariant string `json:"invariant,omitempty"`
	Check     string `json:"check,omitempty"`
	Step      string `json:"step,omitempty"`
	// Kind is that of the object, such as "Ingress".
	Kind string `json:"kind,omitempty"`
	// Fault names the field or the verb: "loses spec.hostUsers", "refuses an update of one label".
	Fault     string `json:"fault,omitempty"`
	Component string `json:"component,omitempty"`
	// Words are Kubernetes' own, with a * for each name, id, value and number.
	Words string `json:"words,omitempty"`
}

// String reads "objects-stay-valid: Ingress refuses an update of one label (apiserver): WORDS".
func (c Cause) String() string {
	what := strings.TrimSpace(c.Kind + " " + c.Fault)
	if c.Component != "" {
		what += " (" + c.Component + ")"
	}
	parts := []string{c.Invariant, c.Check, c.Step, what, c.Words}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Facts are what the fault of an invariant's failure names, each in a field of its own. They are no part of the cause.
type Facts struct {
	// Function is the innermost one of Kubernetes on a panic's stack.
	Function string `json:"function,omitempty"`
	// Verb, Resource and Subresource are those of a request that is refused, or is repeated without end.
	Verb        string `json:"verb,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Container says what became of one that ran: "stopped" or "restarted".
	Container string `json:"container,omitempty"`
	// Fields are the paths of those that changed, or of the parts that hold them.
	Fields []string `json:"fields,omitempty"`
}

// maxWords is as much of Kubernetes' words as a cause keeps.
const maxWords = 400

var (
	// quotedName matches a name or a value in quotes. A quoted sentence has spaces, and stays.
	quotedName = regexp.MustCompile(`\\?"[\w.:/@+=<>-]*\\?"`)
	// quotedConstant matches the name of a gate, or a value of an enum.
	quotedConstant = regexp.MustCompile(`^\\?"[A-Z][A-Za-z0-9]*\\?"$`)
	// varying matches a uid, a generated name, an address in memory, a container's id, and a number with its unit.
	varying = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z0-9][a-z0-9.-]*-[bcdfghjklmnpqrstvwxz2456789]{5}(\b|_)|` +
		`\b0x[0-9a-f]+|\b[0-9a-f]{12,}\b|\b\d[\d.:TZhmsµn-]*\b`)
	word = regexp.MustCompile(`[A-Za-z0-9][A-Za-z0-9-]*`)
)

// GeneralWords returns the first line of a message from Kubernetes as Cause.Words holds it.
// names are those of the objects that it may mention. Redact the message first.
func GeneralWords(message string, names ...string) string {
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	message = quotedName.ReplaceAllStringFunc(withoutStructs(message), func(quoted string) string {
		if quotedConstant.MatchString(quoted) {
			return quoted
		}
		return `"*"`
	})
	message = word.ReplaceAllStringFunc(message, func(w string) string {
		// A name such as "pod" or "main" is also an ordinary word, and is the same in every run.
		if strings.ContainsAny(w, "-0123456789") && slices.Contains(names, w) {
			return "*"
		}
		return w
	})
	message = varying.ReplaceAllString(message, "*")
	return strings.ToValidUTF8(message[:min(len(message), maxWords)], "")
}

// FailureCause returns TypedCause, or makes one for a failure that has none, such as that of a whole case.
func (r *Result) FailureCause() Cause {
	if r.TypedCause != (Cause{}) {
		return r.TypedCause
	}
	c := Cause{Invariant: r.Invariant, Fault: r.Cause, Component: r.Component}
	if r.Invariant == "" {
		c.Check = r.Check
	}
	if kind, _, named := strings.Cut(r.Object, "/"); named {
		c.Kind = kind
	}
	if step := r.FailedStep(); step != nil {
		c.Step, c.Words = step.Text, GeneralWords(step.Refusal)
	} else if r.Cause == "" {
		c.Words = GeneralWords(r.Message)
	}
	return c
}

// withoutStructs empties the outermost braces. A refusal may print a whole object before it gives its reason.
func withoutStructs(message string) string {
	depth := 0
	return strings.Map(func(r rune) rune {
		if r == '}' && depth > 0 {
			depth--
		}
		inside := depth > 0
		if r == '{' {
			depth++
		}
		if inside {
			return -1
		}
		return r
	}, message)
}

// NamesAndNumbers matches what differs between two messages of one cause: an object's
// kind and name, a generated name, a container's id, a count or a time.
var NamesAndNumbers = regexp.MustCompile(`\b[A-Z]\w+/[\w.-]+|[\w.-]+-[bcdfghjklmnpqrstvwxz2456789]{5}\b|\b[0-9a-f]{12,}\b|\b\d[\d.hmsµn]*\b`)
