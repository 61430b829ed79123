// Package yamlfile reads YAML as editors and shells save it, and gives every error its file and line.
package yamlfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault at a place in a file. Line and Column count from 1.
type Error struct {
	File         string
	Line, Column int
	Message      string
	// Syntax says that the text is not YAML.
	Syntax bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// StripBOM drops a leading byte order mark, and decodes UTF-16 if the mark says so.
func StripBOM() transform.Transformer { return textunicode.BOMOverride(transform.Nop) }

// innerMarks matches the byte order marks that are left when files are joined.
var innerMarks = regexp.MustCompile(`(?m)^\x{feff}+`)

// Text decodes UTF-8, or UTF-16 with a byte order mark. Its error is an *Error.
func Text(file string, data []byte) (string, error) {
	text, _, err := transform.String(transform.Chain(StripBOM(), encoding.UTF8Validator), string(data))
	if err != nil {
		return "", errorAfter(file, text, "this is not UTF-8; save the file as UTF-8")
	}
	if strings.Contains(text, "\ufeff") {
		text = innerMarks.ReplaceAllString(text, "")
	}
	return text, nil
}

// lineBreak matches what the YAML scanner counts as the end of a line.
var lineBreak = regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)

// Lines splits text so that its lines have the numbers that nodes and errors give.
func Lines(text string) []string { return lineBreak.Split(text, -1) }

// errorAfter places an error at the end of the text that comes before it.
func errorAfter(file, before, message string) *Error {
	lines := Lines(before)
	return &Error{File: file, Line: len(lines), Column: utf8.RuneCountInString(lines[len(lines)-1]) + 1, Message: message}
}

var (
	yamlError    = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAlias = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// locate finds where a syntax error is. yaml.v3 has no type for one, and leaves the line
// out of its message for the first line, an unknown anchor and a control character.
func locate(file, text string, err error) *Error {
	number, message := 1, err.Error()
	if match := yamlError.FindStringSubmatch(message); match != nil {
		number, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	if at := strings.IndexFunc(text, unprintable); at >= 0 && strings.HasPrefix(message, "control characters") {
		r, _ := utf8.DecodeRuneInString(text[at:])
		return errorAfter(file, text[:at], fmt.Sprintf("control character %U; save the file as UTF-8 text", r))
	}
	lines := Lines(text)
	if alias := unknownAlias.FindStringSubmatch(message); alias != nil {
		number = slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "*"+alias[1]) }) + 1
	}
	number = min(max(number, 1), len(lines))
	return &Error{File: file, Line: number, Column: 1, Message: "not valid YAML: " + message + advice(lines, number), Syntax: true}
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r) || r == 0xfffe || r == 0xffff
}

// advice names the usual causes of a syntax error, where the source shows one.
func advice(lines []string, number int) string {
	switch line := lines[number-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	}
	for i := max(number-2, 0); i < number; i++ {
		if strings.ContainsRune(lines[i], '\u00a0') {
			return fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", i+1)
		}
	}
	return ""
}
