package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/clusters/providers"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

func (a *app) cleanCommand() *cobra.Command {
	var provider choice
	command := &cobra.Command{
		Use:               "clean",
		Short:             "Remove what a killed run left behind",
		Long:              "Remove the clusters of runs that were killed. Those of a run that is still alive stay,\nand so does anything that gatematrix did not make.",
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(ctx context.Context, _ []string) error { return a.clean(ctx, provider.value) }),
	}
	provider.register(command, "provider", "", "whose clusters to remove; auto is local's, and kind's if a container engine answers", providers.Auto, providers.Kind, providers.Local)
	return command
}

func (a *app) clean(ctx context.Context, provider string) error {
	removed, err := providers.Clean(ctx, provider, a.stdout)
	for _, name := range removed {
		fmt.Fprintln(a.stdout, "Removed", textutil.OneLine(name))
	}
	if len(removed) == 0 && err == nil {
		fmt.Fprintln(a.stdout, "Nothing to remove.")
	}
	return err
}
