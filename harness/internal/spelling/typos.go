package spelling

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// mistyped reports whether a word differs from another only in letter case and by a typo: a letter that is wrong,
// missing or extra, or two that have changed places. A long word may have two typos.
// Digits are never typos, since ipv4 and ipv6 are both meant.
func mistyped(word, other string) bool {
	const long = 9
	word, other = strings.ToLower(word), strings.ToLower(other)
	if digitsOf(word) != digitsOf(other) {
		return false
	}
	distance := levenshtein.ComputeDistance(word, other)
	swapped := slices.Equal(slices.Sorted(slices.Values([]rune(word))), slices.Sorted(slices.Values([]rune(other))))
	return distance <= 1 || distance == 2 && (swapped || len(other) >= long)
}

func digitsOf(word string) string {
	return strings.Join(strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

// closest returns the first of the candidates that differ least from a name, or "" if there are none.
func closest(name string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	return slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
	})
}
