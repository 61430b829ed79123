package record

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
)

// canaryLimit is how long the pod may take to come, and then to go, on a busy machine.
const canaryLimit = 75 * time.Second

// Canary creates a plain Deployment in the scope, waits for its pod, and deletes both.
// With tolerant, the pod ignores the taints that steps may have set.
func (s *Scope) Canary(ctx context.Context, name string, tolerant bool) (*Canary, error) {
	began, canary := time.Now(), &Canary{}
	err := s.createAndDeleteCanary(ctx, canary, name, tolerant)
	if kube.Refused(err) {
		canary.Refusal, err = err.Error(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("trying a plain Deployment: %w", err)
	}
	canary.Waited = time.Since(began)
	if canary.Record, err = s.Current(ctx, time.Second); err != nil {
		return nil, err
	}
	s.End(&Phase{Now: time.Now()})
	if canary.Removed {
		return canary, nil
	}
	return canary, s.Clear(ctx)
}

func (s *Scope) createAndDeleteCanary(ctx context.Context, canary *Canary, name string, tolerant bool) error {
	client := s.recorder.client
	ref := kube.Ref{Resource: appsv1.SchemeGroupVersion.WithResource("deployments"), Namespace: s.Namespace, Name: name}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(canaryDeployment(name, tolerant))
	if err != nil {
		return err
	}
	created, err := client.At(ref).Create(ctx, &unstructured.Unstructured{Object: content}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	root := created.GetUID()
	s.Adopt(created, Root{Ref: ref, Name: name})
	// Knowing the owner in between spares waiting for the audit log to show it.
	s.recorder.watch(appsv1.SchemeGroupVersion.WithResource("replicasets"))

	var canaryObjects Snapshot
	look := func() *Phase {
		p := s.record(time.Now())
		canaryObjects = after(p.Objects, func(o Object) bool { return o.Lineage[len(o.Lineage)-1] == root })
		return p
	}
	if err := kube.Poll(ctx, canaryLimit, func() bool {
		p := look()
		canary.Ready = slices.ContainsFunc(canaryObjects, Object.Ready)
		return canary.Ready || slices.ContainsFunc(p.Writes, func(w clusters.Write) bool { return kube.ByPolicy(w.Message) })
	}); err != nil || !canary.Ready {
		return err
	}
	// Each goes by itself, owners first, so that this needs no garbage collector.
	slices.SortStableFunc(canaryObjects, func(a, b Object) int { return len(a.Lineage) - len(b.Lineage) })
	ready := canaryObjects[slices.IndexFunc(canaryObjects, Object.Ready)]
	for _, object := range canaryObjects {
		if err := client.At(object.Ref).Delete(ctx, object.Ref.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return kube.Poll(ctx, canaryLimit, func() bool {
		look()
		_, there := canaryObjects.Find(ready.GetUID())
		canary.Removed = !there
		return canary.Removed
	})
}

func canaryDeployment(name string, tolerant bool) *appsv1.Deployment {
	labels := map[string]string{"gatematrix.test/canary": name}
	spec := v1.PodSpec{TerminationGracePeriodSeconds: new(int64(2)), Containers: []v1.Container{{Name: "main", Image: clusters.WorkloadImage}}}
	if tolerant {
		spec.Tolerations = []v1.Toleration{{Operator: v1.TolerationOpExists}}
	}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		},
	}
}
