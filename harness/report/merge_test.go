package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shardOf deals mixed's cases out to three shards, and returns the file of one.
func shardOf(t *testing.T, index int, edits ...func(*Report)) string {
	r := mixed()
	r.Shard = &Shard{Index: index, Count: 3, Plan: "plan"}
	r.Stats = Stats{Seconds: float64(10 + index), Clusters: 1, Transitions: 6, Profile: Timing{Boot: 2}}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		var own []Case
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
	merged, err := Merge([]string{shardOf(t, 2), shardOf(t, 0), shardOf(t, 1)})
	require.NoError(t, err)
	want := mixed()
	want.Stats = Stats{Seconds: 12, Clusters: 3, Transitions: 18, Profile: Timing{Boot: 6}}
	assert.Equal(t, want.stored(), merged.stored())
}

func TestMergeKeepsAnInterruption(t *testing.T) {
	merged, err := Merge([]string{shardOf(t, 0), shardOf(t, 1, func(r *Report) { r.Interrupted = true }), shardOf(t, 2)})
	require.NoError(t, err)
	assert.Equal(t, 130, merged.ExitCode(false))
}

func TestMergeRefuses(t *testing.T) {
	zero, one := shardOf(t, 0), shardOf(t, 1)
	for want, edit := range map[string]func(*Report){
		"shard 1 is repeated: in " + one:                   func(r *Report) { r.Shard.Index = 1 },
		"is not a shard's report":                          func(r *Report) { r.Shard = nil },
		"(shard 2) is from another run":                    func(r *Report) { r.Shard.Plan = "other" },
		"one of 4 shards, not 3":                           func(r *Report) { r.Shard.Count = 4 },
		`gatematrix "v9" wrote it`:                         func(r *Report) { r.Version = "v9" },
		"their scenarios differ":                           func(r *Report) { r.Scenarios = r.Scenarios[1:] },
		`case "kubelet=off" of "one-axis" is repeated: in`: func(r *Report) { r.Scenarios[0].Cases[0].ID = "kubelet=off" },
	} {
		last := shardOf(t, 2, edit)
		_, err := Merge([]string{zero, one, last})
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, last)
	}
	_, err := Merge([]string{one})
	assert.ErrorContains(t, err, "missing shard 0, shard 2 (of 3")
	_, err = Merge([]string{shardOf(t, 0, func(r *Report) { r.Shard.Count = 1 << 40 })})
	assert.ErrorContains(t, err, "shard 20, and 1099511627755 more")
	_, err = Merge(nil)
	assert.ErrorContains(t, err, "no reports")
}
