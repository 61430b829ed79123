package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCoverChoosesAmongTheCases(t *testing.T) {
	parse := func(options string) ([]*Scenario, error) {
		return Parse("s.yaml", []byte(`{apiVersion: gatematrix/v1, kind: Scenario, name: s, gate: G, `+
			`matrix: {apiserver: all, kubelet: all, kube-proxy: all, `+options+`}, `+
			`objects: {o: {apiVersion: v1, kind: ConfigMap}}, checks: [{name: c, setup: [{create: o}]}]}`))
	}
	all, err := parse("cover: all")
	require.NoError(t, err)
	assert.Len(t, all[0].Cases, 125)
	assert.Empty(t, all[0].Cover)

	few, err := parse("cover: pairs, exclude: [proxy=off]")
	require.NoError(t, err)
	assert.Equal(t, "pairs", few[0].Cover)
	assert.Less(t, len(few[0].Cases), 35)
	assert.Equal(t, "apiserver=off,kubelet=off,proxy=on", few[0].Cases[0].ID)

	_, err = parse("cover: pair")
	assert.ErrorContains(t, err, `unknown cover "pair"; did you mean "pairs"?`)
	_, err = parse("covers: pairs")
	assert.ErrorContains(t, err, `did you mean "cover"?`)
}
