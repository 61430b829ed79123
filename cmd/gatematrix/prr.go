package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/cmd/gatematrix/internal/questionnaire"
	"github.com/gatematrix/gatematrix/harness/report"
)

// maxKEP is several times the longest README of kubernetes/enhancements.
const maxKEP = 2 << 20

type prrFlags struct {
	kep       string
	scenarios []string
	write     bool
}

func (a *app) prrCommand() *cobra.Command {
	var f prrFlags
	command := &cobra.Command{
		Use:   "prr --kep README.md [--write] REPORT.json",
		Short: "Write a run's answers into a KEP's production readiness review",
		Long: `Write the answers of report.md into the questionnaire of a KEP, each below the
author's own and between markers. Nothing else changes. Without --write, print the diff.`,
		Example: "  gatematrix report prr --kep keps/sig-node/3960-pod-lifecycle-sleep-action/README.md _artifacts/report.json",
		Args:    arguments(1, 1),
		RunE:    action(func(ctx context.Context, args []string) error { return a.prr(ctx, f, args[0]) }),
	}
	flags := command.Flags()
	flags.StringVar(&f.kep, "kep", "", "the KEP's `README.md`, or its folder")
	flags.StringSliceVar(&f.scenarios, "scenario", nil, "answer from the scenarios with this `NAME` (default: those of that KEP)")
	flags.BoolVar(&f.write, "write", false, "change the file, and print no diff")
	completeFlag(command, "scenario", cobra.NoFileCompletions)
	return command
}

func (a *app) prr(ctx context.Context, f prrFlags, file string) error {
	path, readme, err := a.readKEP(ctx, f.kep)
	if err != nil {
		return usage(err)
	}
	r, err := report.Read(file)
	if err != nil {
		return usage(err)
	}
	if r.Interrupted || r.Shard != nil && r.Shard.Count > 1 {
		return usagef("%s holds only part of a run, which could read as all of it: merge the shards, or run again to the end", file)
	}
	if r.Scenarios, err = a.scenariosOfKEP(r.Scenarios, f.scenarios, kepNumber(path, readme)); err != nil {
		return usagef("%s: %w", file, err)
	}
	var answers []questionnaire.Answer
	for _, answer := range r.Answers() {
		answers = append(answers, questionnaire.Answer(answer))
	}
	filled, unplaced, err := questionnaire.Fill(readme, answers)
	if err != nil {
		return usagef("%s: %w", path, err)
	}
	for _, why := range unplaced {
		a.warn("%s: %s", path, why)
	}
	placed := fmt.Sprintf("%d of the %d answers", len(answers)-len(unplaced), len(answers))
	switch {
	case bytes.Equal(filled, readme):
		fmt.Fprintf(a.stderr, "%s is up to date, with %s\n", printable(path), placed)
	case f.write:
		if err := replaceFile(path, filled); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "Wrote %s into %s\n", placed, printable(path))
	default:
		// The first line, "diff OLD NEW", is for go's own tools.
		_, patch, _ := bytes.Cut(diff.Diff(printable(path), readme, printable(path), filled), []byte("\n"))
		_, err = a.stdout.Write(patch)
	}
	return err
}

func (a *app) readKEP(ctx context.Context, path string) (string, []byte, error) {
	switch info, err := os.Stat(path); {
	case path == "":
		return "", nil, errors.New("report prr needs the KEP: --kep README.md")
	case err != nil:
		return "", nil, err
	case info.IsDir():
		path = filepath.Join(path, "README.md")
	case filepath.Ext(path) == ".yaml":
		return "", nil, fmt.Errorf("%s has no questionnaire: name the README.md beside it", path)
	}
	_, readme, err := a.read(ctx, path)
	if len(readme) > maxKEP {
		err = fmt.Errorf("%s is larger than %d MiB, the limit for a KEP", path, maxKEP>>20)
	}
	return path, readme, err
}

// replaceFile keeps the file's permissions, and writes through a symbolic link.
func replaceFile(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(target, data, 0o644, renameio.WithTempDir(filepath.Dir(target)))
}

var (
	kepFolder = regexp.MustCompile(`^(\d+)-`)
	kepTitle  = regexp.MustCompile(`(?m)^\x{feff}?# +\[?KEP[- ](\d+)`)
)

// kepNumber returns 0 if neither the README's title nor its folder has one.
func kepNumber(path string, readme []byte) int {
	path, _ = filepath.Abs(path)
	found := kepTitle.FindSubmatch(readme)
	if found == nil {
		found = kepFolder.FindSubmatch([]byte(filepath.Base(filepath.Dir(path))))
	}
	if found == nil {
		return 0
	}
	number, _ := strconv.Atoi(string(found[1]))
	return number
}

// scenariosOfKEP returns the named scenarios, else those of the KEP, else all if they are about one feature.
func (a *app) scenariosOfKEP(all []report.Scenario, names []string, kep int) ([]report.Scenario, error) {
	keep := func(wanted func(report.Scenario) bool) []report.Scenario {
		return slices.DeleteFunc(slices.Clone(all), func(s report.Scenario) bool { return !wanted(s) })
	}
	var known []string
	for _, s := range all {
		known = append(known, s.Name)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	choices := strings.Join(known[:min(len(known), 20)], ", ")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("it has no scenario %q, only: %s", name, choices)
		}
	}
	if len(names) > 0 {
		return keep(func(s report.Scenario) bool { return slices.Contains(names, s.Name) }), nil
	}
	if own := keep(func(s report.Scenario) bool { return kep > 0 && s.KEP == kep }); len(own) > 0 {
		return own, nil
	}
	if len(all) == 0 {
		return nil, errors.New("it has no scenario")
	}
	if slices.ContainsFunc(all, func(s report.Scenario) bool { return s.KEP != all[0].KEP || s.KEP == 0 && s.Name != all[0].Name }) {
		return nil, fmt.Errorf("it is about several features, and none of its scenarios has this KEP's number: choose with --scenario from %s", choices)
	}
	if kep > 0 && all[0].KEP > 0 {
		a.warn("the report is about KEP-%d, but the README is that of KEP-%d", all[0].KEP, kep)
	}
	return all, nil
}
