package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/render/progress"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (a *app) mutateCommand() *cobra.Command {
	var flags caseFlags
	command := &cobra.Command{
		Use:   "mutate SCENARIO|FILE|DIR ...",
		Short: "Show that a scenario can fail",
		Long: `Run each scenario with each axis secretly inverted, and name every check that
never noticed and every axis that made no difference. Exits 1 if a scenario
notices nothing.`,
		Example:           "  gatematrix mutate my-gate.yaml",
		Args:              arguments(1, -1),
		ValidArgsFunction: completeScenarios,
		RunE:              action(func(ctx context.Context, args []string) error { return a.mutate(ctx, &flags, args) }),
	}
	flags.register(command)
	return command
}

func (a *app) mutate(ctx context.Context, flags *caseFlags, args []string) error {
	list, err := scenarios.Resolve(args)
	if err != nil {
		return usage(err)
	}
	options, err := flags.options(ctx, list, runSubject)
	if err != nil {
		return err
	}
	if options.Provider, err = flags.open(ctx, a.stdout, a.stderr); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, "Each axis is inverted in turn. Then the cases that noticed run as they are.")
	display := progress.New(ctx, a.stdout, outdir.Dir(options.Out).Path(outdir.Mutate))
	options.Progress = display.Update
	mutations, err := harness.Mutate(ctx, list, options)
	display.Stop()
	code := 0
	for _, m := range mutations {
		fmt.Fprintf(a.stdout, "\n%s\n", textutil.EscapeControls(strings.TrimRight(m.String(), "\n")))
		if m.NoticedNothing {
			code = exitFail
		} else if m.Erred && code == 0 {
			code = exitError
		}
	}
	if err != nil {
		return err
	}
	return conclude(code, ctx.Err() != nil, nil)
}
