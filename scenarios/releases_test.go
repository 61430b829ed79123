package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/matrix"
)

func withAxes(axes, sequences string) string {
	return replaced("  apiserver: all\n  kubelet: [off, on]", "  "+axes) + "sequences: " + sequences + "\n"
}

func TestReleases(t *testing.T) {
	// Each phase lists the components in the order of a case's id.
	for _, test := range []struct{ axes, sequences, want string }{
		{"{kubelet: on}", "{}", "1.33.4 1.33.4 1.33.4 1.33.4 1.33.4"},
		{"{kubelet: a}", "{a: [absent@v1.30.3]}", "1.33.4 1.33.4 1.33.4 1.30.3 1.30.3"},
		{"{apiserver: a}", "{a: [on@1.35.0, on@1.34.3]}", "1.35.0 1.35.0 1.35.0 1.34.3 1.34.3 | 1.34.3 1.34.3 1.34.3 1.34.3 1.34.3"},
		{"{apiserver: a, apiserver2: b}", "{a: [on@1.34.3], b: [on@1.33.9]}", "1.34.3 1.33.9 1.33.9 1.33.9 1.33.9 1.33.9"},
		{"{apiserver: a, scheduler: on}", "{a: [on@1.34.3]}", "1.34.3 1.34.3 1.33.4 1.33.4 1.33.4"},
	} {
		s := parseOne(t, withAxes(test.axes, test.sequences))
		phases, err := s.Releases(s.Cases[0], "1.33.4")
		require.NoError(t, err)
		var got []string
		for _, releases := range phases {
			for _, component := range matrix.Components() {
				if release, ok := releases[component]; ok {
					got = append(got, release)
				}
			}
			got = append(got, "|")
		}
		assert.Equal(t, test.want+" |", strings.Join(got, " "))
	}
}

func TestSkewPolicy(t *testing.T) {
	for _, test := range []struct{ axes, sequences, want string }{
		{"{apiserver: a}", "{a: [on@1.32.3, on@1.34.3]}", "only one minor at a time"},
		{"{apiserver: a, kubelet: b}", "{a: [on@1.33.4], b: [on@1.34.0]}", "must not be newer"},
		{"{apiserver: a, proxy: b}", "{a: [on@1.33.4], b: [on@1.29.4]}", "at most three minors older"},
		{"{apiserver: a, apiserver2: b}", "{a: [on@1.32.3], b: [on@1.34.3]}", "at most one minor older"},
		{"{apiserver: a, apiserver2: b, kubelet: a}", "{a: [on@1.33.4], b: [on@1.32.3]}", "kubelet 1.33.4 with apiserver2 1.32.3"},
		{"{apiserver: a, kubelet2: b}", "{a: [on@1.33.4], b: [on@1.29.4]}", "at most three minors older"},
		{"{apiserver: a, kubelet: b}", "{a: [on@1.26.0], b: [on@1.23.6]}", "at most two minors older"},
		{"{apiserver: a, scheduler: b}", "{a: [on@1.33.4], b: [on@1.31.4]}", "at most one minor older"},
	} {
		_, err := Parse("s.yaml", []byte(withAxes(test.axes, test.sequences)))
		require.ErrorContains(t, err, test.want)
	}
	s := parseOne(t, withAxes("{kubelet: a}", "{a: [on@1.34.3]}"))
	_, err := s.Releases(s.Cases[0], "1.33.4")
	assert.ErrorContains(t, err, "phase 1 has kubelet 1.34.3 with apiserver 1.33.4")
}

func TestRange(t *testing.T) {
	assert.True(t, Range{}.Contains("1.2.3"))
	for text, versions := range map[string][2]string{
		">=1.29 <1.34": {"1.29.0-alpha.1 v1.33.9", "1.28.9 1.34.0-rc.0 nonsense"},
		"1.30":         {"1.30.0 1.30.3", "1.3.0 1.31.0"},
		"v1.32.2":      {"1.32.2 1.32.2+abc", "1.32.3"},
		"<=1.33":       {"1.33.4", "1.34.0"},
	} {
		r := parseOne(t, base+"kubernetes: '"+text+"'\n").Kubernetes
		assert.Equal(t, text, r.String())
		for i, list := range versions {
			for _, version := range strings.Fields(list) {
				assert.Equal(t, i == 0, r.Contains(version), "%s in %s", version, text)
			}
		}
	}
}
