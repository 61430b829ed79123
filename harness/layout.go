package harness

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

// costs are rough seconds on a small machine. They shape plans and estimates, never verdicts.
type costs struct {
	boot, bootCPU, phase, phaseCPU float64
	clustersPerCore                int
	memory                         uint64
}

func costsOf(provider clusters.Provider) costs {
	if provider != nil && provider.Name() == "kind" {
		return costs{boot: 45, bootCPU: 45, phase: 32, phaseCPU: 14, clustersPerCore: 2, memory: 2 << 30}
	}
	return costs{boot: 6, bootCPU: 5, phase: 26, phaseCPU: 7, clustersPerCore: 5, memory: 1 << 30}
}

func (c costs) walk(phases float64) float64 { return c.boot + phases*c.phase }

// finish estimates when walks of these lengths are all done. As in a run, the longest
// start first, and one walk more than there are places costs a whole second round.
func (c costs) finish(lengths []float64, parallel int) float64 {
	places := make([]float64, max(1, min(parallel, len(lengths))))
	var cpu float64
	for _, phases := range slices.Backward(slices.Sorted(slices.Values(lengths))) {
		places[slices.Index(places, slices.Min(places))] += c.walk(phases)
		cpu += c.bootCPU + phases*c.phaseCPU
	}
	return max(slices.Max(places), cpu/float64(cores()))
}

func lengths(walks []matrix.Walk) []float64 {
	all := make([]float64, len(walks))
	for i, walk := range walks {
		all[i] = float64(len(walk.Phases))
	}
	return all
}

func (p *Plan) isolates(j *job) bool { return p.options.Isolate || j.scenario.Exclusive }

// plan lays cases over at most that many shared clusters.
func (p *Plan) plan(j *job, cases []matrix.Case, clusters int) []matrix.Walk {
	if p.isolates(j) {
		return matrix.Isolate(cases)
	}
	return matrix.Plan(cases, clusters)
}

// layOut gives each job its walks. It splits the longest for as long as that
// ends the run sooner: each split costs a boot and repeats a phase or two.
func (p *Plan) layOut() {
	const repeated = 1.5
	parts := make([]int, len(p.jobs))
	for i, j := range p.jobs {
		j.walks, parts[i] = p.plan(j, j.runnable(), 1), 1
	}
	// split estimates the walks' lengths, and names the job with the longest that can be split.
	split := func() (all []float64, longest int) {
		longest = -1
		var most float64
		for i, j := range p.jobs {
			if len(j.walks) != 1 {
				all = append(all, lengths(j.walks)...)
				continue
			}
			each := (float64(len(j.walks[0].Phases)) + repeated*float64(parts[i]-1)) / float64(parts[i])
			all = append(all, slices.Repeat([]float64{each}, parts[i])...)
			if each > most && each > 3 && parts[i] < len(j.walks[0].Visits) {
				most, longest = each, i
			}
		}
		return all, longest
	}
	best, soonest := slices.Clone(parts), math.Inf(1)
	for range p.options.Parallel + 1 {
		all, longest := split()
		// A split must pay for itself clearly, since its cost is certain and its gain a guess.
		if finish := p.costs.finish(all, p.options.Parallel); finish < soonest*0.95 {
			best, soonest = slices.Clone(parts), finish
		}
		if longest < 0 {
			break
		}
		parts[longest]++
	}
	for i, j := range p.jobs {
		if best[i] > 1 {
			j.walks = p.plan(j, j.runnable(), best[i])
		}
	}
}

// takeShard drops the cases of other shards. Nothing in it depends on the
// machine or the provider, so that every shard makes the same split.
func (p *Plan) takeShard() {
	count := p.options.ShardCount
	if count <= 1 {
		return
	}
	unit := costsOf(nil)
	digest := sha256.New()
	wholes := make([]float64, len(p.jobs))
	var total float64
	for i, j := range p.jobs {
		fmt.Fprintln(digest, j.scenario.Name, j.scenario.Digest, j.release, p.isolates(j))
		for _, c := range j.selected {
			fmt.Fprintln(digest, c.ID, j.skipped[c.ID] != "")
		}
		for _, phases := range lengths(p.plan(j, j.runnable(), 1)) {
			wholes[i] += unit.walk(phases)
		}
		total += wholes[i]
	}
	p.shard = &report.Shard{Index: p.options.ShardIndex, Count: count, Plan: fmt.Sprintf("sha256:%x", digest.Sum(nil))}

	// Pieces of about half a shard are small enough to balance, and still share clusters.
	pieces := make([][]matrix.Walk, len(p.jobs))
	var weights []float64
	for i, j := range p.jobs {
		pieces[i] = p.plan(j, j.runnable(), max(1, int(math.Round(2*float64(count)*wholes[i]/total))))
		for _, phases := range lengths(pieces[i]) {
			weights = append(weights, unit.walk(phases))
		}
	}
	shards := matrix.Shard(weights, count)
	for i, j := range p.jobs {
		owner := map[string]int{} // skipped cases are in none, and so fall to shard 0
		for _, walk := range pieces[i] {
			for _, visit := range walk.Visits {
				owner[visit.Case.ID] = shards[0]
			}
			shards = shards[1:]
		}
		j.selected = slices.DeleteFunc(j.selected, func(c matrix.Case) bool { return owner[c.ID] != p.options.ShardIndex })
	}
}
