package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// caseFlags are the flags of every command that runs cases.
type caseFlags struct {
	target
	cases    []string
	out      string
	parallel int
	isolate  bool
}

func (f *caseFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.cases, "case", nil, "run only this `CASE`, such as apiserver=on,kubelet=disable; repeatable; a component left out matches all")
	f.target.register(command)
	registerOut(command, &f.out)
	flags.IntVar(&f.parallel, "parallel", 0, "run at most `N` clusters at once (default: from the cores and memory)")
	flags.BoolVar(&f.isolate, "isolate", false, "give every case a fresh cluster")
	completeFlag(command, "case", completeCases)
	completeFlag(command, "parallel", cobra.NoFileCompletions)
	// client-go would log each watch that a flip ends, past the guard. What matters reaches us as an error.
	command.PersistentPreRun = func(*cobra.Command, []string) { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }
}

func registerOut(command *cobra.Command, out *string) {
	command.Flags().StringVar(out, "out", "", "write the reports to `DIR` (default $ARTIFACTS, else _artifacts)")
	completeFlag(command, "out", completeFolders)
}

func outFolder(flag string) string { return cmp.Or(flag, os.Getenv("ARTIFACTS"), "_artifacts") }

// options checks the flags without needing a provider. subject gives the words
// of the command that runs a scenario again.
func (f *caseFlags) options(ctx context.Context, list []*scenarios.Scenario, subject func(*scenarios.Scenario) []string) (harness.Options, error) {
	o := harness.Options{Out: outFolder(f.out), Parallel: f.parallel, Isolate: f.isolate, Version: version()}
	if f.parallel < 0 {
		return o, usagef("--parallel is %d: it must be at least 1, or 0 for the default", f.parallel)
	}
	for _, text := range f.cases {
		selector, err := scenarios.ParseSelector(text, list)
		if err != nil {
			return o, usagef("--case: %w", err)
		}
		o.Cases = append(o.Cases, selector)
	}
	o.Again = func(s *scenarios.Scenario, release, caseID string) string {
		return shellescape.QuoteCommand(slices.Concat([]string{"gatematrix"}, subject(s), f.flagsFor(release), []string{"--case", caseID}))
	}
	var err error
	if o.Releases, err = f.releases(ctx); err == nil {
		o.ReleaseFor = f.releaseFor(ctx, list)
	}
	return o, err
}

// runFlags are the flags that run, probe and sweep share.
type runFlags struct {
	caseFlags
	shardIndex, shardCount int
	strict, dryRun, keep   bool
	failFast               bool
	set                    *pflag.FlagSet
	// earlier, if not nil, is a flag's value that names an earlier run's report.json, which the command reads.
	earlier *string
}

func (f *runFlags) register(command *cobra.Command) {
	f.caseFlags.register(command)
	f.set = command.Flags()
	f.set.IntVar(&f.shardIndex, "shard-index", 0, "run shard `I`, counted from 0 (default $JOB_COMPLETION_INDEX)")
	f.set.IntVar(&f.shardCount, "shard-count", 0, "split the run into `N` shards of about equal cost")
	f.set.BoolVar(&f.strict, "strict", false, "exit 1 on a known failure or a warning too")
	f.set.BoolVar(&f.failFast, "fail-fast", false, "stop at the first confirmed failure")
	f.set.BoolVar(&f.dryRun, "dry-run", false, "print the plan and an estimate of the time; start, fetch and write nothing")
	f.set.BoolVar(&f.keep, "keep", false, "at the end, print each cluster's kubeconfig, state and namespaces, and wait for Ctrl-C")
	check := command.PreRunE
	command.PreRunE = func(command *cobra.Command, args []string) error {
		if err := f.removeReports(); err != nil {
			return &exit{exitError, err}
		}
		return check(command, args)
	}
}

// removeReports comes before all that can end a run early, such as a scenario that
// does not load, so that nobody takes an earlier run's reports for this one's.
// A report that the command has yet to read is left for the engine to remove.
func (f *runFlags) removeReports() error {
	if f.dryRun || f.earlier != nil && holdsReport(outFolder(f.out), *f.earlier) {
		return nil
	}
	return report.Remove(outFolder(f.out))
}

// holdsReport reports whether one of the files is the folder's report.json.
func holdsReport(folder string, files ...string) bool {
	own, err := os.Stat(filepath.Join(folder, "report.json"))
	return err == nil && slices.ContainsFunc(files, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && os.SameFile(own, info)
	})
}

// shard returns a count of 0 for a run that is not split.
func (f *runFlags) shard() (index, count int, err error) {
	index, count, source := f.shardIndex, f.shardCount, "--shard-index"
	switch job := os.Getenv("JOB_COMPLETION_INDEX"); {
	case !f.set.Changed("shard-count") && f.set.Changed("shard-index"):
		return 0, 0, usagef("--shard-index needs --shard-count")
	case !f.set.Changed("shard-count"):
		return 0, 0, nil
	case count < 1:
		return 0, 0, usagef("--shard-count is %d: it must be at least 1", count)
	case f.set.Changed("shard-index"):
	case job != "":
		source = "JOB_COMPLETION_INDEX"
		if index, err = strconv.Atoi(job); err != nil {
			return 0, 0, usagef("JOB_COMPLETION_INDEX is %q, which is not a number", job)
		}
	case count > 1:
		return 0, 0, usagef("--shard-count needs --shard-index or JOB_COMPLETION_INDEX")
	}
	if index < 0 || index >= count {
		return 0, 0, usagef("%s is %d: with --shard-count %d it must be from 0 to %d", source, index, count, count-1)
	}
	return index, count, nil
}
