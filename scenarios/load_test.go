package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFoundingScenarios(t *testing.T) {
	for _, prefix := range []string{"kep-3960", "kep-5067", "kep-3085"} {
		found, err := Resolve([]string{prefix})
		require.NoError(t, err)
		require.Len(t, found, 1, prefix)
		assert.Len(t, found[0].Cases, 25, prefix)
		assert.True(t, found[0].Bundled)
		assert.Equal(t, "scenarios/bundled/"+found[0].Name+".yaml", found[0].Pos.File)
	}
}

// A known entry would hide the very failure that the file is there to show.
func TestKnownBugsAreListed(t *testing.T) {
	all, err := Load("../testdata/known-bugs")
	require.NoError(t, err)
	table, err := os.ReadFile("../testdata/known-bugs/expected.tsv")
	require.NoError(t, err)
	rows := map[string][]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t")
		require.Len(t, row, 5, line)
		rows[row[0]] = row
	}
	require.Len(t, rows, len(all))
	for _, s := range all {
		assert.Empty(t, s.Known, s.Name)
		row := rows[filepath.Base(s.Pos.File)]
		require.NotNil(t, row, s.Name)
		assert.Contains(t, append([]string{"-", s.Checks[0].Name}, invariantNames...), row[2])
		for _, release := range []string{row[1], row[4]} {
			assert.True(t, release == "-" || s.Kubernetes.Contains(release), "%s would skip on %s", s.Name, release)
		}
	}
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func TestResolve(t *testing.T) {
	sample, err := os.ReadFile("../testdata/scenarios/v1/every-key.yaml")
	require.NoError(t, err)
	writeFiles(t, map[string]string{
		"dir/a.yaml":           string(sample),
		"dir/deep/b.yml":       strings.Replace(string(sample), "name: every-key", "name: b", 1),
		"dir/.hidden.yaml":     "[",
		"dir/_out/c.yaml":      "[",
		"dir/notes.txt":        "[",
		"copy.yaml":            string(sample),
		"other.yaml":           string(sample) + "# changed\n",
		"kep-3960/report.json": "{}",
		"empty/notes.txt":      "",
	})
	for args, want := range map[string]string{
		"dir":                      "every-key b",
		"dir/a.yaml copy.yaml dir": "every-key b",
		"kep-3960 KEP-396":         "kep-3960-sleep-action kep-3962-mutating-admission-policy",
		"upgrade-kep-5067":         "upgrade-kep-5067-absent-or-off upgrade-kep-5067-round-trip",
	} {
		found, err := Resolve(strings.Fields(args))
		require.NoError(t, err, args)
		var names []string
		for _, s := range found {
			names = append(names, s.Name)
		}
		assert.Equal(t, want, strings.Join(names, " "), args)
	}
	for args, want := range map[string]string{
		"copy.yaml other.yaml":    `other.yaml:3:1: a different scenario, at copy.yaml:3:1, is also named "every-key"`,
		"missing.yaml":            "missing.yaml: no such file",
		"empty":                   "empty: the folder has no .yaml",
		"kep-3960-slep-action":    `did you mean "kep-3960-sleep-action"?`,
		"PodLifecycleSleepAction": `did you mean "kep-3960-sleep-action"?`,
		"zzzzzzzz":                "gatematrix list",
	} {
		_, err := Resolve(strings.Fields(args))
		assert.ErrorContains(t, err, want, args)
	}
}
