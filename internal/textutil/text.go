// Package textutil formats text for people: counts, lists, and text from files made safe to print.
package textutil

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// EscapeControls spells out the characters that a terminal or a viewer would act on,
// or that XML forbids. Tabs and newlines stay.
func EscapeControls(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case !unsafeRune(r):
			b.WriteRune(r)
		case r < 0x80:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

func unsafeRune(r rune) bool {
	if r < 0x2000 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return r >= 0x2028 && r <= 0x202e || r >= 0x2066 && r <= 0x2069 || r == 0xfffe || r == 0xffff
}

// OneLine is EscapeControls with a space for each line break.
func OneLine(text string) string {
	lines := strings.Split(EscapeControls(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}

// EscapeWorkflowCommands breaks what GitHub's runner would take for a command in a job's output:
// "::" at the start of a line, indented or not, and "##[" anywhere.
func EscapeWorkflowCommands(text string) string {
	return strings.ReplaceAll(commandStart.ReplaceAllString(text, `$1\::`), "##[", `##\[`)
}

var commandStart = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)

// Shorten cuts text after limit characters, and marks the cut.
func Shorten(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Count reads "1 case" or "3 cases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// JoinFirst reads "a; b; and 3 more".
func JoinFirst(items []string, limit int) string { return strings.Join(AtMost(items, limit), "; ") }

// AtMost keeps the first few lines, and adds one that counts the rest.
func AtMost(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(slices.Clone(lines[:limit]), fmt.Sprintf("and %d more", len(lines)-limit))
}

// Sentence adds a full stop, unless text already ends a sentence.
func Sentence(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "!") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// JoinAnd reads "a, b and c".
func JoinAnd(items []string) string {
	if n := len(items); n > 1 {
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// OnOff returns "on" or "off".
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
