package harness

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
)

// Describe prints the plan: each cluster's walk with the cases that start along it, and an estimate of the time.
func (p *Plan) Describe(w io.Writer) {
	var all []float64
	var cases, transitions int
	for _, j := range p.jobs {
		fmt.Fprintf(w, "%s on %s: %s\n", j.scenario.Name, cmp.Or(j.release, "your own build"), plural(len(j.runnable()), "case"))
		if j.reason != "" {
			fmt.Fprintf(w, "  skipped: %s\n", j.reason)
			continue
		}
		for _, walk := range j.walks {
			all = append(all, float64(len(walk.Phases)))
			cases += len(walk.Visits)
			transitions += len(walk.Phases) - 1
			fmt.Fprintf(w, "  cluster %d: %s, %s\n", len(all), plural(len(walk.Phases)-1, "transition"), plural(len(walk.Visits), "case"))
			starts := make([][]string, len(walk.Phases))
			for _, visit := range walk.Visits {
				starts[visit.Start] = append(starts[visit.Start], visit.Case.ID)
			}
			for i, phase := range walk.Phases {
				fmt.Fprintf(w, "    %2d. %s\n", i+1, phase)
				if len(starts[i]) > 0 {
					fmt.Fprintf(w, "          starts %s\n", strings.Join(starts[i], "  "))
				}
			}
		}
		for _, c := range j.selected {
			if reason := j.skipped[c.ID]; reason != "" {
				fmt.Fprintf(w, "  skips %s: %s\n", c.ID, reason)
			}
		}
	}
	if p.shard != nil {
		fmt.Fprintf(w, "Shard %d of %d (counted from 0). ", p.shard.Index, p.shard.Count)
	}
	estimate := time.Duration(p.costs.finish(all, p.options.Parallel)) * time.Second
	fmt.Fprintf(w, "%s on %s, %d at a time, with %s. Estimated time: about %s, plus what the steps wait.\n",
		plural(cases, "case"), plural(len(all), "cluster"), p.options.Parallel, plural(transitions, "transition"), estimate.Round(10*time.Second))
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
