package control

import (
	"context"
	"fmt"

	"github.com/gatematrix/gatematrix/matrix"
)

// proxiesSync waits until each node's kube-proxy has written its rules, and has
// each confirm its settings, as the first node's already has.
func (t *transition) proxiesSync(ctx context.Context) error {
	const synced = "kubeproxy_sync_proxy_rules_last_timestamp_seconds"
	for node := range t.spec.Nodes() {
		proxy := onNode(matrix.Proxy, node)
		err := t.awaitSynced(ctx, matrix.Proxy, func() error {
			metrics, err := t.metrics(ctx, proxy, synced)
			if err != nil {
				return err
			}
			// It has a sample for each IP family, whether or not the node uses that.
			for _, sample := range metrics[synced] {
				if sample.value > 0 && sample.labels["ip_family"] != "IPv6" {
					return nil
				}
			}
			return obstaclef("%s has not written its rules", proxy)
		})
		if err == nil && node > 0 && t.confirmed[matrix.Proxy].Source == "metric" {
			_, err = t.confirm(ctx, proxy, t.target[matrix.Proxy])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// onNode names, for endpoints and messages, one of the processes of a component
// that every node runs. The first node's has the component's own name.
func onNode(component matrix.Component, node int) matrix.Component {
	if node == 0 {
		return component
	}
	return matrix.Component(fmt.Sprintf("%s of node %d", component, node+1))
}
