package scenarios

import "slices"

// Verb says what a step does.
type Verb string

// The verbs.
const (
	Create  Verb = "create"
	Patch   Verb = "patch"
	Delete  Verb = "delete"
	Use     Verb = "use"
	Get     Verb = "get"
	List    Verb = "list"
	Exec    Verb = "exec"
	Logs    Verb = "logs"
	HTTP    Verb = "http"
	Metrics Verb = "metrics"
	Kill    Verb = "kill"
	Expect  Verb = "expect"
	Hold    Verb = "hold"
)

// verbSyntax is all that the loader and the schema know of a verb.
type verbSyntax struct {
	verb Verb
	// argument reads the value under the verb's key, and schema describes it.
	argument func(*parser, argument)
	schema   property
	// options are those that it takes beside commonOptions.
	options []string
	// subject is what it needs of self; self is what it makes of it.
	subject subject
	self    selfSource
	// sets names the variable or function that it gives a value, if any.
	sets string
	// waits says that `within` bounds it even without `until`.
	waits bool
}

// subject is what a verb acts on, unless its step names an object or a component.
type subject int

const (
	noSubject subject = iota
	readsSelf
	writesSelf
)

// selfSource says where the kind of a verb's new self comes from.
type selfSource int

const (
	keepsSelf selfSource = iota
	fromObjects
	fromArgument
	fromList
)

var commonOptions = []string{"if", "save", "says", "until", "via", "within"}

func refusable(more ...string) []string { return append(more, "rejected", "message") }

// verbs is the one list of verbs. What each does is in harness/internal/steps.
var verbs = []verbSyntax{
	{
		verb: Create, argument: (*parser).objectName, options: refusable("with", "type", "restless", "optional"), self: fromObjects,
		schema: textProperty("Creates a copy of this entry of objects, and makes it self."),
	},
	{
		verb: Patch, argument: (*parser).patchArgument, options: refusable("type", "subresource"), subject: writesSelf,
		schema: property{Description: "Patches self.", Type: []string{"object", "array", "string"}},
	},
	{
		verb: Delete, argument: (*parser).objectName, options: refusable("wait"), subject: writesSelf, self: fromObjects,
		schema: textProperty("Deletes the latest copy of this object, or self, and waits until it is gone."),
	},
	{
		verb: Use, argument: (*parser).objectName, self: fromObjects,
		schema: textProperty("Makes the latest copy of this object self."),
	},
	{
		verb: Get, argument: (*parser).reference, options: refusable(), self: fromArgument,
		schema: referenceProperty("Makes another object self.", "name", textProperty("The object's name."), "name"),
	},
	{
		verb: List, argument: (*parser).reference, options: refusable(), self: fromList,
		schema: referenceProperty("Makes a list self; its objects are self.items.",
			"labels", property{Description: "Labels to match, as a mapping or a selector.", Type: []string{"object", "string"}}),
	},
	{
		verb: Exec, argument: (*parser).command, options: refusable("container"), subject: readsSelf, sets: "output", waits: true,
		schema: property{
			Description: "Runs a command in the pod self, and sets output.", Type: []string{"array"},
			MinItems: 1, Items: &property{Type: []string{"string", "number", "boolean"}},
		},
	},
	{
		verb: Logs, argument: (*parser).containerOrComponent, options: refusable(), subject: readsSelf, sets: "output",
		schema: componentProperty("Sets output to the log of this container of self, or of a component.", nil).orText(),
	},
	{
		verb: HTTP, argument: (*parser).request, options: refusable(), sets: "output",
		schema: componentProperty("Sends a GET to a component, and sets output.", map[string]property{"path": textProperty("The path, such as /configz.")}, "path"),
	},
	{
		verb: Metrics, argument: (*parser).request, options: refusable(), sets: "metric",
		schema: componentProperty("Reads a component's metrics, for metric(NAME).", map[string]property{"path": textProperty("Default: /metrics.")}),
	},
	{
		verb: Kill, argument: (*parser).container, options: refusable(), subject: readsSelf,
		schema: textProperty(`Kills this container of the pod self, or its "sandbox", through the runtime.`),
	},
	{
		verb: Expect, argument: (*parser).assertion, options: []string{"once"}, waits: true,
		schema: celProperty(`CEL that must become true in time. self and output are read afresh; a missing field means "not yet".`),
	},
	{
		verb: Hold, argument: (*parser).assertion, options: []string{"for"},
		schema: celProperty("CEL that must stay true for the whole duration. A missing field fails it."),
	},
}

// syntaxOf returns the zero value for a word that is no verb.
func syntaxOf(verb Verb) verbSyntax {
	for _, v := range verbs {
		if v.verb == verb {
			return v
		}
	}
	return verbSyntax{}
}

// verbsTaking names the verbs that take an option; all of them for a common one.
func verbsTaking(option string) []string {
	var names []string
	for _, v := range verbs {
		if slices.Contains(v.options, option) || slices.Contains(commonOptions, option) {
			names = append(names, string(v.verb))
		}
	}
	return names
}

func verbNames() []string { return verbsTaking("if") }

// stepKeys lists the verbs, and then every option.
func stepKeys() []string {
	options := slices.Clone(commonOptions)
	for _, v := range verbs {
		options = append(options, v.options...)
	}
	return append(verbNames(), slices.Compact(slices.Sorted(slices.Values(options)))...)
}
