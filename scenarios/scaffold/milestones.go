package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"gopkg.in/yaml.v3"
)

var milestonePattern = regexp.MustCompile(`^v?1\.(\d{1,3})\b`)

// releases turns a KEP's milestones into the range in which its gate can be
// flipped: from its first stage until it is locked. The range may be empty.
func releases(milestones *yaml.Node) (span string, notes []string) {
	// Read as text, so that an unquoted 1.30 is not 1.3.
	var stages map[string]string
	if err := milestones.Decode(&stages); err != nil {
		return "", []string{"The milestones in kep.yaml could not be read."}
	}
	from := cmp.Or(minorOf(stages["alpha"]), minorOf(stages["beta"]), minorOf(stages["deprecated"]))
	until := cmp.Or(minorOf(stages["stable"]), minorOf(stages["removed"]))
	switch {
	case from == 0:
		return "", []string{"kep.yaml does not say which release brings the gate."}
	case until <= from:
		return fmt.Sprintf(">=1.%d", from), []string{"From the KEP's milestones. Add an upper bound once the gate is locked."}
	}
	return fmt.Sprintf(">=1.%d <1.%d", from, until),
		[]string{"From the KEP's milestones, which are plans and may have slipped. A stable gate is locked."}
}

// minorOf returns 0 for "TBD", "never" and the like.
func minorOf(milestone string) int {
	match := milestonePattern.FindStringSubmatch(milestone)
	if match == nil {
		return 0
	}
	minor, _ := strconv.Atoi(match[1]) // At most three digits.
	return minor
}
