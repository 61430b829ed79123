package walk

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	excerptLines = 8
	excerptWidth = 600
	// stackLines is enough of a panic's stack to get past the frames that only pass it on.
	stackLines = 24
)

var (
	errorLine = regexp.MustCompile(`^([EWF]\d{4} |panic: |fatal error: |Error: )`)
	panicked  = regexp.MustCompile(`^(panic|fatal error): |Observed a panic|panic serving`)
	// header is what differs between two lines that say the same.
	header = regexp.MustCompile(`^[IWEF]\d{4} [^\]]*\] `)
)

// logFilter says which lines of a log bear on a phase's troubles.
type logFilter struct {
	// names are namespaces, and objects from outside one.
	names []string
	// blamed are the components whose complaints count whatever they are about; crashed, those whose panics do.
	blamed, crashed []string
}

func (w *walker) logFilterOf(c *visit) (in logFilter) {
	for _, result := range c.FailuresAndErrors(w.phaseOf(c)) {
		for _, k := range c.checks {
			if k.check.Name == result.Check {
				in.names = append(in.names, k.scope.Namespace)
			}
		}
		if _, name, ok := strings.Cut(result.Object, "/"); ok && result.Check != "" && len(name) > len("main") {
			in.names = append(in.names, name)
		}
		switch {
		case result.Invariant == scenarios.NoPanics, result.Invariant == scenarios.ComponentsStart:
			in.crashed, in.blamed = append(in.crashed, result.Component), append(in.blamed, result.Component)
		case result.Invariant == scenarios.ClusterWorks:
			in.names, in.blamed = append(in.names, canaryNamespace), append(in.blamed, result.Component, string(matrix.APIServer))
		case result.Invariant != "" && (result.Check == "" || result.Invariant == scenarios.WorkFinishes || result.Component == string(matrix.APIServer)):
			in.blamed = append(in.blamed, result.Component)
		}
	}
	return in
}

// attachLog adds to a phase that went wrong the lines that bear on it, from whichever component wrote them.
func (w *walker) attachLog(ctx context.Context, c *visit) {
	in := w.logFilterOf(c)
	if len(in.names)+len(in.blamed) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	out := &c.Result.Phases[w.phaseOf(c)]
	for _, component := range w.Job.Components() {
		e := excerpt{names: in.names, blamed: slices.Contains(in.blamed, string(component)), crashed: slices.Contains(in.crashed, string(component))}
		// The excerpt is a courtesy: without it the result still stands.
		_, _ = record.Lines(ctx, w.cluster, component, w.logs.phase[component], func(line string) error { e.read(line); return nil })
		for _, line := range e.lines() {
			out.Log = append(out.Log, report.LogLine{Component: string(component), Text: w.shared.Secrets.Cut(strings.TrimSpace(line), excerptWidth)})
		}
	}
}

// excerpt picks lines from one log: the first panic, and the last few others. Complaints crowd out routine lines.
type excerpt struct {
	names           []string
	blamed, crashed bool

	count               int
	stack               []string
	inStack             bool
	complaints, routine []numbered
}

type numbered struct {
	number int
	text   string
}

func (e *excerpt) read(line string) {
	e.count++
	e.inStack = e.crashed && len(e.stack) == 0 && panicked.MatchString(line) || e.inStack && len(e.stack) < stackLines && !header.MatchString(line)
	named := slices.ContainsFunc(e.names, func(name string) bool { return strings.Contains(line, name) })
	switch {
	case e.inStack:
		if strings.TrimSpace(line) != "" {
			e.stack = append(e.stack, line)
		}
	case (named || e.blamed) && errorLine.MatchString(line):
		e.complaints = keepLast(e.complaints, numbered{e.count, line})
	case named:
		e.routine = keepLast(e.routine, numbered{e.count, line})
	}
}

// keepLast adds a line in place of any that says the same, and drops the oldest when there are too many.
func keepLast(lines []numbered, line numbered) []numbered {
	said := header.ReplaceAllString(line.text, "")
	lines = append(slices.DeleteFunc(lines, func(old numbered) bool { return strings.HasSuffix(old.text, said) }), line)
	return lines[max(len(lines)-excerptLines, 0):]
}

func (e *excerpt) lines() []string {
	chosen := slices.Concat(e.complaints, e.routine[max(len(e.routine)+len(e.complaints)-excerptLines, 0):])
	slices.SortFunc(chosen, func(a, b numbered) int { return a.number - b.number })
	lines := e.stack
	for _, line := range chosen {
		lines = append(lines, line.text)
	}
	return lines
}
