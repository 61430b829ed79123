package sweep

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/e2e"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/pools"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
)

const nginx = "example.com/nginx:1"

// ginkgo returns a report of Ginkgo's with one test for each name, all in one state.
func ginkgo(state, message string, names ...string) string {
	specs := lo.Map(names, func(name string, _ int) string {
		return fmt.Sprintf(`{"LeafNodeType": "It", "LeafNodeText": %q, "LeafNodeLabels": ["FeatureGate:Naps"], "State": %q, "Failure": {"Message": %q}}`, name, state, message)
	})
	return `[{"SpecReports": [` + strings.Join(specs, ",") + `]}]`
}

// suiteOf returns the suite of a script that lists one image, and one test of the gate Naps.
func suiteOf(t *testing.T) *e2e.Suite {
	t.Helper()
	program := filepath.Join(t.TempDir(), "e2e.test")
	script := "#!/bin/sh\ncase $1 in\n--list-images) echo " + nginx + " ;;\n--ginkgo.dry-run) echo '" + ginkgo("passed", "", "sleeps") + "' >\"${2#*=}\" ;;\nesac\n"
	require.NoError(t, os.WriteFile(program, []byte(script), 0o755))
	suite, err := e2e.Open(t.Context(), program)
	require.NoError(t, err)
	return suite
}

func TestAnE2ETestIsAFindingOnlyIfItPassesAndThenFailsTwice(t *testing.T) {
	suite := suiteOf(t)
	pass, fail, skip := ginkgo("passed", "", "sleeps"), ginkgo("failed", "woke up", "sleeps"), ginkgo("skipped", "needs two beds", "sleeps")
	noImage := ginkgo("failed", "denied: the node lacks "+nginx, "sleeps")
	for name, c := range map[string]struct {
		// attempts holds, for each cluster, the reports of the first run and of the second.
		attempts [][]string
		noPull   string
		want     report.Verdict
		message  string
	}{
		"passes":                  {attempts: [][]string{{pass, pass}}, want: report.Pass},
		"fails after both flips":  {attempts: [][]string{{pass, fail}, {pass, fail}}, want: report.Fail, message: "woke up"},
		"is flaky":                {attempts: [][]string{{pass, fail}, {pass, pass}}, want: report.Skip, message: "not on another"},
		"never passes":            {attempts: [][]string{{fail}}, want: report.Skip, message: "before any flip: woke up"},
		"takes too long":          {attempts: [][]string{{ginkgo("timedout", "A suite timeout occurred", "sleeps")}}, want: report.Skip, message: "did not finish in time"},
		"skips itself later":      {attempts: [][]string{{pass, skip}}, want: report.Skip, message: "two beds"},
		"gets its image":          {attempts: [][]string{{noImage}, {pass, pass}}, want: report.Pass},
		"cannot get its image":    {attempts: [][]string{{noImage}}, noPull: "cannot be pulled", want: report.Skip, message: nginx},
		"leaves no second report": {attempts: [][]string{{pass}}, want: report.Error, message: "no report"},
		"is not selected":         {attempts: [][]string{{ginkgo("skipped", "", "sleeps")}}, want: report.Error, message: "did not run"},
	} {
		e := &e2eCase{run: &run{Plan: &Plan{suite: suite}}, gate: &survey.Gate{Name: "Naps"}, noPull: c.noPull, failedOnce: map[string]bool{}}
		tests := suite.Tests("Naps")
		for _, reports := range c.attempts {
			require.Len(t, tests, 1, name)
			attempt := e2e.Attempt{Suite: suite, Tests: tests, Folder: t.TempDir()}
			for i, text := range reports {
				require.NoError(t, os.WriteFile(attempt.ReportFile(0, i > 0), []byte(text), 0o600))
			}
			var images []string
			tests, images = e.judge(attempt, report.Case{Verdict: report.Pass})
			e.images = append(e.images, images...)
		}
		require.Empty(t, tests, name)
		last := lo.LastOrEmpty(append(e.first, e.last...))
		assert.Equal(t, c.want, last.Verdict, name)
		assert.Contains(t, last.Message, c.message, name)
	}
}

func TestNoE2ETestIsBegunOnceTheTimeIsUp(t *testing.T) {
	suite := suiteOf(t)
	for minutes, late := range map[int]bool{0: false, 30: false, 10: true} {
		attempt := e2e.Attempt{Suite: suite, Tests: slices.Repeat(suite.Tests("Naps"), 2), Folder: t.TempDir(), Minutes: minutes}
		for i, step := range attempt.Check().Setup {
			require.NoError(t, exec.CommandContext(t.Context(), step.Run[0], step.Run[1:]...).Run())
			assert.Equal(t, late && i == 1, attempt.Late(i), "test %d, with %d minutes", i, minutes)
			if earlier := time.Now().Add(-20 * time.Minute); minutes > 0 {
				require.NoError(t, os.Chtimes(filepath.Join(attempt.Folder, "begun"), earlier, earlier))
			}
		}
		e := &e2eCase{run: &run{Plan: &Plan{suite: suite}}}
		e.judge(attempt, report.Case{Verdict: report.Pass})
		// The script writes no report, which is an error for a test that was begun.
		assert.Equal(t, lo.Ternary(late, report.Skip, report.Error), e.first[1].Verdict)
	}
}

func TestTheScenarioOfE2ETestsLoads(t *testing.T) {
	suite := suiteOf(t)
	tests := suite.Tests("Naps")
	tests[0].Gates = []string{"Naps", "Dreams", "Snores", "Stable"}
	release := &survey.Release{Gates: []*survey.Gate{{Name: "Naps"}, {Name: "Dreams"}, {Name: "Snores"}}, Needs: pools.Needs{"Snores": {"Naps"}}}
	text, err := checks.WriteE2E(release, release.Gates[0], e2e.Attempt{Suite: suite, Tests: tests}, []string{nginx})
	require.NoError(t, err)
	s, err := parse("naps.yaml", text)
	require.NoError(t, err)
	require.Len(t, s.Cases, 1)
	assert.Equal(t, map[string]bool{"Dreams": true, "Snores": false}, s.Cluster.Gates)
	assert.Equal(t, map[string]bool{"Snores": true}, s.WhileOn.Gates)
	assert.Contains(t, string(text), "pull: "+nginx)
}

func TestAProgramThatIsNoSuiteIsRefused(t *testing.T) {
	for program, want := range map[string]string{"/no/such/e2e.test": "no such file", "/usr/bin/true": "does not list its tests"} {
		p := &Plan{options: Options{E2E: program}}
		assert.ErrorContains(t, p.openSuite(t.Context()), want)
	}
}
