package render

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const examples = "../../docs/ci/"

func TestGitHubActionsExample(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), program(t, "actionlint"), examples+"github-actions.yaml").CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestProwExample(t *testing.T) {
	var config struct {
		Presubmits map[string][]struct {
			Name string
			Spec map[string]any
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(content(t, examples+"prow.yaml")), &config))
	jobs := config.Presubmits["example/project"]
	require.NotEmpty(t, jobs)
	for i, job := range jobs {
		data, err := yaml.Marshal(job.Spec)
		require.NoError(t, err)
		var pod corev1.PodSpec
		require.NoError(t, yaml.UnmarshalStrict(data, &pod))
		assert.Regexp(t, fmt.Sprintf("-%d$", i), job.Name)
		assert.Contains(t, pod.Containers[0].Args[0], fmt.Sprintf("--shard-count %d\n", len(jobs)))
	}
}

func TestIndexedJobExample(t *testing.T) {
	var job batchv1.Job
	require.NoError(t, yaml.UnmarshalStrict([]byte(content(t, examples+"indexed-job.yaml")), &job))
	assert.Contains(t, job.Spec.Template.Spec.Containers[0].Args[0], fmt.Sprintf("--shard-count %d ", *job.Spec.Completions))
}
