package harness

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/scenarios"
)

func TestARunReplacesOnlyAnEarlierRunsFiles(t *testing.T) {
	const scenario = "matrix: {apiserver: [off, on]}\nchecks: [{name: c, each: [{create: config}]}]"
	synctest.Test(t, func(t *testing.T) {
		o, all := gated(t, Options{Isolate: true}), []*scenarios.Scenario{fake.Scenario(t, scenario)}
		run(t, o, scenario)
		_, err := Mutate(t.Context(), all, o)
		require.NoError(t, err)
		for _, file := range []string{"report.json", "logs/s/2/apiserver.log", "mutate/logs/s/1/apiserver.log"} {
			assert.FileExists(t, filepath.Join(o.Out, file))
		}

		o.Isolate = false
		run(t, o, scenario)
		assert.NoDirExists(t, filepath.Join(o.Out, "logs/s/2"))

		mine := []string{"report.md", "logs/s/1/apiserver.log", "logs/s/notes.txt"}
		for _, file := range append(mine, "mutate/logs/s/1/apiserver.log") {
			require.NoError(t, os.WriteFile(filepath.Join(o.Out, file), []byte("mine"), 0o644))
		}
		_, err = Prepare(t.Context(), all, o)
		require.ErrorAs(t, err, new(*UsageError))
		for _, file := range mine {
			assert.ErrorContains(t, err, filepath.Join(o.Out, file))
		}
		_, err = Mutate(t.Context(), all, o)
		assert.ErrorAs(t, err, new(*UsageError))
	})
}
