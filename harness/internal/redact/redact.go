// Package redact keeps credentials and the values of Secrets out of reports and logs.
package redact

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/report"
)

const (
	mask = "<redacted>"
	// shortest is the least length that is hidden in free text: replacing every
	// "a" would make a report unreadable, and give the value away too.
	shortest = 4
)

var credential = regexp.MustCompile(`eyJ[\w-]{10,}(\.[\w-]*){0,2}|(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)

// Secrets remembers values to hide. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu     sync.Mutex
	forms  map[string]bool
	sorted []string // longest first; nil until Text needs it
}

// Learn remembers the values of an object if it is a Secret, or a list of them.
func (s *Secrets) Learn(object map[string]any) {
	items, _ := object["items"].([]any)
	for _, item := range items {
		if inner, ok := item.(map[string]any); ok {
			s.Learn(inner)
		}
	}
	if object["kind"] == "Secret" {
		s.LearnValues(object["data"])
		s.LearnValues(object["stringData"])
	}
}

// LearnValues remembers a string, or the strings of a map, whether plain or in base64.
func (s *Secrets) LearnValues(value any) {
	switch v := value.(type) {
	case map[string]any:
		for _, item := range v {
			s.LearnValues(item)
		}
	case string:
		s.add(v)
		if decoded, err := base64.StdEncoding.DecodeString(v); err == nil {
			s.add(string(decoded))
		}
	}
}

func (s *Secrets) add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms[value] {
		return
	}
	if s.forms == nil {
		s.forms = map[string]bool{}
	}
	quoted := fields.JSON(value)
	forms := []string{value, quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value))}
	for _, form := range append(forms, strings.Split(value, "\n")...) {
		if len(strings.TrimSpace(form)) >= shortest {
			s.forms[form] = true
		}
	}
	s.sorted = nil
}

// Text hides every remembered value, tokens and private keys.
func (s *Secrets) Text(text string) string {
	s.mu.Lock()
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Keys(s.forms), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	}
	forms := s.sorted
	s.mu.Unlock()
	for _, form := range forms {
		text = hideCut(strings.ReplaceAll(text, form, mask), form)
	}
	if strings.Contains(text, "eyJ") || strings.Contains(text, "PRIVATE KEY") {
		text = credential.ReplaceAllString(text, mask)
	}
	return text
}

// Cut hides the values, and only then shortens the text, so that no part of one is left at the cut.
func (s *Secrets) Cut(text string, limit int) string {
	if text = s.Text(text); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// hideCut hides the start of a value whose rest was cut off at an ellipsis.
func hideCut(text, form string) string {
	if !strings.Contains(text, "…") {
		return text
	}
	parts := strings.Split(text, "…")
	for i, part := range parts[:len(parts)-1] {
		for n := min(len(form), len(part)); n > 0; n-- {
			if head, ok := strings.CutSuffix(part, form[:n]); ok {
				parts[i] = head + mask
				break
			}
		}
	}
	return strings.Join(parts, "…")
}

// Field writes a field of an object for a report. A Secret's data is hidden however short.
func Field(kind string, path fields.Path, value any) string {
	if value != nil && kind == "Secret" && path[0].Field == "data" {
		return mask
	}
	return fields.Brief(value)
}

// Case hides values in all the free text of a case.
func (s *Secrets) Case(c *report.Case) {
	hide := func(texts ...*string) {
		for _, text := range texts {
			*text = s.Text(*text)
		}
	}
	hide(&c.Reason)
	for _, phase := range c.Phases {
		for i := range phase.Results {
			result := &phase.Results[i]
			hide(&result.Message, &result.Cause, &result.Detail, &result.Follows, &result.TypedCause.Step, &result.TypedCause.Fault, &result.TypedCause.Words)
			for j := range result.Steps {
				step := &result.Steps[j]
				hide(&step.Text, &step.Refusal, &step.Says)
				for k := range step.Values {
					hide(&step.Values[k].Expr, &step.Values[k].Value)
				}
			}
		}
		for i := range phase.Changes {
			hide(&phase.Changes[i].Before, &phase.Changes[i].After)
		}
		for i := range phase.Leftovers {
			hide(&phase.Leftovers[i].Value)
		}
		for i := range phase.Log {
			hide(&phase.Log[i].Text)
		}
	}
}
