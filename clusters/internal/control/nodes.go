package control

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatematrix/gatematrix/matrix"
)

func (c *cluster) podsOn(ctx context.Context, kubelet matrix.Component) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.endpoints.decode(ctx, c.spec.Server(), "/api/v1/pods?fieldSelector=spec.nodeName%3D"+c.Node(kubelet), &pods)
	return pods.Items, err
}

func live(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// syncsPods fails until a kubelet has looked at its runtime and its sync loop has
// taken in the running pods. It answers /healthz well before that.
func (c *cluster) syncsPods(ctx context.Context, kubelet matrix.Component) error {
	const relists = "kubelet_pleg_relist_duration_seconds_count"
	metrics, err := c.metrics(ctx, kubelet, relists)
	if err != nil {
		return err
	}
	if len(metrics[relists]) == 0 || metrics[relists][0].value == 0 {
		return obstaclef("%s has not listed its containers", kubelet)
	}
	pods, err := c.podsOn(ctx, kubelet)
	if err != nil {
		return err
	}
	var known metav1.PartialObjectMetadataList
	if err := c.endpoints.decode(ctx, kubelet, "/pods", &known); err != nil {
		return err
	}
	for _, pod := range pods {
		same := func(p metav1.PartialObjectMetadata) bool { return p.Namespace == pod.Namespace && p.Name == pod.Name }
		if live(&pod) && pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(known.Items, same) {
			return obstaclef("%s does not sync pod %s/%s", kubelet, pod.Namespace, pod.Name)
		}
	}
	return nil
}

// nodeReady ignores the taints that a scenario may have set itself.
func (c *cluster) nodeReady(ctx context.Context, kubelet matrix.Component) error {
	var nodes corev1.NodeList
	if err := c.endpoints.decode(ctx, c.spec.Server(), "/api/v1/nodes?fieldSelector=metadata.name%3D"+c.Node(kubelet), &nodes); err != nil {
		return err
	}
	if len(nodes.Items) == 0 {
		return obstaclef("node %s has not registered", c.Node(kubelet))
	}
	node := nodes.Items[0]
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if i < 0 {
		return obstaclef("node %s has no Ready condition", node.Name)
	}
	if ready := node.Status.Conditions[i]; ready.Status != corev1.ConditionTrue {
		return obstaclef("node %s is not Ready: %s", node.Name, ready.Message)
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable {
			return obstaclef("node %s has the taint %s", node.Name, taint.ToString())
		}
	}
	return nil
}
