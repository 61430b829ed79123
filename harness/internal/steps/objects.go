package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// dnsName turns a key of the scenario's objects into the start of a valid name.
func dnsName(key string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(key), "-"), "-")
	return cmp.Or(name[:min(len(name), 40)], "object")
}

// named returns the latest copy of an object, or self for "self".
func (r *Runner) named(name string) (*target, error) {
	t := r.self
	if name != "self" {
		t = r.latest[name]
	}
	if t == nil {
		return nil, failf("there is no %s: no step has created or chosen it", name)
	}
	if t.ref.Name == "" {
		return nil, fmt.Errorf("self is a list of %s: `get` one of them first", t.ref.Resource.Resource)
	}
	return t, nil
}

// writable is named, for a step that is about to change the object.
func (r *Runner) writable(name string) (*target, error) {
	t, err := r.named(name)
	if err == nil {
		err = r.mayWrite(t.ref)
	}
	if err == nil {
		r.scope.Touch(t.seen.GetUID())
	}
	return t, err
}

func (r *Runner) use(ctx context.Context, step *scenarios.Step, _ any) error {
	t, err := r.named(step.Object)
	if err != nil {
		return err
	}
	if err := r.read(ctx, t); err != nil {
		return err
	}
	r.become(t)
	return nil
}

// find is get and list.
func (r *Runner) find(ctx context.Context, step *scenarios.Step, arg any) error {
	query, _ := arg.(map[string]any)
	text := func(key string) string {
		if query[key] == nil {
			return ""
		}
		return fmt.Sprint(query[key])
	}
	ref, err := r.env.Client.Resolve(ctx, text("apiVersion"), text("kind"), cmp.Or(text("namespace"), r.scope.Namespace))
	if err != nil {
		return err
	}
	if ref.Name = text("name"); ref.Name == "" && step.Verb == scenarios.Get {
		return failf("the name is empty")
	}
	t := &target{ref: ref, selector: text("labels")}
	if pairs, ok := query["labels"].(map[string]any); ok {
		set := labels.Set{}
		for key, value := range pairs {
			set[key] = fmt.Sprint(value)
		}
		t.selector = set.String()
	}
	if err := r.read(ctx, t); err != nil {
		return err
	}
	r.become(t)
	return nil
}

var patchTypes = map[string]types.PatchType{"merge": types.MergePatchType, "json": types.JSONPatchType}

func (r *Runner) patch(ctx context.Context, step *scenarios.Step, arg any) error {
	t, err := r.writable("self")
	if err != nil {
		return err
	}
	r.inspectPatch(t, step, arg)
	body, err := json.Marshal(arg)
	if err != nil {
		return err
	}
	var subresource []string
	if step.Subresource != "" {
		subresource = []string{step.Subresource}
	}
	object, err := r.env.Client.At(t.ref).Patch(ctx, t.ref.Name, cmp.Or(patchTypes[step.Type], types.StrategicMergePatchType),
		body, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}, subresource...)
	if err != nil {
		return err
	}
	r.scope.Touch(t.seen.GetUID())
	if object.GetKind() != t.seen.GetKind() { // such as a Scale
		return r.refresh(ctx)
	}
	t.seen = object
	r.become(t)
	return nil
}

// inspectPatch learns the values that a patch gives a Secret, and gives new ephemeral containers an image.
func (r *Runner) inspectPatch(t *target, step *scenarios.Step, patch any) {
	content, _ := patch.(map[string]any)
	if t.seen.GetKind() == "Secret" {
		r.env.Secrets.LearnValues(content["data"])
		r.env.Secrets.LearnValues(content["stringData"])
		operations, _ := patch.([]any)
		for _, item := range operations {
			operation, _ := item.(map[string]any)
			r.env.Secrets.LearnValues(operation["value"])
		}
	}
	if spec, ok := content["spec"].(map[string]any); ok && step.Subresource == "ephemeralcontainers" {
		for _, container := range kube.Containers(spec) {
			if container["image"] == nil {
				container["image"] = clusters.WorkloadImage
			}
		}
	}
}

func (r *Runner) delete(ctx context.Context, step *scenarios.Step, _ any) error {
	t, err := r.writable(step.Object)
	if err != nil {
		return err
	}
	if err := r.read(ctx, t); err != nil {
		return err
	}
	defer r.become(t)
	uid := t.seen.GetUID()
	err = r.env.Client.At(t.ref).Delete(ctx, t.ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if err != nil {
		return err
	}
	limit := step.Within
	if !step.Wait {
		limit = 0
	}
	stopped := kube.Poll(ctx, limit, func() bool {
		object, getErr := r.env.Client.Get(ctx, t.ref)
		// An owner may have made another of the same name.
		t.gone = apierrors.IsNotFound(getErr) || getErr == nil && object.GetUID() != uid
		if err = getErr; err == nil && !t.gone {
			t.seen = object
		}
		return t.gone
	})
	switch {
	case stopped != nil:
		return stopped
	case t.gone || !step.Wait:
		t.deleting = true
		return nil
	case err != nil:
		return err
	case len(t.seen.GetFinalizers()) > 0:
		return failf("%s is still there after %s, with finalizers %v", t.ref.Name, step.Within, t.seen.GetFinalizers())
	}
	return failf("%s is still there after %s", t.ref.Name, step.Within)
}
