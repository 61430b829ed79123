package survey

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/sweep/internal/pools"
	"github.com/gatematrix/gatematrix/matrix"
)

// picky is a cluster that refuses some states.
type picky struct {
	refuses func(off pools.Set) string
	starts  int
}

func (p *picky) apply(_ context.Context, off pools.Set) (string, error) {
	p.starts++
	return p.refuses(off), nil
}

func sixtyFourGates() *Release {
	r := &Release{Needs: pools.Needs{}, Defaults: map[string]bool{}}
	for i := range 64 {
		r.Gates = append(r.Gates, &Gate{Name: fmt.Sprintf("G%02d", i)})
	}
	return r
}

func when(refused bool, words string) string {
	if refused {
		return words
	}
	return ""
}

func TestAGateThatCannotBeOnIsSetAside(t *testing.T) {
	r := sixtyFourGates()
	r.Needs.Add("G50", "G40")
	cluster := &picky{refuses: func(off pools.Set) string {
		return when(!off["G40"] && r.Gate("G40").Unusable == "", "kubelet exits: no such kernel feature")
	}}
	_, err := r.enter(t.Context(), cluster, nil, true)
	require.NoError(t, err)
	assert.Len(t, r.usable(), 62)
	assert.Contains(t, r.Gate("G50").Unusable, "with G40 on: kubelet exits: no such kernel feature")
	assert.NotContains(t, r.settings(nil)[matrix.Kubelet].Gates, "G40")
	assert.LessOrEqual(t, cluster.starts, 9)
}

func TestAnUndeclaredNeedIsLearned(t *testing.T) {
	for words, most := range map[string]int{"G50 requires G07": 2, "G07 must be enabled": 10, "it will not": 14} {
		r := sixtyFourGates()
		cluster := &picky{refuses: func(off pools.Set) string { return when(off["G07"] && !off["G50"], words) }}
		off, err := r.enter(t.Context(), cluster, pools.SetOf("G01", "G07", "G09", "G30"), false)
		require.NoError(t, err)
		assert.Equal(t, pools.Needs{"G50": {"G07"}}, r.Needs, words)
		assert.Equal(t, []string{"G01", "G07", "G09", "G30", "G50"}, off.Sorted())
		assert.LessOrEqual(t, cluster.starts, most, words)
	}
}

func TestAGateThatCannotBeOffIsFragile(t *testing.T) {
	r := sixtyFourGates()
	off, err := r.enter(t.Context(), &picky{refuses: func(off pools.Set) string { return when(off["G07"], "panic") }}, pools.SetOf("G01", "G07", "G09"), false)
	require.NoError(t, err)
	assert.True(t, r.Gate("G07").MustStayOn)
	assert.Equal(t, []string{"G01", "G09"}, off.Sorted())
}

func TestAClusterThatNeverStartsIsAnError(t *testing.T) {
	_, err := sixtyFourGates().enter(t.Context(), &picky{refuses: func(pools.Set) string { return "no space" }}, nil, true)
	require.ErrorContains(t, err, "no space")
}
