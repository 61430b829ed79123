package report

import (
	"regexp"
	"strings"
)

// leftover is a field that stayed after the gate went off, in any number of objects and cases.
type leftover struct {
	// Field reads "Pod status.conditions[*].observedGeneration".
	Field string `json:"field"`
	// Example reads "Pod/a status.observedGeneration = 1".
	Example string `json:"example"`
	// Command clears the example. It is empty when no patch clears the field.
	Command string `json:"command,omitempty"`
	Objects int    `json:"objects"`
	Cases   int    `json:"-"`

	path     string
	objects  map[holder]bool
	lastCase *Case
}

// holder is an object with a leftover. Each check of each case has objects of its own, whatever their names.
type holder struct {
	inCase        *Case
	check, object string
}

// Extent reads "3 objects in 2 cases".
func (l *leftover) Extent() string {
	return count(l.Objects, "object") + " in " + count(l.Cases, "case")
}

// inListItem matches the key of a list item whose field is meant, not the whole item.
var inListItem = regexp.MustCompile(`\[[^\]]*\]\.`)

// fieldOf names a field whatever its object and list item: "Pod status.conditions[*].reason".
func fieldOf(object, path string) string {
	return kindOf(object) + " " + inListItem.ReplaceAllString(path, "[*].")
}

func kindOf(object string) string {
	kind, _, _ := strings.Cut(object, "/")
	return kind
}

// leftoverList groups leftovers by field.
type leftoverList struct {
	fields  []*leftover
	byField map[string]*leftover
}

func (list *leftoverList) add(c *Case, p *Phase) {
	for _, found := range p.Leftovers {
		field := fieldOf(found.Object, found.Path)
		l := list.byField[field]
		if l == nil {
			if list.byField == nil {
				list.byField = map[string]*leftover{}
			}
			l = &leftover{Field: kindOf(found.Object) + " " + found.Path, path: found.Path, objects: map[holder]bool{}}
			list.byField[field], list.fields = l, append(list.fields, l)
		}
		if found.Path != l.path {
			l.Field = field
		}
		if l.Example == "" || l.Command == "" && !found.Stuck {
			l.Example = found.Object + " " + found.Path + " = " + found.Value
			if !found.Stuck {
				l.Command = found.Command
			}
		}
		l.objects[holder{c, found.Check, found.Object}] = true
		l.Objects = len(l.objects)
		if l.lastCase != c {
			l.lastCase = c
			l.Cases++
		}
	}
}

func (s *Scenario) leftovers() []*leftover {
	var list leftoverList
	s.eachPhase(func(c *Case, _ int, p *Phase) { list.add(c, p) })
	return list.fields
}
