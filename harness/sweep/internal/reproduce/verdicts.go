package reproduce

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// verdict is how a person sees whether the bug is there. Its scripts call the functions of script.sh.
type verdict struct {
	// action is the last step. Its script exits.
	action
	// expected is what should happen, as a sentence.
	expected string
	// before runs just before the last phase's components restart.
	before []string
	// ifClusterFails is the command for a cluster that does not work in the last phase. Default: the script cannot tell.
	ifClusterFails string
}

// verdicts holds the way to see a breach of each invariant. One that is missing, or that returns false, needs gatematrix.
var verdicts = map[string]func(Case) (verdict, bool){
	scenarios.ComponentsStart:      clusterFails,
	scenarios.ClusterWorks:         clusterFails,
	scenarios.NoPanics:             panics,
	scenarios.ObjectsStayValid:     refusesRequests,
	scenarios.ReadsAnswered:        keepsLogging,
	scenarios.WritesAccepted:       keepsLogging,
	scenarios.SameAsFresh:          changesField,
	scenarios.StatusHolds:          changesField,
	scenarios.StoredFieldsSurvive:  losesContent,
	scenarios.WorkloadsUndisturbed: stopsContainers,
	scenarios.WorkloadsRestart:     doesNotRestart,
	scenarios.WritesSettle:         keepsWriting,
}

// invariantVerdict returns the verdict for a breach of an invariant. If kubectl cannot tell, its script shows the objects and exits 2.
func (c Case) invariantVerdict() verdict {
	if find := verdicts[c.Failure.Invariant]; find != nil {
		if v, ok := find(c); ok {
			return v
		}
	}
	rule, _ := lo.Find(scenarios.Invariants(), func(i scenarios.Invariant) bool { return i.Name == c.Failure.Invariant })
	line := "kubectl get " + c.target() + " -o yaml"
	unsure := "unsure " + shellescape.Quote("compare what is above with what was seen: "+c.Failure.Message)
	return verdict{expected: cmp.Or(rule.Rule, "The object can be read."), action: action{does: "Wait two minutes, and look at the result.", line: line, script: []string{"sleep 120", line, unsure}}}
}

// stepVerdict makes a verdict of the step that failed.
func (c Case) stepVerdict(a action, s Step) verdict {
	command, expected := lo.FirstOr(a.script, a.line), cmp.Or(s.Command.Expected, "The last step succeeds.")
	switch {
	case a.refused:
		a.script, expected = []string{"if " + command + "; then present; fi", "absent"}, "The last step is refused."
	case c.Failure.TypedCause.Words != "" && s.Delete == "":
		a.script = append(c.presentIfRefused(command), "absent")
	default:
		a.script = []string{"if " + command + "; then absent; fi", "present"}
	}
	return verdict{action: a, expected: expected}
}

// ofSubject reports whether the failure is of the subject itself, and not of what that owns.
func (c Case) ofSubject() bool {
	subject, kind := c.Objects[c.Subject], c.Failure.TypedCause.Kind
	return subject != nil && (subject["kind"] == kind || kind == "")
}

// target is kubectl's arguments for the failure's object.
func (c Case) target() string {
	if c.ofSubject() {
		return "-f " + fileOf(c.Subject)
	}
	return cmp.Or(c.Failure.TypedCause.Kind, "all")
}

// plainWords matches what Kubernetes prints alike in a refusal and in a log, where quotes are escaped.
var plainWords = regexp.MustCompile(`\w[\w,.'-]*( [\w,.'-]+)*`)

// words returns the longest part of Kubernetes' words that is the same in every run.
func (c Case) words() string {
	return lo.MaxBy(plainWords.FindAllString(c.Failure.TypedCause.Words, -1), func(a, b string) bool { return len(a) > len(b) })
}

func (c Case) program() string {
	return matrix.Component(c.Failure.TypedCause.Component).Info().Program
}

// saveLog writes the lines of the component's log that have Kubernetes' words to a file.
func (c Case) saveLog(file string) string {
	return shellescape.QuoteCommand([]string{"save_log", c.program(), file, c.words()})
}

// presentIfRefused goes on only if the command succeeds. A refusal in other words is not the bug.
func (c Case) presentIfRefused(command string) []string {
	return []string{"{ " + command + "; } 2>&1 | tee answer || refused_with " + shellescape.Quote(c.words())}
}

func clusterFails(Case) (verdict, bool) {
	return verdict{
		action:   action{does: "Wait until the components are ready. Create a Deployment, wait until its pod is Ready, and delete it.", script: []string{"absent"}},
		expected: "Every component starts, and a new Deployment works.", ifClusterFails: "seen",
	}, true
}

func panics(c Case) (verdict, bool) {
	// A panic outside Kubernetes' own repository may be that of a detector, which is off in the script.
	unseen := lo.Ternary(strings.HasPrefix(c.Failure.Facts.Function, "k8s.io/kubernetes/"), "absent", `unsure "the log has no such panic, but it may need one of Kubernetes' detectors"`)
	return verdict{
		action:   action{does: fmt.Sprintf("Read the log of %s.", c.program()), script: []string{"sleep 30", c.saveLog("after"), "if grep . after; then seen; fi", unseen}},
		expected: c.program() + " does not panic.", ifClusterFails: "true",
	}, c.words() != ""
}

func refusesRequests(c Case) (verdict, bool) {
	target, it, all := c.target(), "it", ""
	var before []string
	if !c.ofSubject() { // A controller makes the object.
		it, all, before = "its "+target, " --all", []string{"await 120 exists " + target}
	}
	a := action{does: "Add a label to " + it + ".", line: "kubectl label " + target + all + " example=label"}
	switch facts := c.Failure.Facts; {
	case facts.Verb == "get", facts.Verb == "list":
		a = action{does: "Read " + it + ".", line: "kubectl get " + target}
	case facts.Subresource == "status":
		a = action{does: "Write the status of " + it + " back unchanged.", line: "kubectl get " + target + " -o yaml | kubectl replace --subresource=status -f -"}
	}
	a.script = append(c.presentIfRefused(a.line), "absent")
	return verdict{action: a, before: before, expected: "An object that was accepted can still be read and updated, if the update leaves the gated field alone."}, true
}

func keepsLogging(c Case) (verdict, bool) {
	logged := slices.ContainsFunc(c.Log, func(line report.LogLine) bool {
		return line.Component == c.Failure.TypedCause.Component && strings.Contains(line.Text, c.words())
	})
	return verdict{
		action: action{
			does:   fmt.Sprintf("Follow the log of %s for two minutes.", c.program()),
			script: []string{"sleep 20", c.saveLog("before"), "sleep 100", c.saveLog("after"), "if grep -vxFf before after; then present; fi", "absent"},
		},
		expected: fmt.Sprintf("The API server does not keep refusing the requests of %s.", c.program()),
	}, c.words() != "" && logged
}

// keyedItem matches the part of a path that picks a list's item: [type=Ready].
var keyedItem = regexp.MustCompile(`\[(\w+)=([^\]"']*)\]`)

func changesField(c Case) (verdict, bool) {
	change, found := lo.Find(c.Changes, func(change report.Change) bool {
		// A change's path may lead to a field within the one that the cause names.
		named := slices.ContainsFunc(c.Failure.Facts.Fields, func(path string) bool { return strings.HasPrefix(change.Path, path) })
		return change.Object == c.Failure.Object && named && !strings.Contains(change.Path, `"`)
	})
	within := lo.Ternary(c.ofSubject(), "", ".items[*]")
	line := fmt.Sprintf("kubectl get %s -o jsonpath=%s", c.target(), shellescape.Quote("{"+within+"."+keyedItem.ReplaceAllString(change.Path, `[?(@.$1=="$2")]`)+"}"))
	return verdict{
		action:   action{does: "Wait a minute, and compare this with what it printed before the restart.", line: line, script: []string{"sleep 60", line + " >after", "diff before after || present", "absent"}},
		expected: fmt.Sprintf("`%s` keeps its value.", change.Path), before: []string{"sleep 30", line + " >before"},
	}, found && len(c.Phases) > 1
}

func losesContent(c Case) (verdict, bool) {
	target := c.target()
	label := "kubectl label " + target + " example=label"
	return verdict{
		action: action{
			does: "Wait a minute, add a label to it, and compare it with what was stored before the restart.", line: label + " -o yaml",
			script: []string{"sleep 60", label + " || true", "content_of " + target + " >after", "if grep -vxFf after before; then present; fi", "absent"},
		},
		expected: "It is still there, and its fields keep their values.", before: []string{"content_of " + target + " >before"},
	}, c.ofSubject() && len(c.Phases) > 1
}

const awaitPods = "kubectl wait --for=condition=Ready pods --all --timeout=2m"

func stopsContainers(c Case) (verdict, bool) {
	return verdict{
		action:   action{does: "Wait a minute, and look at the pod.", line: "kubectl get pods", script: []string{"sleep 60", "containers >after", "if grep -vxFf after before; then present; fi", "absent"}},
		expected: "The containers that ran before the restart still run, and their pod is Ready.", before: []string{awaitPods, "containers >before"},
	}, len(c.Phases) > 1
}

func doesNotRestart(c Case) (verdict, bool) {
	return verdict{
		action: action{
			does: "Kill the pod's sandbox and containers, as a reboot of its node would. Wait 90 seconds, and look at the pod.", line: "kubectl describe pods",
			script: []string{"kill_pods", "sleep 90", "kubectl events --types=Warning", "kubectl wait --for=condition=Ready pods --all --timeout=5s || present", "absent"},
		},
		expected: "The pod starts again.", before: []string{awaitPods},
	}, len(c.Phases) > 1
}

func keepsWriting(c Case) (verdict, bool) {
	return verdict{
		action: action{
			does: "Leave the cluster alone for a minute, and then watch.", line: "kubectl get " + c.target() + " --watch",
			script: []string{"sleep 45", "count_writes >before", "sleep 60", "count_writes >after", "if repeated_writes; then present; fi", "absent"},
		},
		expected: "The writes come to an end.",
	}, true
}
