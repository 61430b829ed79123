package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strconv"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/internal/textutil"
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
	if o.Releases, err = f.Releases(ctx); err == nil {
		o.ReleaseFor = f.ReleaseFor(ctx, list)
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
	// known is the path of a sweep's --known.
	known string
	// begun says that the run has taken over --out.
	begun bool
}

func (f *runFlags) register(command *cobra.Command) {
	f.caseFlags.register(command)
	f.set = command.Flags()
	f.set.IntVar(&f.shardIndex, "shard-index", 0, "run shard `I`, counted from 0 (default $JOB_COMPLETION_INDEX)")
	f.set.IntVar(&f.shardCount, "shard-count", 0, "split the run into `N` shards of about equal cost")
	f.set.BoolVar(&f.strict, "strict", false, "exit 1 on a known failure too")
	f.set.BoolVar(&f.failFast, "fail-fast", false, "stop at the first confirmed failure")
	f.set.BoolVar(&f.dryRun, "dry-run", false, "print the plan and an estimate of the time; start, fetch and write nothing")
	f.set.BoolVar(&f.keep, "keep", false, "at the end, print each cluster's kubeconfig, state and namespaces, and wait for Ctrl-C")
	command.PreRunE, command.RunE = f.withoutOldReports(command.PreRunE), f.withoutOldReports(command.RunE)
}

// withoutOldReports removes an earlier run's reports when a command ends before its own run has begun, such as for a
// scenario that does not load, so that nobody takes them for this one's. A folder that was refused stays as it is.
func (f *runFlags) withoutOldReports(step func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := step(command, args)
		if ended, ok := errors.AsType[*exit](err); err == nil || f.dryRun || f.begun || ok && isInTheWay(ended.err) {
			return err
		}
		if unremoved := outdir.Dir(outFolder(f.out)).RemoveReports(f.known); unremoved != nil {
			command.PrintErrln("gatematrix: warning:", textutil.OneLine(unremoved.Error()))
		}
		return err
	}
}

func isInTheWay(err error) bool { return errors.As(err, new(*outdir.InTheWayError)) }

// options also refuses an --out that has a user's files in the way, and otherwise
// removes its reports: fetching a release takes long enough for a run to be killed.
func (f *runFlags) options(ctx context.Context, list []*scenarios.Scenario, subject func(*scenarios.Scenario) []string) (harness.Options, error) {
	o, err := f.caseFlags.options(ctx, list, subject)
	if err != nil || f.dryRun {
		return o, err
	}
	var names []string
	for _, s := range list {
		names = append(names, s.Name)
	}
	if err := outdir.Dir(o.Out).Check(outdir.Names(nil, names...)...); err != nil {
		return o, usage(err)
	}
	return o, outdir.Dir(o.Out).RemoveReports()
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
