package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/script"
	"github.com/gatematrix/gatematrix/internal/outdir"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// poolLogs is the folder, among those of the gates, for the logs of all pools.
const poolLogs = "pools"

// try runs one case for some gates together, on a fresh cluster. Whatever goes wrong is the case's error.
func (r *run) try(ctx context.Context, t trial) outcome {
	r.mu.Lock()
	r.started++
	number := r.started
	r.mu.Unlock()

	name, logs := t.parts[0].Gate, r.logFolder(t.parts[0].Gate, number)
	text, file, err := r.alone(t.parts[0])
	if len(t.parts) > 1 {
		name, logs = fmt.Sprintf("pool-of-%d", len(t.parts)), r.logFolder(poolLogs, number)
		text, err = script.Write(name, r.Version, t.parts, nil)
		file = name + ".yaml"
	}
	var c outcome
	if err == nil {
		c, err = r.execute(ctx, file, text, t.caseID, number, logs)
	}
	if err != nil {
		c.Case = r.blank(t.caseID, report.Error, err.Error())
	}
	if found := troubles(c.Case); len(t.parts) > 1 && len(found) > 0 && ctx.Err() == nil {
		r.emit(harness.Event{Activity: fmt.Sprintf("%s had trouble, which is now traced to a gate: %.200s", name, found[0].Message)})
	}
	return c
}

// execute has the engine run one case of a scenario.
func (r *run) execute(ctx context.Context, file string, text []byte, caseID string, number int, logs string) (outcome, error) {
	s, err := parse(file, text)
	if err != nil {
		return outcome{}, err
	}
	s.Cases = slices.DeleteFunc(s.Cases, func(c matrix.Case) bool { return c.ID != caseID })
	// Of what the engine writes, only the logs are kept.
	out, err := r.out().Scratch(logs)
	if err != nil {
		return outcome{}, err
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
		return outcome{}, err
	}
	var c outcome
	result, err := plan.RunMode(ctx, harness.Mode{Finished: func(judged *judge.Case) { c.crowded = judged.Crowded }})
	if result == nil {
		return outcome{}, err
	}
	if c.Case = result.Scenarios[0].Cases[0]; c.Logs != "" {
		err, c.Logs = errors.Join(err, r.copyLogs(filepath.Join(out, c.Logs), logs)), logs
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errs = append(r.errs, err)
	r.report.Invariants = result.Invariants
	r.report.Stats.Clusters += result.Stats.Clusters
	r.report.Stats.Transitions += result.Stats.Transitions
	r.report.Stats.Profile.Add(result.Stats.Profile)
	return c, nil
}

// copyLogs copies a folder's files into one that is relative to Out. A cluster that never started has no folder.
func (r *run) copyLogs(from, to string) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, r.out().WriteFile(path.Join(to, entry.Name()), func(w io.Writer) error {
			file, err := os.Open(filepath.Join(from, entry.Name()))
			if err != nil {
				return err
			}
			_, err = io.Copy(w, file)
			return errors.Join(err, file.Close())
		}))
	}
	return err
}

// logFolder is relative to Out, and differs between the shards and the releases of one sweep.
func (r *run) logFolder(scenario string, number int) string {
	folder := fmt.Sprint(r.Version, "-", number)
	if r.shard != nil {
		folder = fmt.Sprintf("shard%d-%s", r.shard.Index, folder)
	}
	return path.Join(outdir.Logs, scenario, folder)
}
