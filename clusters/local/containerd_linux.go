package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/images"
)

const (
	runtimeSocket = "/run/containerd/containerd.sock"
	imageArchive  = "images.tar"
	podUIDLabel   = "io.kubernetes.pod.uid"
)

// The opt plugin would create /opt/containerd, and AppArmor load a profile, on the host.
const containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %q
  restrict_oom_score_adj = true
  disable_apparmor = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = %q
    conf_dir = %q
`

const cniConfig = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [{
  "type": "ptp",
  "ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": "0.0.0.0/0"}]}
}]}`

// startRuntime returns once containerd has the images.
func (n *node) startRuntime(ctx context.Context, h host) error {
	cni, config := n.name+"-cni", n.name+"-containerd.toml"
	if err := os.Mkdir(n.folder.file(cni), 0o700); err != nil {
		return err
	}
	if err := n.folder.write(cni+"/pods.conflist", fmt.Appendf(nil, cniConfig, n.podRange)); err != nil {
		return err
	}
	if err := n.folder.write(config, fmt.Appendf(nil, containerdConfig, images.Sandbox, inNode(h.cniPlugins), filepath.Join(shared, cni))); err != nil {
		return err
	}
	err := n.start(ctx, command{
		Name: "containerd", Path: inNode(h.containerd), Env: h.environment(),
		Args: []string{"containerd", "--config", filepath.Join(shared, config)},
	})
	if err != nil {
		return err
	}
	n.runtime, err = grpc.NewClient("unix://"+n.proc("root"+runtimeSocket),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: bootInterval, Multiplier: 1, MaxDelay: bootInterval},
			MinConnectTimeout: time.Minute,
		}))
	if err != nil {
		return err
	}
	if err := n.awaitService(ctx, "containerd", n.pingRuntime); err != nil {
		return err
	}

	err = n.start(ctx, command{
		Name: "ctr", Path: inNode(h.ctr), Env: h.environment(),
		Args: []string{"ctr", "--namespace", "k8s.io", "images", "import", filepath.Join(shared, imageArchive)},
	})
	if err != nil {
		return err
	}
	if s, err := n.status(ctx, "Wait", "ctr"); err != nil {
		return err
	} else if s.Code != 0 {
		return fmt.Errorf("import the images: %s", n.lastLine("ctr"))
	}
	return nil
}

func (n *node) cri() cri.RuntimeServiceClient { return cri.NewRuntimeServiceClient(n.runtime) }

func (n *node) pingRuntime(ctx context.Context) error {
	if _, err := n.cri().Version(ctx, &cri.VersionRequest{}); err != nil {
		return fmt.Errorf("containerd on %s does not answer: %w", n.name, err)
	}
	return nil
}

func (n *node) containers(ctx context.Context, labels map[string]string) ([]*cri.Container, error) {
	list, err := n.cri().ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{
		State: &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING}, LabelSelector: labels,
	}})
	if err != nil {
		return nil, fmt.Errorf("list the containers of %s: %w", n.name, err)
	}
	return list.GetContainers(), nil
}

func (d *driver) Containers(ctx context.Context) ([]clusters.Container, error) {
	var all []clusters.Container
	for _, n := range d.nodes {
		list, err := n.containers(ctx, nil)
		if err != nil {
			return nil, err
		}
		for _, c := range list {
			labels := c.GetLabels()
			all = append(all, clusters.Container{
				ID: c.GetId(), Name: c.GetMetadata().GetName(), PodUID: labels[podUIDLabel],
				Namespace: labels["io.kubernetes.pod.namespace"], Pod: labels["io.kubernetes.pod.name"],
			})
		}
	}
	return all, nil
}

func (d *driver) Kill(ctx context.Context, podUID, container string) error {
	for _, n := range d.nodes {
		if found, err := n.killInPod(ctx, podUID, container); found || err != nil {
			return err
		}
	}
	if container == "" {
		return fmt.Errorf("pod %s has no running sandbox", podUID)
	}
	return fmt.Errorf("pod %s has no running container %s", podUID, container)
}

func (n *node) killInPod(ctx context.Context, podUID, container string) (found bool, err error) {
	labels := map[string]string{podUIDLabel: podUID}
	if container != "" {
		labels["io.kubernetes.container.name"] = container
		list, err := n.containers(ctx, labels)
		if err != nil || len(list) == 0 {
			return false, err
		}
		_, err = n.cri().StopContainer(ctx, &cri.StopContainerRequest{ContainerId: list[0].GetId()})
		return true, err
	}
	list, err := n.cri().ListPodSandbox(ctx, &cri.ListPodSandboxRequest{Filter: &cri.PodSandboxFilter{
		State: &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY}, LabelSelector: labels,
	}})
	if err != nil || len(list.GetItems()) == 0 {
		return false, err
	}
	_, err = n.cri().StopPodSandbox(ctx, &cri.StopPodSandboxRequest{PodSandboxId: list.GetItems()[0].GetId()})
	return true, err
}
