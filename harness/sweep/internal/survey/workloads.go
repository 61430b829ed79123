package survey

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/matrix"
)

// progressTimeout is how long a pod or a controller may show no progress before the survey goes on without it.
const progressTimeout = 30 * time.Second

// createNamespaces makes the survey's namespaces as a check's are made.
func (c *client) createNamespaces(ctx context.Context) error {
	for _, namespace := range []string{dryRuns, stored, apart} {
		if err := c.PrepareNamespace(ctx, namespace); err != nil {
			return err
		}
	}
	// Pod Security then judges every pod, and refuses none.
	return c.labelNamespaces(ctx, "pod-security.kubernetes.io/warn", "restricted")
}

func (c *client) labelNamespaces(ctx context.Context, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, key, value)
	for _, namespace := range []string{dryRuns, stored, apart} {
		if _, err := c.Core.Namespaces().Patch(ctx, namespace, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return fmt.Errorf("labelling namespace %s: %w", namespace, err)
		}
	}
	return nil
}

// ordinary returns the bases that a kubelet or a controller acts on: those with a pod spec and a status.
func ordinary(candidates []*objects.Candidate) []*objects.Candidate {
	var bases []*objects.Candidate
	for _, c := range candidates {
		if c.Aim == objects.Base && c.Kind.Preferred && c.Kind.HasStatus && c.Answer.Accepted() && len(kube.PodSpecs(c.Object)) > 0 {
			bases = append(bases, c)
		}
	}
	return bases
}

// statuses stores the ordinary objects, and notes what the components write into them and into the node.
func (s *liveCluster) statuses(ctx context.Context, r reading, bases []*objects.Candidate) error {
	name := fmt.Sprint("ordinary-", s.transitions)
	var pods []objects.Manifest
	for _, base := range bases {
		object := objects.Named(base.Object, name)
		if pod := objects.Running(object); pod != nil {
			pods = append(pods, pod)
		} else if _, err := s.client.send(ctx, http.MethodPost, urlOf(base.Kind, stored, ""), fields.JSON(object), nil); err != nil {
			return err
		}
	}
	if _, err := s.client.run(ctx, pods); err != nil {
		return err
	}
	for _, base := range bases {
		url := urlOf(base.Kind, stored, name)
		seen := fields.Of("status", "observedGeneration")
		if base.Kind.Root.At(seen) == nil || base.Kind.Kind == "Pod" {
			seen = nil
		}
		object, err := s.client.getWhenSet(ctx, url, seen)
		if err != nil {
			return err
		}
		r.status(base.Kind.Kind, base, object)
		if err := s.client.remove(ctx, url); err != nil {
			return err
		}
	}
	node, err := s.client.getWhenSet(ctx, "/api/v1/nodes/"+s.cluster.Node(matrix.Kubelet), nil)
	r.status("Node", nil, node)
	return err
}

// getWhenSet reads an object once it has a value at a path, or has had time to get one.
func (c *client) getWhenSet(ctx context.Context, url string, awaited fields.Path) (object objects.Manifest, err error) {
	stopped := kube.Poll(ctx, progressTimeout, func() bool {
		var r kube.Reply
		if r, err = c.get(ctx, url); err != nil || r.Code != http.StatusOK {
			return true
		}
		err = json.Unmarshal(r.Body, &object)
		return err != nil || awaited.Get(object) != nil
	})
	if stopped != nil {
		return nil, stopped
	}
	return object, err
}

// status notes which fields a status has, which words its lists hold, and which labels and annotations the object has got.
func (r reading) status(kind string, source *objects.Candidate, object objects.Manifest) {
	metadata := objects.Manifest{"labels": fields.Of("metadata", "labels").Get(object), "annotations": fields.Of("metadata", "annotations").Get(object)}
	fields.Walk(objects.Manifest{"metadata": metadata, "status": object["status"]}, func(at fields.Path, value any) bool {
		detail := kind + " " + at.String()
		if word, ok := value.(string); ok && at.Last().Field == "" {
			detail = fmt.Sprintf("%s %s has %s", kind, at[:len(at)-1], word)
		}
		// Whether a controller has got as far as a condition or a count is a matter of timing.
		r[signal{kind: byStatus, detail: detail, source: source, occasional: kind != "Pod" && len(at) > 2}] = present
		return at.Last().Field != "podIPs" && at.Last().Field != "images"
	})
}

// run creates pods, and reports by name which became Ready. It returns once each
// has, or has failed, or when none has made progress for a while.
func (c *client) run(ctx context.Context, pods []objects.Manifest) (ready map[string]bool, err error) {
	const url = "/api/v1/namespaces/" + stored + "/pods"
	ready, waiting := map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		r, err := c.send(ctx, http.MethodPost, url, fields.JSON(pod), nil)
		if err != nil {
			return nil, err
		} else if r.Code == http.StatusCreated {
			waiting[nameOf(pod)] = true
		}
	}
	for before := len(waiting) + 1; len(waiting) > 0 && len(waiting) < before && err == nil; {
		before = len(waiting)
		stopped := kube.Poll(ctx, progressTimeout, func() bool {
			var r kube.Reply
			var list corev1.PodList
			if r, err = c.get(ctx, url); err == nil {
				err = json.Unmarshal(r.Body, &list)
			}
			for _, pod := range list.Items {
				if up, decided := podOutcome(pod.Status); decided && waiting[pod.Name] {
					ready[pod.Name] = up
					delete(waiting, pod.Name)
				}
			}
			return err != nil || len(waiting) < before
		})
		if stopped != nil {
			return nil, stopped
		}
	}
	return ready, err
}

func podOutcome(status corev1.PodStatus) (ready, decided bool) {
	for _, container := range append(status.InitContainerStatuses, status.ContainerStatuses...) {
		waiting := container.State.Waiting
		if container.RestartCount > 0 || waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return false, true
		}
	}
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return true, true
		} else if condition.Reason == corev1.PodReasonUnschedulable {
			return false, true
		}
	}
	return false, status.Phase == corev1.PodFailed
}
