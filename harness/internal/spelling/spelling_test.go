package spelling

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/harness/internal/fake"
)

const core = `{"components": {"schemas": {
  "Pod": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Pod"}],
    "properties": {"spec": {"allOf": [{"$ref": "#/components/schemas/Spec"}]}}},
  "PodList": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "PodList"}],
    "properties": {"items": {"type": "array", "items": {"allOf": [{"$ref": "#/components/schemas/Pod"}]}}}},
  "Spec": {"properties": {"nodeSelector": {"type": "object"}, "containers": {"type": "array", "items": {"properties": {"lifecycle": {}}}}}},
  "ConfigMap": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "ConfigMap"}], "properties": {"data": {"type": "object"}}}
}}}`

func fetch(_ context.Context, gv schema.GroupVersion) ([]byte, error) {
	if gv.Group != "" {
		return nil, errors.New("not found")
	}
	return []byte(core), nil
}

func TestAFieldThatTheReleaseLacksIsAWarning(t *testing.T) {
	const pod = "{create: pod}, "
	for steps, want := range map[string]string{
		pod + `{expect: "has(self.spec.containers[0].lifecycle) && has(self.spec.nodeSelector.anything)"}`: "",
		pod + `{expect: "!has(self.spec.containers[0].lifecycel)"}`:                                        "a Pod has no field spec.containers[].lifecycel; did you mean lifecycle?",
		pod + `{expect: "!has(self.spec.containers.lifecycle)"}`:                                           "a Pod has no field spec.containers.lifecycle",
		`{create: pod, save: p}, {create: config}, {expect: "has(self.data) && has(saved.p.data)"}`:        "a Pod has no field data",
		`{list: {apiVersion: v1, kind: Pod}}, {expect: "self.items.all(p, !has(p.spek))"}`:                 "a PodList has no field items[].spek; did you mean spec?",
		pod + `{create: config, if: apiserver}, {expect: "has(self.data) || has(self.spec)"}`:              "",
		`{expect: has(self.data), if: phase > 0}, {create: config}`:                                        "",
		`{create: widget}, {expect: has(self.anything)}`:                                                   "",
	} {
		s := fake.Scenario(t, "matrix: {apiserver: all}\nchecks: [{name: c, each: ["+steps+"]}]")
		got := strings.Join((&Dictionary{}).Check(t.Context(), s, "1.33.4", fetch), "\n")
		if want == "" {
			assert.Empty(t, got, steps)
		} else {
			assert.Regexp(t, `^s.yaml:16:\d+: in Kubernetes 1.33.4, `, got)
			assert.True(t, strings.HasSuffix(got, want), got)
		}
	}
}
