package scaffold

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gatematrix/gatematrix/scenarios"
)

var (
	envPattern   = regexp.MustCompile(`^[A-Z0-9]+(_[A-Z0-9]+)+$`)
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	acronymEnd   = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`)
	notSlugChars = regexp.MustCompile(`[^a-z0-9]+`)
)

// gateName checks a gate's name and gives it the capital that every gate of a
// component starts with. Only a binary can tell the case of the other letters.
func gateName(written string) (string, error) {
	name := strings.TrimSpace(written)
	switch {
	case name == "":
		return "", errors.New("the gate has no name")
	case slices.Contains([]string{"none", "n/a", "na", "tbd", "todo", "myfeature"}, strings.ToLower(name)):
		return "", fmt.Errorf("%q is a placeholder, not a gate's name", name)
	case envPattern.MatchString(name):
		return "", fmt.Errorf("%s is an environment variable, not a component's gate", name)
	case !scenarios.IsGateName(name):
		return "", fmt.Errorf("%q is not a gate's name: want letters and digits, such as PodLifecycleSleepAction", name)
	}
	return strings.ToUpper(name[:1]) + name[1:], nil
}

func capitalNote(written string) string {
	return fmt.Sprintf("Given as %q, but gates start with a capital. Check the other letters with `gatematrix gates`.", written)
}

// words puts spaces into a name such as HPAScaleToZero.
func words(name string) string {
	return wordStart.ReplaceAllString(acronymEnd.ReplaceAllString(name, "$1 $2"), "$1 $2")
}

// slug makes a scenario's name, no longer than a DNS label.
func slug(text string) string {
	const longest = 63
	s := notSlugChars.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(s[:min(len(s), longest)], "-")
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")
}
