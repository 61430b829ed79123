package scenarios

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
)

// Range is a set of Kubernetes releases. The zero value contains them all.
type Range struct {
	text        string
	constraints *semver.Constraints
}

func parseRange(text string) (Range, error) {
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return Range{}, fmt.Errorf(`%q is not a range of releases; write it like ">=1.29 <1.34", "1.33" or "1.32.2"`, cut(text))
	}
	return Range{text, constraints}, nil
}

// Contains reports whether the version is in the range. A pre-release counts as its release.
func (r Range) Contains(version string) bool {
	if r.constraints == nil {
		return true
	}
	v, err := semver.NewVersion(version)
	return err == nil && r.constraints.Check(semver.New(v.Major(), v.Minor(), v.Patch(), "", ""))
}

// String returns the range as written, and "" for the zero value.
func (r Range) String() string { return r.text }
