package main

import (
	"context"
	"errors"
	"fmt"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/scenarios/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	var kep, gate string
	var output newFile
	command := &cobra.Command{
		Use:   "init --kep FILE | --gate NAME",
		Short: "Write a commented scenario to start from",
		Example: `  gatematrix init --kep keps/sig-node/3960-pod-lifecycle-sleep-action/kep.yaml
  gatematrix init --gate PodLifecycleSleepAction -o sleep.yaml`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, _ []string) error {
			text, err := a.scaffold(ctx, kep, gate)
			if err != nil {
				return usage(err)
			}
			if output.path == "" || output.path == "-" {
				_, err := a.stdout.Write(text)
				return err
			}
			if err := output.check(); err != nil {
				return err
			}
			if err := output.save(text); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Wrote %s. Edit it, then: gatematrix run %s\n", output.path, shellescape.Quote(output.path))
			return nil
		}),
	}
	flags := command.Flags()
	flags.StringVar(&kep, "kep", "", "start from a KEP's kep.yaml `FILE`, or - for standard input")
	flags.StringVar(&gate, "gate", "", "start from a gate's `NAME`")
	flags.StringVarP(&output.path, "output", "o", "", "write to `FILE` instead of printing")
	flags.BoolVar(&output.force, "force", false, "overwrite that file if it exists")
	completeFlag(command, "gate", completeGates)
	return command
}

func (a *app) scaffold(ctx context.Context, kep, gate string) ([]byte, error) {
	if (kep == "") == (gate == "") {
		return nil, errors.New("init needs either --kep FILE or --gate NAME")
	}
	if gate != "" {
		return scaffold.FromGate(gate)
	}
	name, data, err := a.read(ctx, kep)
	if err != nil {
		return nil, err
	}
	return scaffold.FromKEP(name, data)
}
