// Package redact keeps credentials and the values of Secrets out of reports and logs.
package redact

import (
	"encoding/base64"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/report"
)

const (
	// Mask stands where a value was.
	Mask = "<redacted>"
	// shortest is the least length that is hidden in free text: replacing every
	// "a" would make a report unreadable, and give the value away too.
	shortest = 4
)

var credential = regexp.MustCompile(`eyJ[\w-]{10,}(\.[\w-]*){0,2}|(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$)`)

// Secrets remembers values to hide. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu sync.RWMutex
	// learnt holds the values, and forms the ways in which a text may spell them.
	learnt, forms map[string]bool
	// byStart holds the forms by their first bytes, so that a text is searched once however many there are.
	byStart map[string][]string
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
	if s.learnt[value] {
		return
	}
	if s.forms == nil {
		s.learnt, s.forms, s.byStart = map[string]bool{}, map[string]bool{}, map[string][]string{}
	}
	s.learnt[value] = true
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	for _, part := range append(strings.Split(value, "\n"), value) {
		// Components quote a value as JSON or as Go does, and quote that again when they log an error that holds it.
		part = strings.TrimSpace(part)
		inJSON, inGo := unquoted(fields.JSON(part)), unquoted(strconv.Quote(part))
		forms = append(forms, part, inJSON, inGo, unquoted(strconv.Quote(inJSON)), unquoted(strconv.Quote(inGo)))
	}
	for _, form := range forms {
		if len(form) >= shortest && !s.forms[form] {
			s.forms[form], s.byStart[form[:shortest]] = true, append(s.byStart[form[:shortest]], form)
		}
	}
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// hide replaces each stretch of a text that remembered values cover.
func (s *Secrets) hide(text string) string {
	var out strings.Builder
	end := 0 // of what has been written or hidden
	for i := 0; i+shortest <= len(text); i++ {
		for _, form := range s.byStart[text[i:i+shortest]] {
			if !strings.HasPrefix(text[i:], form) {
				continue
			}
			if i >= end {
				out.WriteString(text[end:i] + Mask)
			}
			end = max(end, i+len(form))
		}
	}
	return out.String() + text[end:]
}

// Text hides every remembered value, tokens and private keys.
func (s *Secrets) Text(text string) string {
	s.mu.RLock()
	text = s.hideCut(s.hide(text))
	s.mu.RUnlock()
	if strings.Contains(text, "eyJ") || strings.Contains(text, "PRIVATE KEY") {
		text = credential.ReplaceAllString(text, Mask)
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
func (s *Secrets) hideCut(text string) string {
	parts := strings.Split(text, "…")
	for i, part := range parts[:len(parts)-1] {
		longest := 0
		for form := range s.forms {
			for n := min(len(form), len(part)); n > longest; n-- {
				if strings.HasSuffix(part, form[:n]) {
					longest = n
				}
			}
		}
		if longest > 0 {
			parts[i] = part[:len(part)-longest] + Mask
		}
	}
	return strings.Join(parts, "…")
}

// Field writes a field of an object for a report. A Secret's data is hidden however short.
func Field(kind string, path fields.Path, value any) string {
	if value != nil && kind == "Secret" && path[0].Field == "data" {
		return Mask
	}
	return fields.Brief(value)
}

// Object returns an object for a report or a record. A Secret's data is hidden however short.
func Object(content map[string]any) map[string]any {
	data, _ := content["data"].(map[string]any)
	if content["kind"] != "Secret" || data == nil {
		return content
	}
	content = maps.Clone(content)
	content["data"] = lo.MapValues(data, func(any, string) any { return Mask })
	return content
}

// Write returns a write with the values hidden.
func (s *Secrets) Write(w report.Write) report.Write {
	w.Answer, w.Fields = s.Text(w.Answer), lo.Map(w.Fields, func(f report.FieldChange, _ int) report.FieldChange {
		return report.FieldChange{Path: f.Path, Before: s.Text(f.Before), After: s.Text(f.After)}
	})
	return w
}

// history returns a new one with the values hidden, since copies of a case share the old.
func (s *Secrets) history(h report.History) *report.History {
	const longestManifest = 16 << 10
	h.Manifest = s.Cut(h.Manifest, longestManifest)
	h.Writes = lo.Map(h.Writes, func(w report.Write, _ int) report.Write { return s.Write(w) })
	h.Events = lo.Map(h.Events, func(e report.Event, _ int) report.Event { e.Message = s.Text(e.Message); return e })
	return &h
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
			for j := range result.Facts.Fields {
				hide(&result.Facts.Fields[j])
			}
			if result.History != nil {
				result.History = s.history(*result.History)
			}
			for j := range result.Steps {
				step := &result.Steps[j]
				hide(&step.Text, &step.Refusal, &step.Says)
				for k := range step.Warnings {
					hide(&step.Warnings[k])
				}
				for k := range step.Tests {
					hide(&step.Tests[k].Name, &step.Tests[k].Message)
				}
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
