package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatematrix/gatematrix/matrix"
)

// barrier returns when every component has confirmed its settings, has its
// watches back, and the nodes can take pods.
func (t *transition) barrier(ctx context.Context) error {
	for _, component := range t.components {
		if _, ok := t.confirmed[component]; ok {
			continue
		}
		confirmation, err := t.confirm(ctx, component, t.target[component])
		if err != nil {
			return err
		}
		t.confirmed[component] = confirmation
	}
	if len(t.touched) == 0 {
		return nil
	}
	served := map[string][]metav1.APIResource{}
	for _, component := range t.components {
		if component.Info().Server || !t.touched[component] && !t.touched[t.spec.Server()] {
			continue
		}
		if err := t.awaitSynced(ctx, component, func() error { return t.hasWatches(ctx, component, served) }); err != nil {
			return err
		}
	}
	if t.touched[matrix.Proxy] {
		if err := t.proxiesSync(ctx); err != nil {
			return err
		}
	}
	for _, component := range t.components {
		if !component.IsKubelet() {
			continue
		}
		if t.touched[component] {
			if err := t.awaitSynced(ctx, component, func() error { return t.syncsPods(ctx, component) }); err != nil {
				return err
			}
		}
		if err := t.awaitSynced(ctx, component, func() error { return t.nodeReady(ctx, component) }); err != nil {
			return err
		}
	}
	return nil
}

// awaitSynced waits until a component that is ready has done what try looks for.
func (t *transition) awaitSynced(ctx context.Context, component matrix.Component, try func() error) error {
	if t.touched[component] {
		return t.await(ctx, component, idleUntilSynced, try)
	}
	return t.await(ctx, component, idleUntilReconnected, try)
}

func (t *transition) need(component matrix.Component) need {
	before, known := t.before[component]
	if t.touched[component] && (!known || t.changes(component, t.target)) {
		// Other settings may mean other watches.
		return need{restarted: true, quiet: true}
	}
	return need{watches: before, restarted: t.touched[component]}
}

// hasWatches fails while a component lacks a watch that it has a use for. served
// caches discovery by the path of a group's version.
func (t *transition) hasWatches(ctx context.Context, component matrix.Component, served map[string][]metav1.APIResource) error {
	now, err := t.catchUp(ctx)
	if err != nil {
		return err
	}
	missing, err := t.audit.missingWatches(component, t.need(component), now)
	if errors.Is(err, errNoCoreWatches) {
		return obstaclef("%s lacks its watches of %v%s", component, coreWatches(component), t.audit.lastRefusal(component, coreWatches(component)...))
	} else if err != nil {
		return fmt.Errorf("%s: %w", component, err)
	}
	var forPods []watchKey
	for _, key := range missing {
		if _, ok := key.podObject(); ok && component.IsKubelet() {
			forPods = append(forPods, key)
			continue
		}
		if ok, err := t.serves(ctx, key, served); err != nil {
			return err
		} else if ok {
			return obstaclef("%s lacks its watch of %s (%d missing in all)%s", component, key, len(missing), t.audit.lastRefusal(component, key))
		}
	}
	if len(forPods) == 0 {
		return nil
	}
	pods, err := t.podsOn(ctx, component)
	if err != nil {
		return err
	}
	for _, key := range forPods {
		if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return keepsWatched(&pod, key, now) }) && !t.immutable(ctx, key) {
			return fmt.Errorf("%s lacks its watch of %s", component, key)
		}
	}
	return nil
}

func (c *cluster) serves(ctx context.Context, key watchKey, served map[string][]metav1.APIResource) (bool, error) {
	if key.group == "" {
		return true, nil
	}
	at := path.Join("/apis", key.group, key.version)
	if _, ok := served[at]; !ok {
		status, body, err := c.endpoints.get(ctx, c.spec.Server(), at)
		if err != nil {
			return false, err
		}
		var list metav1.APIResourceList
		if status != http.StatusNotFound && (status != http.StatusOK || json.Unmarshal(body, &list) != nil) {
			return false, fmt.Errorf("the API server answers %s with %d: %s", at, status, truncate(string(body)))
		}
		served[at] = list.APIResources
	}
	return slices.ContainsFunc(served[at], func(r metav1.APIResource) bool { return r.Name == key.resource }), nil
}

// immutable reports whether a kubelet has no more reason to watch an object.
func (c *cluster) immutable(ctx context.Context, key watchKey) bool {
	name, _ := key.podObject()
	var object struct{ Immutable bool }
	err := c.endpoints.decode(ctx, c.spec.Server(), path.Join("/api/v1/namespaces", key.namespace, key.resource, name), &object)
	return err == nil && object.Immutable
}

// idleAfter is a little less than the five minutes after which a kubelet drops
// the watch of an object that it has not read. It keeps reading only volumes.
const idleAfter = 4 * time.Minute

// keepsWatched reports whether a pod is sure to keep its kubelet watching an object.
func keepsWatched(pod *corev1.Pod, key watchKey, now time.Time) bool {
	if pod.Namespace != key.namespace || !live(pod) {
		return false
	}
	name, _ := key.podObject()
	refs := volumeReferences(pod)
	if now.Sub(pod.CreationTimestamp.Time) < idleAfter && pod.Status.Phase == corev1.PodRunning {
		refs = append(refs, environmentReferences(pod)...)
	}
	return slices.Contains(refs, reference{key.resource, name})
}
