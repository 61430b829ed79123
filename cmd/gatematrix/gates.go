package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/scenarios"
)

// gateEntry is an element of what `gates -o json` prints.
type gateEntry struct {
	Name       string   `json:"name"`
	Kubernetes string   `json:"kubernetes"`
	Stage      string   `json:"stage"`
	Default    bool     `json:"default"`
	Scenarios  []string `json:"scenarios"`
}

func (a *app) gatesCommand() *cobra.Command {
	var where target
	var format choice
	command := &cobra.Command{
		Use:   "gates [WORD ...]",
		Short: "List a release's feature gates",
		Long: `Start a cluster, and list each gate's stage and default as the release itself
reports them, with the bundled scenarios that cover it. With words, list only
the gates whose names contain one, in any letter case.`,
		Example:           "  gatematrix gates --kubernetes 1.34.3 sleep",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, words []string) error {
			entries, err := a.gates(ctx, &where, words)
			if err != nil {
				return err
			}
			if format.value == "json" {
				return writeJSON(a.stdout, entries)
			}
			return writeTable(a.stdout, gateRows(entries))
		}),
	}
	where.register(command)
	format.register(command, "output", "o", "the format", "text", "json")
	return command
}

func (a *app) gates(ctx context.Context, where *target, words []string) ([]gateEntry, error) {
	releases, err := where.Releases(ctx)
	if err != nil {
		return nil, err
	}
	bundled, err := scenarios.Bundled()
	if err != nil {
		return nil, err
	}
	provider, err := where.open(ctx, a.stderr, a.stderr)
	if err != nil {
		return nil, err
	}
	var entries []gateEntry
	for _, release := range releases {
		version, gates, err := harness.Gates(ctx, provider, release)
		if err != nil {
			return nil, err
		}
		entries = append(entries, gateEntries(version, gates, bundled, words)...)
	}
	if len(entries) == 0 && len(words) > 0 {
		return nil, usagef("no gate's name contains %s", strings.Join(words, " or "))
	}
	if len(entries) == 0 {
		return nil, errors.New("the release reports no gates")
	}
	slices.SortStableFunc(entries, func(a, b gateEntry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, nil
}

func gateEntries(version string, gates map[string]clusters.Gate, bundled []*scenarios.Scenario, words []string) []gateEntry {
	var entries []gateEntry
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		contains := func(word string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(word)) }
		if len(words) > 0 && !slices.ContainsFunc(words, contains) {
			continue
		}
		entry := gateEntry{name, version, cmp.Or(gates[name].Stage, "GA"), gates[name].Enabled, []string{}}
		for _, s := range bundled {
			if slices.Contains(s.Gates, name) {
				entry.Scenarios = append(entry.Scenarios, s.Name)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func gateRows(entries []gateEntry) [][]string {
	rows := [][]string{{"GATE", "KUBERNETES", "STAGE", "DEFAULT", "SCENARIOS"}}
	for _, e := range entries {
		state := "off"
		if e.Default {
			state = "on"
		}
		rows = append(rows, []string{e.Name, e.Kubernetes, e.Stage, state, strings.Join(e.Scenarios, ",")})
	}
	return rows
}
