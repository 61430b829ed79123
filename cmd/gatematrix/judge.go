package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (a *app) judgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "judge RECORDS [SCENARIO|FILE|DIR ...]",
		Short: "Judge a run's saved records again, without a cluster",
		Long: `Apply the invariants and the scenarios' known entries to the records that
"run --records" saved. The steps do not run again: their results are in the records.`,
		Example: `  gatematrix run my-gate.yaml --records records
  gatematrix judge records my-gate.yaml`,
		Args: arguments(1, -1),
		RunE: action(func(_ context.Context, args []string) error {
			list, err := scenarios.Resolve(args[1:])
			if err != nil {
				return usage(err)
			}
			r, err := harness.Judge(list, args[0])
			if err != nil {
				return err
			}
			return concludeRun(r, false, false, a.show(r, ""))
		}),
	}
}
