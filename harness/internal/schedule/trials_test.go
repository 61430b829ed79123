package schedule

import (
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/harness/internal/judge"
	"github.com/gatematrix/gatematrix/harness/report"
)

func TestADefinitionIsTriedAgainOnlyByANewAPIServer(t *testing.T) {
	for axis, tries := range map[string]int{"apiserver": 2, "kubelet": 1} {
		inBubble(t, axis, func(t *testing.T) {
			var mu sync.Mutex
			tried := map[string]int{}
			refusesDefinitions := func(o *unstructured.Unstructured) error {
				mu.Lock()
				defer mu.Unlock()
				if tried[o.GetKind()]++; o.GetKind() == "CustomResourceDefinition" {
					return apierrors.NewBadRequest("it is too large")
				}
				return nil
			}
			tr := (&trial{Provider: &fake.Provider{Tried: refusesDefinitions}}).run(t,
				"matrix: {"+axis+": [disable]}\nfixtures: [definition]\nchecks: [{name: c, setup: [{create: config}]}]")
			assert.Equal(t, []int{tries, 2}, []int{tried["CustomResourceDefinition"], tried["ConfigMap"]})
			refused := lo.Map(judge.With(tr.report.Scenarios[0].Cases[0], report.Fail), func(r report.Result, _ int) string { return r.Object })
			assert.Equal(t, []string{"CustomResourceDefinition/definition", "CustomResourceDefinition/definition"}, refused, "it fails in both phases")
		})
	}
}
