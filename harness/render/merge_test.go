package render

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

// shardOf deals mixed's cases out to three shards, and returns the file of one.
func shardOf(t *testing.T, index int, edits ...func(*report.Report)) string {
	r := mixed()
	r.Shard = &report.Shard{Index: index, Count: 3, Plan: "plan"}
	r.Stats = report.Stats{Seconds: float64(10 + index), Clusters: 1, Transitions: 6, Profile: report.Timing{Boot: 2}}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		var own []report.Case
		for j, c := range s.Cases {
			// The first shard gets nothing of the first scenario.
			if i > 0 && j%3 == index || i == 0 && 1+j%2 == index {
				own = append(own, c)
			}
		}
		if s.Cases = own; own == nil {
			s.Notes, s.Defaults = nil, nil
		}
	}
	r.Summarize()
	for _, edit := range edits {
		edit(r)
	}
	return written(t, r, "report.json")
}

func TestMergeRestoresTheWholeRun(t *testing.T) {
	merged, err := report.Merge([]string{shardOf(t, 2), shardOf(t, 0), shardOf(t, 1)})
	require.NoError(t, err)
	want := mixed()
	want.Stats = report.Stats{Seconds: 12, Clusters: 3, Transitions: 18, Profile: report.Timing{Boot: 6}}
	assert.Equal(t, want.Normalized(), merged.Normalized())
}

func TestMergeKeepsAnInterruption(t *testing.T) {
	merged, err := report.Merge([]string{shardOf(t, 0), shardOf(t, 1, func(r *report.Report) { r.Interrupted = true }), shardOf(t, 2)})
	require.NoError(t, err)
	assert.Equal(t, 130, merged.ExitCode(false))
}

func TestMergeRefuses(t *testing.T) {
	zero, one := shardOf(t, 0), shardOf(t, 1)
	for want, edit := range map[string]func(*report.Report){
		"shard 1 is repeated: in " + one:                   func(r *report.Report) { r.Shard.Index = 1 },
		"is not a shard's report":                          func(r *report.Report) { r.Shard = nil },
		"(shard 2) is from another run":                    func(r *report.Report) { r.Shard.Plan = "other" },
		"one of 4 shards, not 3":                           func(r *report.Report) { r.Shard.Count = 4 },
		`gatematrix "v9" wrote it`:                         func(r *report.Report) { r.Version = "v9" },
		"their scenarios differ":                           func(r *report.Report) { r.Scenarios = r.Scenarios[1:] },
		`case "kubelet=off" of "one-axis" is repeated: in`: func(r *report.Report) { r.Scenarios[0].Cases[0].ID = "kubelet=off" },
	} {
		last := shardOf(t, 2, edit)
		_, err := report.Merge([]string{zero, one, last})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, last)
	}
	_, err := report.Merge([]string{one})
	assert.ErrorContains(t, err, "missing shard 0, shard 2 (of 3")
	_, err = report.Merge([]string{shardOf(t, 0, func(r *report.Report) { r.Shard.Count = 1 << 40 })})
	assert.ErrorContains(t, err, "shard 20, and 1099511627755 more")
	_, err = report.Merge(nil)
	assert.ErrorContains(t, err, "no reports")
}
