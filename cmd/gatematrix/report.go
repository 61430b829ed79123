package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Render, merge and compare report.json files, and write their answers into a KEP",
	}
	command.AddCommand(a.renderCommand(), a.mergeCommand(), a.diffCommand(), a.prrCommand(),
		a.printCommand("schema", "Print the JSON Schema of report.json", report.Schema))
	return command
}

func (a *app) renderCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "render [--out DIR] FILE",
		Short: "Make every report again from a report.json",
		Args:  arguments(1, 1),
		RunE: action(func(_ context.Context, args []string) error {
			r, err := report.Read(args[0])
			if err != nil {
				return usage(err)
			}
			folder := outFolder(out)
			return a.publish(r, folder, outdir.Dir(folder).Render(r, args[0]))
		}),
	}
	registerOut(command, &out)
	return command
}

func (a *app) mergeCommand() *cobra.Command {
	var out string
	var strict bool
	command := &cobra.Command{
		Use:   "merge [--out DIR] FILE ...",
		Short: "Join the reports of a run's shards",
		Long:  "Join the report.json of every shard of one run, and exit as that run would have.\nA shard that is missing or repeated is refused.",
		Args:  arguments(1, -1),
		RunE: action(func(_ context.Context, files []string) error {
			r, err := report.Merge(files)
			if err != nil {
				return usage(errors.Join(err, removeMerged(out, files)))
			}
			folder := outFolder(out)
			unwritten := outdir.Dir(folder).Merge(r, files)
			if isInTheWay(unwritten) {
				return usage(unwritten)
			}
			return concludeRun(r, strict, false, a.publish(r, folder, unwritten))
		}),
	}
	registerOut(command, &out)
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 on a known failure or a warning too")
	return command
}

// removeMerged keeps the reports of an earlier merge from standing for one that was refused.
// It spares a shard's reports, the files to merge, and the default folder, which is where runs write.
func removeMerged(out string, files []string) error {
	if out == "" || outdir.Dir(out).Is("report.json", files...) {
		return nil
	}
	if earlier, _ := report.Read(filepath.Join(out, "report.json")); earlier == nil || earlier.Shard != nil {
		return nil
	}
	return outdir.Dir(out).RemoveReports()
}

// publish shows a report, unless its files could not be written.
func (a *app) publish(r *report.Report, out string, unwritten error) error {
	if isInTheWay(unwritten) {
		return usage(unwritten)
	} else if unwritten != nil {
		return unwritten
	}
	return a.show(r, out)
}

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "List the verdicts that changed, and exit 1 on a new failure",
		Long: `List the cases that changed their verdict, fail for a new cause, came or went.
Exit 1 on a new failure. Otherwise exit 3 if a case that had a verdict is now
an error, or if all such cases are now skipped or gone.`,
		Args: arguments(2, 2),
		RunE: action(func(_ context.Context, files []string) error {
			older, err := report.Read(files[0])
			if err != nil {
				return usage(err)
			}
			newer, err := report.Read(files[1])
			if err != nil {
				return usage(err)
			}
			return a.showDifferences(older, newer)
		}),
	}
}

func (a *app) showDifferences(older, newer *report.Report) error {
	differences := report.Diff(older, newer)
	var gates, failures, errs int
	for _, d := range differences {
		fmt.Fprintln(a.stdout, d)
		if d.Case == "" {
			gates++
		}
		if d.NewFailure {
			failures++
		} else if d.NewError {
			errs++
		}
	}
	if gates > 0 {
		fmt.Fprintf(a.stdout, "The evidence for %s changed\n", textutil.Count(gates, "gate"))
	}
	fmt.Fprintf(a.stdout, "%s changed, %s\n", textutil.Count(len(differences)-gates, "case"), textutil.Count(failures, "new failure"))
	switch {
	case failures > 0:
		return &exit{code: exitFail}
	case errs > 0:
		return &exit{exitError, fmt.Errorf("%s that had a verdict could not be judged, so a new failure may be hidden", textutil.Count(errs, "case"))}
	case report.NoLongerTested(older, newer):
		return &exit{exitError, errors.New("nothing could be compared: every case that the old report tested is now skipped or gone")}
	}
	return nil
}
