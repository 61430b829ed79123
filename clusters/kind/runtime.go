package kind

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/proto"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/gatematrix/gatematrix/clusters"
)

const podUIDLabel = "io.kubernetes.pod.uid"

// grpcHeader is a flag byte and a length, which precede each message.
const grpcHeader = 5

// call makes one request of the node's container runtime. Its socket cannot be
// reached from the host, and the node's curl starts far faster than crictl.
func (n *node) call(ctx context.Context, method string, request, response proto.Message) error {
	message, err := proto.Marshal(request)
	if err != nil {
		return err
	}
	frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	out, err := n.run(ctx, `
		base64 -d <<<"$2" | curl --silent --show-error --include --noproxy '*' --http2-prior-knowledge \
			--unix-socket /run/containerd/containerd.sock -H 'content-type: application/grpc' -H 'te: trailers' \
			--data-binary @- "http://localhost/runtime.v1.RuntimeService/$1"`, method, base64.StdEncoding.EncodeToString(frame))
	if err != nil {
		return fmt.Errorf("containerd does not answer: %w", err)
	}
	// A call that fails has no message, only headers that say why.
	headers, body, _ := bytes.Cut(out, []byte("\r\n\r\n"))
	if len(body) < grpcHeader || body[0] != 0 || int(binary.BigEndian.Uint32(body[1:])) > len(body)-grpcHeader {
		return fmt.Errorf("containerd on node %s refuses %s: %s", n.name, method, bytes.Join(bytes.Fields(headers), []byte(" ")))
	}
	return proto.Unmarshal(body[grpcHeader:][:binary.BigEndian.Uint32(body[1:])], response)
}

func (n *node) containers(ctx context.Context) ([]clusters.Container, error) {
	running := &cri.ContainerFilter{State: &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING}}
	var list cri.ListContainersResponse
	if err := n.call(ctx, "ListContainers", &cri.ListContainersRequest{Filter: running}, &list); err != nil {
		return nil, err
	}
	var containers []clusters.Container
	for _, c := range list.Containers {
		containers = append(containers, clusters.Container{
			ID: c.Id, Name: c.GetMetadata().GetName(),
			Namespace: c.Labels["io.kubernetes.pod.namespace"], Pod: c.Labels["io.kubernetes.pod.name"], PodUID: c.Labels[podUIDLabel],
		})
	}
	return containers, nil
}

func (n *node) stopContainer(ctx context.Context, id string) error {
	return n.call(ctx, "StopContainer", &cri.StopContainerRequest{ContainerId: id}, &cri.StopContainerResponse{})
}

// kill stops a pod's container, or its sandbox if container is empty, if it runs on this node.
func (n *node) kill(ctx context.Context, podUID, container string) (found bool, err error) {
	if container == "" {
		return n.killSandbox(ctx, podUID)
	}
	containers, err := n.containers(ctx)
	for _, c := range containers {
		if c.PodUID == podUID && c.Name == container {
			return true, n.stopContainer(ctx, c.ID)
		}
	}
	return false, err
}

func (n *node) killSandbox(ctx context.Context, podUID string) (found bool, err error) {
	filter := &cri.PodSandboxFilter{
		State:         &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY},
		LabelSelector: map[string]string{podUIDLabel: podUID},
	}
	var list cri.ListPodSandboxResponse
	if err := n.call(ctx, "ListPodSandbox", &cri.ListPodSandboxRequest{Filter: filter}, &list); err != nil || len(list.Items) == 0 {
		return false, err
	}
	return true, n.call(ctx, "StopPodSandbox", &cri.StopPodSandboxRequest{PodSandboxId: list.Items[0].Id}, &cri.StopPodSandboxResponse{})
}
