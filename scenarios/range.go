package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Range is a set of Kubernetes releases. The zero value contains them all.
type Range struct {
	text string
	// alternatives are the parts between ||. A release must meet all the bounds of one of them.
	alternatives [][]bound
}

// bound is a comparison such as >=1.29. Only the numbers that it has are compared, so 1.29.5 meets <=1.29.
type bound struct {
	operator string
	numbers  []uint
	// preRelease is set for a bound such as >=1.29.0-0, which comes just before its release.
	preRelease bool
}

var (
	boundPattern = regexp.MustCompile(`^([<>!]=|=[<>]|~>|[<>=~^]|)\s*v?(\d{1,9}(?:\.\d{1,9}){0,2}|[xX*])(?:\.[xX*]){0,2}(-[\w.-]+)?(?:\+[\w.-]+)?(?:[\s,]+|$)`)
	// fromTo matches the start of "1.29 - 1.33".
	fromTo = regexp.MustCompile(`(v?\d[\w.*-]*)\s+-\s+`)
	digits = regexp.MustCompile(`\d+`)
)

func parseRange(text string) (Range, error) {
	r := Range{text: text}
	for rest := range strings.SplitSeq(fromTo.ReplaceAllString(text, ">=$1 <="), "||") {
		var bounds []bound
		for rest = strings.TrimSpace(rest); rest != "" || bounds == nil; {
			match := boundPattern.FindStringSubmatch(rest)
			if match == nil {
				return Range{}, fmt.Errorf(`%q is not a range of releases; write it like ">=1.29 <1.34", "1.33" or "1.32.2"`, shorten(text))
			}
			b := bound{operator: match[1], preRelease: match[3] != ""}
			for _, written := range digits.FindAllString(match[2], -1) {
				number, _ := strconv.ParseUint(written, 10, 32) // it has at most nine digits
				b.numbers = append(b.numbers, uint(number))
			}
			bounds, rest = append(bounds, b), rest[len(match[0]):]
		}
		r.alternatives = append(r.alternatives, bounds)
	}
	return r, nil
}

// Contains reports whether a release is in the range. A pre-release counts as its release.
func (r Range) Contains(release string) bool {
	v, err := version.ParseGeneric(release)
	return r.alternatives == nil || err == nil && slices.ContainsFunc(r.alternatives, func(bounds []bound) bool {
		return !slices.ContainsFunc(bounds, func(b bound) bool { return !b.metBy(v) })
	})
}

func (b bound) metBy(v *version.Version) bool {
	release := []uint{v.Major(), v.Minor(), v.Patch()}
	order := slices.Compare(release[:len(b.numbers)], b.numbers)
	if order == 0 && b.preRelease && len(b.numbers) == len(release) {
		order = 1
	}
	switch b.operator {
	case ">":
		return order > 0
	case "<":
		return order < 0
	case ">=", "=>", "^": // ^ keeps the major, which is always 1
		return order >= 0
	case "<=", "=<":
		return order <= 0
	case "!=":
		return order != 0
	case "~", "~>":
		return order == 0 || order > 0 && len(b.numbers) == len(release) && slices.Equal(release[:2], b.numbers[:2])
	}
	return order == 0
}

// String returns the range as written, and "" for the zero value.
func (r Range) String() string { return r.text }
