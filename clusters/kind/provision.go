package kind

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/gatematrix/gatematrix/clusters"
)

// abandonTimeout bounds the wait for containers that a cancelled start has asked for.
const abandonTimeout = 8 * time.Second

// kubeadmPatches leave extraArgs alone, whose form differs between the versions
// of kubeadm's configuration. Flags are set at each start instead.
var kubeadmPatches = []string{
	"kind: ClusterConfiguration\napiServer: {certSANs: [localhost, 127.0.0.1, " + heldAddress + "]}",
	"kind: KubeletConfiguration\nmaxPods: 250\nfailCgroupV1: false",
	// RSA keys take seconds to make. kind applies only the patch for the version that it uses.
	"apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nfeatureGates: {PublicKeysECDSA: true}",
	"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nencryptionAlgorithm: ECDSA-P256",
}

func kindConfig(image string, workers int) *v1alpha4.Cluster {
	// The engine picks the host's ports: one that kind finds free may be taken before it is used.
	const anyPort = -1
	publish := func(component clusters.Component) v1alpha4.PortMapping {
		return v1alpha4.PortMapping{ListenAddress: "127.0.0.1", HostPort: anyPort, ContainerPort: int32(programs[component].port)}
	}
	config := &v1alpha4.Cluster{
		Networking:           v1alpha4.Networking{APIServerPort: anyPort, KubeProxyMode: "none"},
		KubeadmConfigPatches: kubeadmPatches,
		Nodes: []v1alpha4.Node{{
			Role: v1alpha4.ControlPlaneRole, Image: image,
			ExtraPortMappings: []v1alpha4.PortMapping{publish(clusters.ControllerManager), publish(clusters.Scheduler)},
		}},
	}
	for range workers {
		config.Nodes = append(config.Nodes, v1alpha4.Node{
			Role: v1alpha4.WorkerRole, Image: image,
			ExtraPortMappings: []v1alpha4.PortMapping{publish(clusters.Kubelet)},
		})
	}
	return config
}

// provision has kind start the nodes and write kubeadm's configuration. It stops
// short of running kubeadm, which kind could not cancel.
func provision(ctx context.Context, e engine, c *claim, config *v1alpha4.Cluster) error {
	done := make(chan error, 1)
	go func() {
		done <- e.library().Create(c.name,
			cluster.CreateWithV1Alpha4Config(config),
			cluster.CreateWithKubeconfigPath(c.kubeconfig()),
			cluster.CreateWithRetain(true),
			cluster.CreateWithStopBeforeSettingUpKubernetes(true))
	}()
	var err error
	select {
	case err = <-done:
		if err == nil {
			return nil
		}
		done = nil
	case <-ctx.Done():
	}
	abandon(e, c, len(config.Nodes), done)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return explain(err)
}

// abandon removes nodes as they appear, which also makes kind give up. It waits
// for all of them, since the engine finishes a container whose client has died.
func abandon(e engine, c *claim, expected int, running <-chan error) {
	seen := map[string]bool{}
	timeout := time.After(abandonTimeout)
	for running != nil || len(seen) < expected {
		if nodes, _ := e.library().ListNodes(c.name); len(nodes) > 0 {
			for _, n := range nodes {
				seen[n.String()] = true
			}
			_ = c.removeNodes(e) // Close tries again, and reports.
		}
		select {
		case <-running:
			running = nil
		case <-timeout:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// explain adds what a command of kind's printed, which kind leaves out of its errors.
func explain(err error) error {
	if failed := new(kindexec.RunError); errors.As(err, &failed) {
		return fmt.Errorf("%w: %s", err, lastLines(string(failed.Output), 5))
	}
	return err
}
