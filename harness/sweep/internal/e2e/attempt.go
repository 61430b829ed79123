package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/scenarios"
)

// limit is how long a test may take the first time. It gets twice that the second time, so that a slow test is no finding.
const limit = 2 * time.Minute

// Attempt is one run of some tests, before and after the flips, on one cluster.
type Attempt struct {
	Suite *Suite
	Tests []Test
	// Folder gets Ginkgo's reports. The steps' user must be able to write there.
	Folder string
	// Minutes is for how long tests may be begun in the first phase. Default: until all have run.
	Minutes int
}

// ReportFile is where the test with an index writes its report, in its first run or its second.
func (a Attempt) ReportFile(test int, again bool) string {
	return filepath.Join(a.Folder, fmt.Sprint(test, "-", again, ".json"))
}

// Check returns the check that runs the tests one by one, in the first phase and in the last.
// Its steps hold whatever becomes of a test, since Outcome tells that. One that failed does not run again.
func (a Attempt) Check() scenarios.CheckSpec {
	c := scenarios.CheckSpec{Name: "e2e.test runs"}
	for i, test := range a.Tests {
		step := func(script string, again bool, limit time.Duration) scenarios.StepSpec {
			// The script's $0 starts the names of the files that it leaves: $0.ok if the test did not fail, and $0.late if it was not begun.
			argv := []string{
				"sh", "-c", script, a.ReportFile(i, false), a.Suite.Program, "--provider=skeleton", "--disable-log-dump", "--dump-logs-on-failure=false",
				"--ginkgo.no-color", "--ginkgo.focus=" + test.Focus, "--ginkgo.json-report=" + a.ReportFile(i, again),
				"--ginkgo.timeout=" + limit.String(), "--ginkgo.grace-period=15s",
			}
			return scenarios.StepSpec{Run: lo.Map(argv, func(arg string, _ int) string { return scenarios.Escape(arg) }), Within: (limit + 5*time.Minute).String()}
		}
		c.Setup = append(c.Setup, step(a.endIfLate()+`"$@" && touch "$0.ok"; true`, false, limit))
		c.Finally = append(c.Finally, step(`test -e "$0.ok" && "$@"; true`, true, 2*limit))
	}
	return c
}

// endIfLate is the start of a script, which ends it if the first test was begun more than Minutes ago.
func (a Attempt) endIfLate() string {
	if a.Minutes == 0 {
		return ""
	}
	return fmt.Sprintf(`begun=$(dirname "$0")/begun; test -e "$begun" || touch "$begun"; test -z "$(find "$begun" -mmin +%d)" || exec touch "$0.late"; `, a.Minutes)
}

// Late reports whether the test with an index was not begun, because Minutes were up.
func (a Attempt) Late(test int) bool { return exists(a.ReportFile(test, false) + ".late") }

// Outcome is what became of one run of a test. With neither Passed nor Failed, it skipped itself.
type Outcome struct {
	Passed, Failed bool
	// Message is the test's reason for a failure or a skip.
	Message string
}

// Outcome reads that of the test with an index, from its first run or its second. It is an error if that left no report.
func (a Attempt) Outcome(test int, again bool) (Outcome, error) {
	r, err := readReport(a.ReportFile(test, again))
	if err != nil {
		return Outcome{}, err
	}
	var o Outcome
	for _, spec := range r.SpecReports {
		switch spec.State {
		case "passed":
			o.Passed = o.Passed || spec.LeafNodeType == "It"
		case "skipped", "pending":
			o.Message = cmp.Or(o.Message, spec.Failure.Message)
		case "timedout": // Ginkgo's own message speaks of a suite.
			return Outcome{Failed: true, Message: "it did not finish in time"}, nil
		default:
			return Outcome{Failed: true, Message: cmp.Or(spec.Failure.Message, spec.State)}, nil
		}
	}
	if !o.Passed && o.Message == "" {
		return o, errors.New("it did not run the test")
	}
	return o, nil
}

// ginkgoReport is the part of Ginkgo's JSON report that is needed.
type ginkgoReport struct {
	SuiteDescription string
	SpecReports      []struct {
		ContainerHierarchyTexts           []string
		ContainerHierarchyLabels          [][]string
		LeafNodeType, LeafNodeText, State string
		LeafNodeLabels                    []string
		Failure                           struct{ Message string }
	}
}

func readReport(file string) (ginkgoReport, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return ginkgoReport{}, errors.New("it wrote no report")
	}
	var suites []ginkgoReport
	if json.Unmarshal(text, &suites) != nil || len(suites) != 1 {
		return ginkgoReport{}, errors.New("its report is not Ginkgo's, of one suite")
	}
	return suites[0], nil
}
