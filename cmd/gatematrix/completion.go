package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // The flag's name is misspelt in this package.
	}
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeScenarios offers bundled names. Where none fits, the shell offers files.
func completeScenarios(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	bundled, _ := scenarios.Bundled()
	var names []string
	for _, s := range bundled {
		if !slices.Contains(args, s.Name) {
			names = append(names, cobra.CompletionWithDesc(s.Name, textutil.OneLine(s.Title)))
		}
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveDefault
}

// completeCases offers the cases of the scenarios that are on the command line.
func completeCases(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	list, _ := scenarios.Resolve(args)
	var ids []string
	for _, s := range list {
		for _, c := range s.Cases {
			ids = append(ids, c.ID)
		}
	}
	return startingWith(typed, ids), cobra.ShellCompDirectiveNoFileComp
}

// completeGates offers the gates of the bundled scenarios: a release's own list takes a cluster.
func completeGates(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	bundled, _ := scenarios.Bundled()
	var gates []string
	for _, s := range bundled {
		gates = append(gates, s.Gates...)
	}
	return startingWith(typed, gates), cobra.ShellCompDirectiveNoFileComp
}

func completeComponents(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	chosen := typed[:strings.LastIndex(typed, ",")+1]
	var lists []string
	for _, component := range matrix.Components() {
		if !slices.Contains(strings.Split(chosen, ","), string(component)) {
			lists = append(lists, chosen+string(component))
		}
	}
	return startingWith(typed, lists), cobra.ShellCompDirectiveNoFileComp
}

func startingWith(typed string, words []string) []string {
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) })
	slices.Sort(words)
	return slices.Compact(words)
}
