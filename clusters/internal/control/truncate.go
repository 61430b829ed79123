package control

import "strings"

// maxText is the most bytes of a component's output that a message holds.
const maxText = 16 << 10

// truncate bounds a component's output, and marks a cut with "…". Secrets are
// redacted later by their whole values, so it drops the word in which the limit
// falls: the first part of a value would no longer be recognised.
func truncate(text string) string {
	if len(text) <= maxText {
		return text
	}
	return text[:strings.LastIndexAny(text[:maxText], " \t\n")+1] + "…"
}
