package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/scenarios"
)

// listEntry is an element of what `list -o json` prints.
type listEntry struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	KEP   int    `json:"kep"`
	// Gate joins the names of gates that flip together with commas.
	Gate       string `json:"gate"`
	Kubernetes string `json:"kubernetes"`
	Cases      int    `json:"cases"`
}

func (a *app) listCommand() *cobra.Command {
	var format choice
	command := &cobra.Command{
		Use:               "list [SCENARIO|FILE|DIR ...]",
		Short:             "List the bundled scenarios, or the given ones",
		ValidArgsFunction: completeScenarios,
		RunE: action(func(_ context.Context, args []string) error {
			list, err := scenarios.Resolve(args)
			if err != nil {
				return usage(err)
			}
			entries := []listEntry{}
			rows := [][]string{{"NAME", "KUBERNETES", "CASES", "GATE", "TITLE"}}
			for _, s := range list {
				e := listEntry{s.Name, s.Title, s.KEP, strings.Join(s.Gates, ","), s.Kubernetes.String(), len(s.Cases)}
				entries = append(entries, e)
				rows = append(rows, []string{e.Name, e.Kubernetes, strconv.Itoa(e.Cases), e.Gate, e.Title})
			}
			if format.value == "json" {
				return writeJSON(a.stdout, entries)
			}
			return writeTable(a.stdout, rows)
		}),
	}
	format.register(command, "output", "o", "the format", "text", "json")
	return command
}

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE|DIR ...",
		Short: "Check scenario files, without a cluster",
		Long:  "Check scenario files, without a cluster. Every error is printed as FILE:LINE:COL: message.",
		Args:  arguments(1, -1),
		RunE: action(func(_ context.Context, paths []string) error {
			list, err := scenarios.Load(paths...)
			if err != nil {
				return usage(err)
			}
			for _, s := range list {
				fmt.Fprintf(a.stdout, "%s: %s is valid: %s, %s\n", textutil.OneLine(s.Pos.File), s.Name, textutil.Count(len(s.Checks), "check"), textutil.Count(len(s.Cases), "case"))
			}
			return nil
		}),
	}
}

func (a *app) schemaCommand() *cobra.Command {
	return a.printCommand("schema", "Print the JSON Schema of a scenario file, for editors", scenarios.Schema)
}

// printCommand is a command that prints a fixed document.
func (a *app) printCommand(name, help string, document func() []byte) *cobra.Command {
	return &cobra.Command{
		Use:               name,
		Short:             help,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(context.Context, []string) error {
			_, err := a.stdout.Write(document())
			return err
		}),
	}
}
