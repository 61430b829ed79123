package steps

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/scenarios"
)

func TestTheRecordSaysWhatAStepAssertedSomethingAbout(t *testing.T) {
	for steps, want := range map[string]string{
		`{create: config}, {expect: "true"}`:                                           "",
		`{create: config}, {create: secret}, {expect: has(self.metadata)}`:             "Secret",
		`{create: config, save: c}, {create: secret}, {expect: has(saved.c.metadata)}`: "ConfigMap",
		`{create: config, rejected: "false", message: "no"}, {create: secret}`:         "ConfigMap",
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newTestRunner(t, "checks: [{name: c, each: ["+steps+"]}]")
			b.Phase(t.Context(), scenarios.Vars{})
			p, err := b.scope.Current(t.Context(), 0)
			require.NoError(t, err)
			var kinds string
			for _, uid := range p.Asserted {
				o, _ := p.Objects.Find(uid)
				kinds += o.GetKind()
			}
			assert.Equal(t, want, kinds, steps)
		})
	}
}
