package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gatematrix/gatematrix/matrix"
)

// Nearest returns the valid name that name is most likely a typo of, or "" if none is near.
func Nearest(name string, valid []string) string {
	if name == "" || len(name) > 256 {
		return ""
	}
	name = strings.ToLower(name)
	best, least := "", max(1, (len(name)+1)/3)+1
	work := 0
	for _, candidate := range valid {
		if work += len(name) * len(candidate); work > 4_000_000 { // A hint is not worth a slow load.
			break
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if distance == 2 && sameLetters(name, lower) {
			distance = 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	if best != "" || len(name) < 4 {
		return best
	}
	for _, candidate := range valid {
		if strings.Contains(strings.ToLower(candidate), name) && (best == "" || len(candidate) < len(best)) {
			best = candidate
		}
	}
	return best
}

// sameLetters lets two swapped letters count as one typo.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

// hint returns the end of a message about an unknown name: the nearest valid one, or else all of them.
func hint(name string, valid []string) string {
	if near := Nearest(name, valid); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(valid) == 0 || len(valid) > 30 {
		return ""
	}
	return "; choose from " + strings.Join(valid, ", ")
}

// ParseComponent reads a component's name, in any letter case, and with or
// without the dashes and the "kube-" of its binary.
func ParseComponent(name string) (matrix.Component, error) {
	short := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	for _, component := range matrix.Components() {
		if lower := strings.ToLower(string(component)); short == lower || short == "kube"+lower {
			return component, nil
		}
	}
	return "", fmt.Errorf("unknown component %q%s", shorten(name),
		hint(strings.TrimPrefix(name, "kube-"), asStrings(matrix.Components())))
}

// parseBool accepts YAML 1.1's words for true and false.
func parseBool(word string) (value, ok bool) {
	switch strings.ToLower(word) {
	case "true", "on", "yes":
		return true, true
	case "false", "off", "no":
		return false, true
	}
	return false, false
}

// sequenceName maps other spellings of a standard sequence to its name.
func sequenceName(word string) string {
	if on, ok := parseBool(word); ok {
		return matrix.State{On: on}.String()
	}
	for _, sequence := range matrix.Standard() {
		if strings.EqualFold(word, sequence.Name) || strings.EqualFold(word, strings.ReplaceAll(sequence.Name, "-", "")) {
			return sequence.Name
		}
	}
	return word
}

func asStrings[S ~string](values []S) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// shorten shortens text for a message.
func shorten(text string) string {
	const limit = 200
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func oneLine(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}
