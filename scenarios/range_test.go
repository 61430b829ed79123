package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFormsOfARange(t *testing.T) {
	releases := strings.Fields("1.9.0 1.32.0 1.32.2 v1.33.4 1.34.0-rc.1 1.34.3")
	for text, want := range map[string]string{
		">=1.32 <1.34":       "1.32.0 1.32.2 v1.33.4",
		">= v1.32.1, <=1.33": "1.32.2 v1.33.4",
		">1.32":              "v1.33.4 1.34.0-rc.1 1.34.3",
		"1.32":               "1.32.0 1.32.2",
		"1.32.x":             "1.32.0 1.32.2",
		"1.34.0":             "1.34.0-rc.1",
		"1.3":                "",
		"~1.32.1":            "1.32.2",
		"^1.33 !=1.34.0":     "v1.33.4 1.34.3",
		"1.9 || 1.33":        "1.9.0 v1.33.4",
		"1.32.1 - 1.33":      "1.32.2 v1.33.4",
		">1.34.0-0":          "1.34.0-rc.1 1.34.3",
	} {
		r, err := parseRange(text)
		require.NoError(t, err)
		got := slices.DeleteFunc(slices.Clone(releases), func(release string) bool { return !r.Contains(release) })
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
	for _, text := range []string{"newest", ">=", "1.32 ||", ">=1.32<1.34", "1.32.2.1", "1.32+"} {
		_, err := parseRange(text)
		assert.ErrorContains(t, err, "is not a range of releases", text)
	}
}
