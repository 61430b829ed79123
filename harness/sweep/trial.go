package sweep

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// try runs one case for some gates together, on a fresh cluster. Whatever goes wrong is the case's error.
func (r *run) try(ctx context.Context, t trial) report.Case {
	r.mu.Lock()
	r.started++
	number := r.started
	r.mu.Unlock()

	name := t.parts[0].Gate
	text, file, err := r.alone(t.parts[0])
	if len(t.parts) > 1 {
		name = fmt.Sprintf("pool-of-%d", len(t.parts))
		text, err = script.Write(name, r.Version, t.parts, nil)
		file = name + ".yaml"
	}
	var c report.Case
	if err == nil {
		c, err = r.execute(ctx, file, text, t.caseID, number)
	}
	if err != nil {
		c = r.blank(t.caseID, report.Error, err.Error())
	}
	if found := troubles(c); len(t.parts) > 1 && len(found) > 0 && ctx.Err() == nil {
		r.emit(harness.Event{Activity: fmt.Sprintf("%s had trouble, which counts only if a gate has it alone: %.200s", name, found[0].Message)})
	}
	return c
}

// execute has the engine run one case of a scenario.
func (r *run) execute(ctx context.Context, file string, text []byte, caseID string, number int) (report.Case, error) {
	s, err := parse(file, text)
	if err != nil {
		return report.Case{}, err
	}
	s.Cases = slices.DeleteFunc(s.Cases, func(c matrix.Case) bool { return c.ID != caseID })
	// Of what the engine writes, only the logs are kept.
	out, err := os.MkdirTemp(r.options.Out, ".run-")
	if err != nil {
		return report.Case{}, err
	}
	defer os.RemoveAll(out)
	plan, err := harness.Prepare(ctx, []*scenarios.Scenario{s}, harness.Options{
		Provider: r.provider, Releases: []string{r.asked}, Out: out, Parallel: 1,
		Progress: func(e harness.Event) {
			if e.Cluster = number; e.Case == nil && e.Unconfirmed == nil && e.Scenario != "" {
				r.emit(e)
			}
		},
	})
	if err != nil {
		return report.Case{}, err
	}
	result, err := plan.Run(ctx)
	if result == nil {
		return report.Case{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errs = append(r.errs, err)
	r.report.Invariants = result.Invariants
	r.report.Stats.Clusters += result.Stats.Clusters
	r.report.Stats.Transitions += result.Stats.Transitions
	r.report.Stats.Profile.Add(result.Stats.Profile)
	c := result.Scenarios[0].Cases[0]
	if c.Logs != "" {
		from := filepath.Join(out, c.Logs)
		c.Logs = r.logFolder(s.Name, number)
		to := filepath.Join(r.options.Out, c.Logs)
		r.errs = append(r.errs, os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(from, to))
	}
	return c, nil
}

// logFolder is relative to Out, and differs between the shards and the releases of one sweep.
func (r *run) logFolder(scenario string, number int) string {
	folder := fmt.Sprint(r.Version, "-", number)
	if r.shard != nil {
		folder = fmt.Sprintf("shard%d-%s", r.shard.Index, folder)
	}
	return path.Join("logs", scenario, folder)
}
