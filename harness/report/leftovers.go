package report

import (
	"regexp"
	"slices"
	"strings"
)

// leftover is a field that stayed after the gate went off, in any number of objects and cases.
type leftover struct {
	// Field reads "Pod status.conditions[*].observedGeneration".
	Field string
	Cases int
	// Commands are examples: one for each distinct path.
	Commands []string

	paths    []string
	lastCase *Case
}

// inListItem matches the key of a list item whose field is meant, not the whole item.
var inListItem = regexp.MustCompile(`\[[^\]]*\]\.`)

func (s *Scenario) leftovers() []*leftover {
	var leftovers []*leftover
	byField := map[string]*leftover{}
	s.eachPhase(func(c *Case, _ int, p *Phase) {
		for _, found := range p.Leftovers {
			kind, _, _ := strings.Cut(found.Object, "/")
			field := kind + " " + inListItem.ReplaceAllString(found.Path, "[*].")
			l := byField[field]
			if l == nil {
				l = &leftover{}
				byField[field], leftovers = l, append(leftovers, l)
			}
			if !slices.Contains(l.paths, found.Path) {
				l.paths, l.Commands = append(l.paths, found.Path), append(l.Commands, found.Command)
				if l.Field = field; len(l.paths) == 1 {
					l.Field = kind + " " + found.Path
				}
			}
			if l.lastCase != c {
				l.lastCase = c
				l.Cases++
			}
		}
	})
	return leftovers
}
