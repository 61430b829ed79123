package sweep

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/internal/program"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/internal/schedule"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/checks"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/e2e"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/survey"
	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/matrix"
)

// failsAgain is the fault of an e2e test that is a finding.
const failsAgain = "passes, and fails once the gate has been off"

// e2eMinutes is for how long a gate's tests are begun, in a sweep of several gates. Those of some gates would take hours.
const e2eMinutes = 15

func isE2E(sequences map[matrix.Component]string) bool {
	return sequences[matrix.APIServer] == checks.ReEnable
}

// openSuite reads the e2e.test of the options, if they have one.
func (p *Plan) openSuite(ctx context.Context) (err error) {
	if p.options.E2E == "" {
		return nil
	} else if p.suite, err = e2e.Open(ctx, p.options.E2E); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return plan.Usagef("--e2e: %w", err)
	}
	for _, r := range p.runs {
		if own, release := p.suite.Version, version.MustParseGeneric(r.Version); own != nil && own.Minor() != release.Minor() {
			return plan.Usagef("--e2e: %s has the tests of Kubernetes %s, which do not fit %s", p.options.E2E, own, r.Version)
		}
	}
	return nil
}

// e2eCase is a gate's case ReEnable. It takes another cluster for the tests that need
// an image which can still be pulled, and for those whose failure has to be confirmed.
type e2eCase struct {
	*run
	gate *survey.Gate
	matrix.Case
	// images are on the node. noPull says why there will be no more, and is empty until that is so.
	images []string
	noPull string
	// failedOnce holds, by name, the tests that have passed and then failed on one cluster.
	failedOnce map[string]bool
	// first and last are the tests' results in those phases.
	first, last []report.Result
	// worst is the latest of the attempts that had the worst verdict.
	worst report.Case
}

// queueE2E starts a gate's case ReEnable.
func (r *run) queueE2E(g *survey.Gate, c matrix.Case) {
	e := &e2eCase{run: r, gate: g, Case: c, failedOnce: map[string]bool{}, worst: r.notRun(c, report.Skip, "")}
	e.worst.Phases[0].Results = nil
	if !r.suite.Pulls() {
		e.noPull = "the folder of images lacks"
	}
	tests := slices.DeleteFunc(r.suite.Tests(g.Name), func(test e2e.Test) bool {
		for _, name := range test.Gates {
			if other := r.Gate(name); other != nil && other.Unusable != "" && !other.Default {
				test.LeftOut = "it needs the gate " + name + ", which cannot be on"
			}
		}
		if test.LeftOut != "" {
			e.notJudged(test, test.LeftOut, "")
		}
		return test.LeftOut != ""
	})
	e.try(tests, r.suite.FirstImages())
}

// try queues a run of some tests on a cluster that has more images. With no test left, it concludes the case.
func (e *e2eCase) try(tests []e2e.Test, more []string) {
	if len(tests) == 0 {
		e.conclude()
		return
	}
	attempt := e2e.Attempt{Suite: e.suite, Tests: tests, Minutes: lo.Ternary(len(e.options.Gates) == 1, 0, e2eMinutes)}
	added, err := e.prepareAttempt(&attempt, slices.Concat(e.images, more))
	if err != nil {
		e.worst = e.notRun(e.Case, report.Error, err.Error())
		e.conclude()
		return
	}
	added.Finished = func(result report.Case, _ bool) {
		defer os.RemoveAll(attempt.Folder)
		if started := len(result.Phases[0].Confirmed) > 0; !started && len(more) > 0 && e.noPull == "" {
			e.noPull = "cannot be pulled"
			e.announce("the e2e tests of %s go on without %s: %s", e.gate.Name, textutil.Count(len(more), "image"), result.Reason)
			e.try(tests, nil)
			return
		}
		e.images = append(e.images, more...)
		e.try(e.judge(attempt, result))
	}
	e.schedule.Add(added)
}

func (e *e2eCase) prepareAttempt(attempt *e2e.Attempt, images []string) (added schedule.Added, err error) {
	if attempt.Folder, err = os.MkdirTemp(e.e2eReports, ""); err != nil {
		return added, err
	}
	if err := program.Give(e.e2eReports, attempt.Folder); err != nil {
		return added, err
	}
	text, err := checks.WriteE2E(e.Release, e.gate, *attempt, images)
	if err != nil {
		return added, err
	}
	return e.added(e.gate.Name+"-e2e.yaml", text, e.Case, e.gate.Name)
}

// judge gives the tests of an attempt their results. It returns those that need another, and the images that they lack.
func (e *e2eCase) judge(attempt e2e.Attempt, result report.Case) (again []e2e.Test, images []string) {
	if report.Worst(e.worst.Verdict, result.Verdict) == result.Verdict {
		e.worst = result
	}
	// A test may fail for whatever else went wrong, and then says nothing of its own.
	troubled := len(troubles(result)) > 0
	for i, test := range attempt.Tests {
		first, err := attempt.Outcome(i, false)
		var second e2e.Outcome
		if first.Passed {
			second, err = attempt.Outcome(i, true)
		}
		lacking := lo.Filter(lo.Without(e.suite.Images, e.images...), func(image string, _ int) bool { return strings.Contains(first.Message, image) })
		switch {
		case second.Passed && !e.failedOnce[test.Name]:
			e.first, e.last = append(e.first, passed(test)), append(e.last, passed(test))
		case attempt.Late(i):
			e.notJudged(test, fmt.Sprintf("the gate's other tests took over %d minutes; a sweep of this gate alone runs them all", attempt.Minutes), "")
		case troubled:
			e.notJudged(test, "the cluster had other trouble", "")
		case err != nil:
			e.first = append(e.first, report.Result{Check: test.Name, Verdict: report.Error, Message: "e2e.test ended, but " + err.Error()})
		case second.Failed && e.failedOnce[test.Name]:
			e.first, e.last = append(e.first, passed(test)), append(e.last, e.failure(test, second.Message))
		case second.Failed:
			e.failedOnce[test.Name], again = true, append(again, test)
		case e.failedOnce[test.Name]:
			e.notJudged(test, "it failed after the flips on one cluster, and not on another", "")
		case len(lacking) > 0 && e.noPull == "":
			again, images = append(again, test), lo.Union(images, lacking)
		case len(lacking) > 0:
			e.notJudged(test, "it needs an image that "+e.noPull, textutil.JoinAnd(lo.Uniq(lacking)))
		case first.Failed:
			e.notJudged(test, "it fails here before any flip", first.Message)
		default:
			e.notJudged(test, "it skips itself", cmp.Or(second.Message, first.Message))
		}
	}
	return again, images
}

func passed(test e2e.Test) report.Result {
	return report.Result{Check: test.Name, Verdict: report.Pass}
}

func brief(message string) string { return textutil.OneLine(new(redact.Secrets).Cut(message, 400)) }

func (e *e2eCase) notJudged(test e2e.Test, cause, detail string) {
	e.first = append(e.first, report.Result{Check: test.Name, Verdict: report.Skip, Cause: cause, Message: strings.TrimSuffix(cause+": "+brief(detail), ": ")})
}

// failure returns the result of a test that is a finding, which is known if the earlier sweep had it.
func (e *e2eCase) failure(test e2e.Test, message string) report.Result {
	result := report.Result{
		Check: test.Name, Verdict: report.Fail, Message: "it " + failsAgain + ", on two clusters: " + brief(message),
		Cause: failsAgain, TypedCause: report.Cause{Check: test.Name, Fault: failsAgain},
	}
	if slices.ContainsFunc(failures(e.earlier(e.gate.Name)...), func(old report.Result) bool { return old.TypedCause == result.TypedCause }) {
		result.Verdict, result.Reason = report.Known, checks.FoundEarlier
	}
	return result
}

// conclude puts the tests' results in the place of the steps that ran them.
func (e *e2eCase) conclude() {
	c := e.worst
	c.Verdict = report.Skip
	for i := range c.Phases {
		phase := &c.Phases[i]
		phase.Results = slices.DeleteFunc(phase.Results, func(r report.Result) bool { return len(r.Steps) > 0 && r.Verdict == report.Pass })
		if i == 0 {
			phase.Results = append(e.first, phase.Results...)
		} else if i == len(c.Phases)-1 {
			phase.Results = append(e.last, phase.Results...)
		}
		for j := range phase.Results {
			result := &phase.Results[j]
			if len(result.Steps) > 0 && result.Verdict == report.Fail { // e2e.test has hung, which says nothing against Kubernetes.
				result.Verdict, result.TypedCause = report.Error, report.Cause{}
			}
			// That the invariants held says nothing of a gate whose tests were not judged.
			if result.Verdict != report.Pass || result.Invariant == "" {
				c.Verdict = report.Worst(c.Verdict, result.Verdict)
			}
		}
	}
	if c.Verdict == report.Skip {
		c.Reason = fmt.Sprintf("none of its %s passes here", textutil.Count(len(e.first), "e2e test"))
	}
	e.publish(e.gate.Name, c)
}

// addE2E adds to a gate's scenario what became of the tests in its case ReEnable.
func addE2E(s *report.Scenario, c report.Case) {
	// A test's last result is the one that counts.
	verdicts := map[string]report.Verdict{}
	for i, phase := range c.Phases {
		for _, result := range phase.Results {
			if result.Check == "" || result.Invariant != "" || len(result.Steps) > 0 {
				continue
			}
			if verdicts[result.Check] = result.Verdict; i == 0 && result.Verdict == report.Pass {
				s.Evidence = append(s.Evidence, report.Evidence{Kind: "e2e", Detail: result.Check})
			}
		}
	}
	counts := lo.CountValues(lo.Values(verdicts))
	s.Sweep.E2E = report.TestCounts{Passed: counts[report.Pass], Failed: counts[report.Fail] + counts[report.Known], NotJudged: counts[report.Skip] + counts[report.Error]}
}
