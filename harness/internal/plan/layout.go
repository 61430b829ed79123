package plan

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

func lengths(walks []matrix.Walk) []float64 {
	all := make([]float64, len(walks))
	for i, walk := range walks {
		all[i] = float64(len(walk.Phases))
	}
	return all
}

func (p *Plan) isolates(j *Job) bool { return p.Options.Isolate || j.Scenario.Exclusive }

// Walks lays cases over at most that many shared clusters.
func (p *Plan) Walks(j *Job, cases []matrix.Case, clusters int) []matrix.Walk {
	if p.isolates(j) {
		return matrix.Isolate(cases)
	}
	return matrix.Plan(cases, clusters)
}

// LayOut gives each job its walks. It splits the longest for as long as that
// ends the run sooner: each split costs a boot and repeats a phase or two.
func (p *Plan) LayOut() {
	const repeated = 1.5
	parts := make([]int, len(p.Jobs))
	for i, j := range p.Jobs {
		j.Walks, parts[i] = p.Walks(j, j.Runnable(), 1), 1
	}
	// split estimates the walks' lengths, and names the job with the longest that can be split.
	split := func() (all []float64, longest int) {
		longest = -1
		var most float64
		for i, j := range p.Jobs {
			if len(j.Walks) != 1 {
				all = append(all, lengths(j.Walks)...)
				continue
			}
			each := (float64(len(j.Walks[0].Phases)) + repeated*float64(parts[i]-1)) / float64(parts[i])
			all = append(all, slices.Repeat([]float64{each}, parts[i])...)
			if each > most && each > 3 && parts[i] < len(j.Walks[0].Visits) {
				most, longest = each, i
			}
		}
		return all, longest
	}
	best, soonest := slices.Clone(parts), math.Inf(1)
	for range p.Options.Parallel + 1 {
		all, longest := split()
		// A split must pay for itself clearly, since its cost is certain and its gain a guess.
		if finish := p.costs.finish(all, p.Options.Parallel); finish < soonest*0.95 {
			best, soonest = slices.Clone(parts), finish
		}
		if longest < 0 {
			break
		}
		parts[longest]++
	}
	for i, j := range p.Jobs {
		if best[i] > 1 {
			j.Walks = p.Walks(j, j.Runnable(), best[i])
		}
	}
}

// takeShard drops the cases of other shards. Nothing in it depends on the
// machine or the provider, so that every shard makes the same split.
func (p *Plan) takeShard() {
	count := p.Options.ShardCount
	if count <= 1 {
		return
	}
	unit := costsOf(nil)
	digest := sha256.New()
	wholes := make([]float64, len(p.Jobs))
	var total float64
	for i, j := range p.Jobs {
		fmt.Fprintln(digest, j.Scenario.Name, j.Scenario.Digest, j.Release, p.isolates(j))
		for _, c := range j.Selected {
			fmt.Fprintln(digest, c.ID, j.Skipped[c.ID] != "")
		}
		for _, phases := range lengths(p.Walks(j, j.Runnable(), 1)) {
			wholes[i] += unit.walk(phases)
		}
		total += wholes[i]
	}
	p.Shard = &report.Shard{Index: p.Options.ShardIndex, Count: count, Plan: fmt.Sprintf("sha256:%x", digest.Sum(nil))}

	// Pieces of about half a shard are small enough to balance, and still share clusters.
	pieces := make([][]matrix.Walk, len(p.Jobs))
	var weights []float64
	for i, j := range p.Jobs {
		pieces[i] = p.Walks(j, j.Runnable(), max(1, int(math.Round(2*float64(count)*wholes[i]/total))))
		for _, phases := range lengths(pieces[i]) {
			weights = append(weights, unit.walk(phases))
		}
	}
	shards := matrix.Shard(weights, count)
	for i, j := range p.Jobs {
		owner := map[string]int{} // skipped cases are in none, and so fall to shard 0
		for _, walk := range pieces[i] {
			for _, visit := range walk.Visits {
				owner[visit.Case.ID] = shards[0]
			}
			shards = shards[1:]
		}
		j.Selected = slices.DeleteFunc(j.Selected, func(c matrix.Case) bool { return owner[c.ID] != p.Options.ShardIndex })
	}
}
