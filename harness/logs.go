package harness

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// logTimeout keeps a dead cluster, or an interrupted run, from waiting on logs.
const logTimeout = 5 * time.Second

// eachLine streams a component's log, so that its size does not matter.
func (w *walker) eachLine(ctx context.Context, component clusters.Component, visit func(line string) error) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(w.cluster.Logs(ctx, component, writer)) }()
	lines := bufio.NewReader(reader)
	for {
		line, err := lines.ReadString('\n')
		if line != "" {
			if err := visit(line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the log of %s: %w", component, err)
		}
	}
}

// saveLogs copies the logs into the report's folder, without secrets.
func (w *walker) saveLogs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	dir := filepath.Join(w.shared.options.Out, filepath.FromSlash(w.logs))
	errs := []error{os.MkdirAll(dir, 0o755)}
	for _, component := range w.job.components() {
		errs = append(errs, w.saveLog(ctx, component, filepath.Join(dir, string(component)+".log")))
	}
	if err := errors.Join(errs...); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		w.shared.locked(func() {
			w.job.notes = append(w.job.notes, fmt.Sprintf("The logs in %s are incomplete: %s.", w.logs, first))
		})
	}
}

func (w *walker) saveLog(ctx context.Context, component clusters.Component, name string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	err = w.eachLine(ctx, component, func(line string) error {
		_, err := out.WriteString(w.shared.secrets.Text(line))
		return err
	})
	return errors.Join(err, out.Flush(), file.Close())
}

// logEnds measures the logs that the scenario's steps read.
func (w *walker) logEnds(ctx context.Context) (map[clusters.Component]int64, error) {
	ends := map[clusters.Component]int64{}
	for _, check := range w.job.scenario.Checks {
		for _, step := range slices.Concat(check.Setup, check.Each, check.Finally) {
			component := clusters.Component(step.Component)
			if _, measured := ends[component]; step.Verb != scenarios.Logs || component == "" || measured {
				continue
			}
			ends[component] = 0
			if err := w.eachLine(ctx, component, func(line string) error { ends[component] += int64(len(line)); return nil }); err != nil {
				return nil, err
			}
		}
	}
	return ends, nil
}

// currentLog leaves out earlier processes, which on a shared cluster served other cases.
func (w *walker) currentLog(ctx context.Context, component clusters.Component) (string, error) {
	var out kube.Output
	skip := w.logStart[component]
	err := w.eachLine(ctx, component, func(line string) (err error) {
		if skip -= int64(len(line)); skip < 0 {
			_, err = io.WriteString(&out, line)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return out.Text()
}

var alarming = regexp.MustCompile(`^([EWF]\d{4} |panic|Error: )`)

// attachLog adds to a phase that went wrong the last lines about the objects of
// the checks concerned, or the complaints of a component that exited.
func (w *walker) attachLog(ctx context.Context, c *caseRun, phase int) {
	const perComponent, width = 8, 600
	out := &c.result.Phases[phase]
	var namespaces, exited []string
	for _, result := range out.Results {
		if result.Verdict == report.Pass || result.Verdict == report.Skip {
			continue
		} else if result.Invariant == scenarios.ComponentsStart {
			exited = append(exited, result.Component)
		}
		for _, k := range c.checks {
			if k.check.Name == result.Check {
				namespaces = append(namespaces, k.scope.Namespace)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	for _, component := range w.job.components() {
		hasExited := slices.Contains(exited, string(component))
		if len(namespaces) == 0 && !hasExited {
			continue
		}
		var lines []string
		// The excerpt is a courtesy: without it the result still stands.
		_ = w.eachLine(ctx, component, func(line string) error {
			if hasExited && alarming.MatchString(line) && strings.Contains(line, exitWords(out.Results)) ||
				slices.ContainsFunc(namespaces, func(namespace string) bool { return strings.Contains(line, namespace) }) {
				lines = append(lines[max(len(lines)-perComponent+1, 0):], line)
			}
			return nil
		})
		for _, line := range lines {
			text := fmt.Sprintf("%.*s", width, w.shared.secrets.Text(strings.TrimSpace(line)))
			out.Log = append(out.Log, report.LogLine{Component: string(component), Text: text})
		}
	}
}

// exitWords is the start of the reason that a component gave for exiting, up to anything that its log may escape.
func exitWords(results []report.Result) string {
	_, reason, _ := strings.Cut(results[len(results)-1].Message, " exits: ")
	if i := strings.IndexAny(reason, "\"\\\n"); i >= 0 {
		return reason[:i]
	}
	return reason
}
