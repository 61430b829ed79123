package summary

import (
	"fmt"
	"regexp"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// Leftover is a field that stayed after the gate went off, in any number of objects and cases.
type Leftover struct {
	// Field reads "Pod status.conditions[*].observedGeneration".
	Field string `json:"field"`
	// Example reads "Pod/a status.observedGeneration = 1".
	Example string `json:"example"`
	// Command clears the example. It is empty when no patch clears the field.
	Command string `json:"command,omitempty"`
	Objects int    `json:"objects"`
	Cases   int    `json:"-"`
}

// Counts reads "3 objects in 2 cases".
func (l Leftover) Counts() string {
	return textutil.Count(l.Objects, "object") + " in " + textutil.Count(l.Cases, "case")
}

// inListItem matches the key of a list item whose field is meant, not the whole item.
var inListItem = regexp.MustCompile(`\[[^\]]*\]\.`)

// FieldOf names a field whatever its object and list item: "Pod status.conditions[*].reason".
func FieldOf(object, path string) string {
	return report.KindOf(object) + " " + inListItem.ReplaceAllString(path, "[*].")
}

// Leftovers groups the leftovers of the phases by field.
func Leftovers(phases ...CasePhase) []Leftover {
	type found struct {
		report.Leftover
		inCase *report.Case
	}
	var all []found
	for _, p := range phases {
		for _, l := range p.Phase().Leftovers {
			all = append(all, found{l, p.Case})
		}
	}
	var leftovers []Leftover
	for _, ofField := range lo.PartitionBy(all, func(f found) string { return FieldOf(f.Object, f.Path) }) {
		example, clearable := lo.Find(ofField, func(f found) bool { return !f.Stuck })
		l := Leftover{Command: example.Command, Cases: len(lo.UniqBy(ofField, func(f found) *report.Case { return f.inCase }))}
		if !clearable {
			example = ofField[0]
		}
		l.Example, l.Field = example.Object+" "+example.Path+" = "+example.Value, FieldOf(example.Object, example.Path)
		if lo.EveryBy(ofField, func(f found) bool { return f.Path == example.Path }) {
			l.Field = report.KindOf(example.Object) + " " + example.Path
		}
		// Each check of each case has objects of its own, whatever their names.
		l.Objects = len(lo.UniqBy(ofField, func(f found) string { return fmt.Sprintf("%p %q %q", f.inCase, f.Check, f.Object) }))
		leftovers = append(leftovers, l)
	}
	return leftovers
}
