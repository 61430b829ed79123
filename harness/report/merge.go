package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// Merge joins the reports of all the shards of one run, given in any order. It
// refuses a shard that is missing, repeated, or from another run. The merged
// run took as long as its slowest shard.
func Merge(files []string) (*Report, error) {
	shards, err := readShards(files)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(shards, func(f shardFile) bool { return f.IsSweep() }) {
		alignGates(shards)
	}
	first := shards[0]
	merged := &Report{FormatVersion: FormatVersion, Version: first.Version}
	for _, shard := range shards {
		if !slices.EqualFunc(first.Scenarios, shard.Scenarios, sameScenario) {
			return nil, fmt.Errorf("%s (shard %d) is from another run than %s: their scenarios differ", shard.file, shard.Shard.Index, first.file)
		}
		if merged.Started.IsZero() || !shard.Started.IsZero() && shard.Started.Before(merged.Started) {
			merged.Started = shard.Started
		}
		merged.Invariants = union(merged.Invariants, shard.Invariants)
		merged.Interrupted = merged.Interrupted || shard.Interrupted
		merged.Stats.Seconds = max(merged.Stats.Seconds, shard.Stats.Seconds)
		merged.Stats.Clusters += shard.Stats.Clusters
		merged.Stats.Transitions += shard.Stats.Transitions
		merged.Stats.Profile.Add(shard.Stats.Profile)
	}
	merged.Scenarios = make([]Scenario, len(first.Scenarios))
	for i := range merged.Scenarios {
		if merged.Scenarios[i], err = mergeScenario(shards, i); err != nil {
			return nil, err
		}
	}
	merged.Summarize()
	return merged, nil
}

type shardFile struct {
	*Report
	file string
}

// readShards returns one report for each index of one run, in order.
func readShards(files []string) ([]shardFile, error) {
	if len(files) == 0 {
		return nil, errors.New("no reports to merge: name the report.json of each shard")
	}
	var first shardFile
	byIndex := map[int]shardFile{}
	for i, file := range files {
		r, err := Read(file)
		if err != nil {
			return nil, err
		}
		if r.Shard == nil {
			return nil, fmt.Errorf("%s is not a shard's report: it is from a run without --shard-count, or was merged already", file)
		}
		shard := shardFile{r, file}
		if i == 0 {
			first = shard
		}
		if why := whyOtherRun(first.Report, r); why != "" {
			return nil, fmt.Errorf("%s (shard %d) is from another run than %s: %s", file, r.Shard.Index, first.file, why)
		}
		if earlier, ok := byIndex[r.Shard.Index]; ok {
			return nil, fmt.Errorf("shard %d is repeated: in %s and in %s", r.Shard.Index, earlier.file, file)
		}
		byIndex[r.Shard.Index] = shard
	}
	if total := first.Shard.Count; len(byIndex) < total {
		return nil, missingShards(byIndex, total)
	}
	return slices.SortedFunc(maps.Values(byIndex), func(a, b shardFile) int { return a.Shard.Index - b.Shard.Index }), nil
}

func whyOtherRun(first, r *Report) string {
	switch {
	case r.Shard.Count != first.Shard.Count:
		return fmt.Sprintf("it is one of %d shards, not %d", r.Shard.Count, first.Shard.Count)
	case r.Version != first.Version:
		return fmt.Sprintf("gatematrix %q wrote it, not %q", r.Version, first.Version)
	case r.Shard.Plan != first.Shard.Plan:
		return "their scenarios, releases or cases differ"
	}
	return ""
}

func missingShards(present map[int]shardFile, total int) error {
	const named = 20
	var names []string
	for i := 0; i < total && len(names) < named; i++ {
		if _, ok := present[i]; !ok {
			names = append(names, "shard "+strconv.Itoa(i))
		}
	}
	if more := total - len(present) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return fmt.Errorf("missing %s (of %d, counted from 0): a merge needs every shard's report.json", strings.Join(names, ", "), total)
}

func sameScenario(a, b Scenario) bool {
	return a.Name == b.Name && a.Kubernetes == b.Kubernetes && (a.Digest == b.Digest || a.Sweep != nil)
}

func mergeScenario(shards []shardFile, index int) (Scenario, error) {
	// A shard that ran none of its cases knows less about it than one that did.
	base := max(0, slices.IndexFunc(shards, func(f shardFile) bool { return len(f.Scenarios[index].Cases) > 0 }))
	merged := shards[base].Scenarios[index]
	merged.joinFindings(shards, index)
	merged.Cases, merged.Notes, merged.Defaults = nil, nil, nil
	providers := []string{merged.Provider}
	owner := map[string]string{}
	for _, shard := range shards {
		s := shard.Scenarios[index]
		for _, c := range s.Cases {
			if other, ok := owner[c.ID]; ok {
				return Scenario{}, fmt.Errorf("case %q of %q is repeated: in %s and in %s", c.ID, s.Name, other, shard.file)
			}
			owner[c.ID] = shard.file
		}
		merged.Cases = append(merged.Cases, s.Cases...)
		merged.Notes = union(merged.Notes, s.Notes)
		merged.NotInRelease = merged.NotInRelease || s.NotInRelease
		if len(s.Cases) > 0 {
			providers = lo.Uniq(append(providers, s.Provider))
			merged.Reason = cmp.Or(merged.Reason, s.Reason)
		}
		if s.Defaults != nil {
			merged.Defaults = lo.Assign(merged.Defaults, s.Defaults)
		}
	}
	if merged.WorstVerdict() != Skip && !merged.NotInRelease {
		merged.Reason = ""
	}
	merged.Provider = strings.Join(providers, ", ")
	merged.sortCases()
	return merged, nil
}

// sortCases restores the matrix's order, in which the last component varies fastest.
func (s *Scenario) sortCases() {
	_, positions := s.Positions()
	if positions == nil {
		return
	}
	byID := lo.AssociateI(s.Cases, func(c Case, i int) (string, []int) { return c.ID, positions[i] })
	slices.SortFunc(s.Cases, func(a, b Case) int { return slices.Compare(byID[a.ID], byID[b.ID]) })
}

// union keeps the order, and is nil if both lists are empty.
func union[T comparable](a, b []T) []T { return append([]T(nil), lo.Union(a, b)...) }
