package record

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

func TestTheLimitOfObjectsFollowsWhatTheStepsMade(t *testing.T) {
	overflows := func(roots int, spec map[string]any, made int) bool {
		s := (&Recorder{}).newScope("c", "n")
		for i := range roots + made {
			content := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
			content.SetUID(types.UID(fmt.Sprint(i)))
			if i < roots {
				s.roots[content.GetUID()] = &Root{}
			}
			s.add(NewObject(kube.Ref{}, content, time.Now()))
		}
		return s.phase.Overflow > 0
	}
	assert.False(t, overflows(150, nil, 300), "Services with their Endpoints and EndpointSlices")
	assert.False(t, overflows(1, map[string]any{"replicas": int64(300)}, 400), "a large rollout")
	assert.True(t, overflows(1, map[string]any{"replicas": int64(1)}, 210), "a small Deployment that runs away")
}
