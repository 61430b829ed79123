package steps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// dnsName turns a key of the scenario's objects into the start of a valid name.
func dnsName(key string) string {
	name := notInName.ReplaceAllString(strings.ToLower(key), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 40)], "-"), "object")
}

// manifest renders the object of a create, and fills in what a scenario may leave out of a pod.
func (e *Env) manifest(step *scenarios.Step, vars scenarios.Vars) (*unstructured.Unstructured, error) {
	rendered, err := e.Scenario.Objects[step.Object].Render(vars)
	if err != nil {
		return nil, err
	}
	content, _ := rendered.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	if step.With != nil {
		patch, err := step.With.Render(vars)
		if err != nil {
			return nil, err
		}
		if object, err = patched(object, patch, step.Type); err != nil {
			return nil, fmt.Errorf("with: %w", err)
		}
	}
	for _, spec := range podSpecs(object) {
		e.giveImages(spec)
		if vars.Node2 != "" && object.GetKind() != "DaemonSet" && !placed(spec) {
			spec["nodeSelector"] = map[string]any{v1.LabelHostname: vars.Node}
		}
	}
	e.Secrets.Learn(object.Object)
	return object, nil
}

// podSpecs is empty for a custom resource, where a list of containers may mean anything.
func podSpecs(object *unstructured.Unstructured) []map[string]any {
	if !kube.BuiltIn(object.GroupVersionKind().Group) {
		return nil
	}
	return kube.PodSpecs(object.Object)
}

// giveImages puts the workload image where there is none.
func (e *Env) giveImages(spec map[string]any) {
	e.nameImages(spec)
	for _, container := range kube.Containers(spec) {
		if container["image"] == nil {
			container["image"] = clusters.WorkloadImage
		}
	}
}

// nameImages replaces the name of one of the scenario's own images by its reference.
func (e *Env) nameImages(spec map[string]any) {
	for _, container := range kube.Containers(spec) {
		name, _ := container["image"].(string)
		if _, own := e.Scenario.Images[name]; own {
			container["image"] = clusters.ImageReference(name)
		}
	}
}

// placed reports whether a pod spec asks for certain nodes.
func placed(spec map[string]any) bool {
	affinity, _ := spec["affinity"].(map[string]any)
	return spec["nodeName"] != nil || spec["nodeSelector"] != nil || affinity["nodeAffinity"] != nil
}

// patched applies a patch on this side, as the API server would to a stored object.
func patched(object *unstructured.Unstructured, patch any, patchType string) (*unstructured.Unstructured, error) {
	original, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	change, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	var result []byte
	typed, unknownKind := scheme.Scheme.New(object.GroupVersionKind())
	switch {
	case patchType == "json":
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(change); err == nil {
			result, err = operations.Apply(original)
		}
	case patchType == "merge" || unknownKind != nil:
		result, err = jsonpatch.MergePatch(original, change)
	default:
		result, err = strategicpatch.StrategicMergePatch(original, change, typed)
	}
	if err != nil {
		return nil, err
	}
	out := &unstructured.Unstructured{}
	return out, out.UnmarshalJSON(result)
}
