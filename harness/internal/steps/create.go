package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/scenarios"
)

func (r *Runner) create(ctx context.Context, step *scenarios.Step) (func() error, error) {
	object, err := r.manifest(step)
	if err != nil {
		return nil, err
	}
	r.env.Secrets.Learn(object.Object)
	ref, err := r.env.Client.Resolve(ctx, object.GetAPIVersion(), object.GetKind(), cmp.Or(object.GetNamespace(), r.scope.Namespace))
	if err != nil {
		return nil, err
	}
	if err := r.mayWrite(ref); err != nil {
		return nil, err
	}
	object.SetNamespace(ref.Namespace)

	runs := startsPods(object)
	if runs {
		select {
		case r.env.Starts <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return func() error {
		// As with kubectl, a misspelt field is refused. Dropped, it would look like a gate at work.
		created, err := r.env.Client.At(ref).Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		if err == nil {
			ref.Name = created.GetName()
			r.scope.Created(created.GetUID(), track.Root{Ref: ref, Name: step.Object, Restless: step.Restless})
			r.latest[step.Object] = &target{ref: ref, seen: created}
			r.become(r.latest[step.Object])
		}
		if runs {
			go r.env.releaseStart(ctx, ref)
		}
		return err
	}, nil
}

// releaseStart returns a token once the pod has started, or has had a fair time to.
func (e *Env) releaseStart(ctx context.Context, ref kube.Ref) {
	defer func() { <-e.Starts }()
	if ref.Name == "" {
		return
	}
	_ = kube.Poll(ctx, 2*time.Second, func() bool {
		if ref.Resource != kube.Pods {
			return false
		}
		pod, err := e.Client.Core.Pods(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		return err != nil || pod.Status.Phase != v1.PodPending
	})
}

func startsPods(object *unstructured.Unstructured) bool {
	if replicas, found, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); found && replicas == 0 {
		return false
	}
	specs := kube.PodSpecs(object.Object)
	return len(specs) > 0 && specs[0]["schedulingGates"] == nil
}

// mayWrite keeps a check from changing what other cases can see.
func (r *Runner) mayWrite(ref kube.Ref) error {
	if ref.Namespace == r.scope.Namespace || r.env.Scenario.Exclusive {
		return nil
	}
	return fmt.Errorf("this writes %s outside the check's namespace, where other cases would see it: set `exclusive: true`", ref.Resource.Resource)
}

func (r *Runner) manifest(step *scenarios.Step) (*unstructured.Unstructured, error) {
	rendered, err := r.env.Scenario.Objects[step.Object].Render(r.vars)
	if err != nil {
		return nil, err
	}
	content, _ := rendered.(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	if step.With != nil {
		patch, err := step.With.Render(r.vars)
		if err != nil {
			return nil, err
		}
		if object, err = patched(object, patch, step.Type); err != nil {
			return nil, fmt.Errorf("with: %w", err)
		}
	}
	if object.GetName() == "" && object.GetGenerateName() == "" {
		object.SetName(dnsName(step.Object) + "-" + rand.String(5))
	}
	for _, spec := range kube.PodSpecs(object.Object) {
		for _, container := range kube.Containers(spec) {
			if container["image"] == nil {
				container["image"] = clusters.WorkloadImage
			}
		}
		if r.vars.Node2 != "" && object.GetKind() != "DaemonSet" && !placed(spec) {
			spec["nodeSelector"] = map[string]any{v1.LabelHostname: r.vars.Node}
		}
	}
	return object, nil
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
