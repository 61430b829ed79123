// Package cri is what both providers ask of a node's container runtime, and the
// pod network that they give it.
package cri

import (
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/gatematrix/gatematrix/clusters"
)

// Socket is where containerd listens on a node.
const Socket = "/run/containerd/containerd.sock"

// The labels that a kubelet gives its containers.
const (
	namespaceLabel = "io.kubernetes.pod.namespace"
	podLabel       = "io.kubernetes.pod.name"
	podUIDLabel    = "io.kubernetes.pod.uid"
	containerLabel = "io.kubernetes.container.name"
)

// Runtime is one node's container runtime.
type Runtime struct {
	node   string
	conn   *grpc.ClientConn
	client api.RuntimeServiceClient
}

// Connect returns the runtime of the named node, which dial reaches. The first request dials.
func Connect(node string, dial func(context.Context) (net.Conn, error)) (Runtime, error) {
	const retry = 50 * time.Millisecond
	conn, err := grpc.NewClient("passthrough:///containerd",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retry, Multiplier: 1, MaxDelay: retry},
			MinConnectTimeout: time.Minute,
		}))
	return Runtime{node: node, conn: conn, client: api.NewRuntimeServiceClient(conn)}, err
}

// Close ends the connection. It does nothing for the zero value.
func (r Runtime) Close() {
	if r.conn != nil {
		_ = r.conn.Close() // It only fails if it is closed already.
	}
}

// Ping fails unless the runtime answers.
func (r Runtime) Ping(ctx context.Context) error {
	if _, err := r.client.Version(ctx, &api.VersionRequest{}); err != nil {
		return fmt.Errorf("containerd on %s does not answer: %w", r.node, err)
	}
	return nil
}

// Containers lists the running containers.
func (r Runtime) Containers(ctx context.Context) ([]clusters.Container, error) {
	return r.containers(ctx, nil)
}

func (r Runtime) containers(ctx context.Context, labels map[string]string) ([]clusters.Container, error) {
	list, err := r.client.ListContainers(ctx, &api.ListContainersRequest{Filter: &api.ContainerFilter{
		State: &api.ContainerStateValue{State: api.ContainerState_CONTAINER_RUNNING}, LabelSelector: labels,
	}})
	if err != nil {
		return nil, fmt.Errorf("list the containers of %s: %w", r.node, err)
	}
	var containers []clusters.Container
	for _, c := range list.GetContainers() {
		containers = append(containers, clusters.Container{
			ID: c.GetId(), Name: c.GetMetadata().GetName(),
			Namespace: c.GetLabels()[namespaceLabel], Pod: c.GetLabels()[podLabel], PodUID: c.GetLabels()[podUIDLabel],
		})
	}
	return containers, nil
}

// Stop ends a container without grace.
func (r Runtime) Stop(ctx context.Context, id string) error {
	if _, err := r.client.StopContainer(ctx, &api.StopContainerRequest{ContainerId: id}); err != nil {
		return fmt.Errorf("stop a container of %s: %w", r.node, err)
	}
	return nil
}

func (r Runtime) killContainer(ctx context.Context, podUID, name string) (found bool, err error) {
	list, err := r.containers(ctx, map[string]string{podUIDLabel: podUID, containerLabel: name})
	if err != nil || len(list) == 0 {
		return false, err
	}
	return true, r.Stop(ctx, list[0].ID)
}

func (r Runtime) killSandbox(ctx context.Context, podUID string) (found bool, err error) {
	running := &api.ListPodSandboxRequest{Filter: &api.PodSandboxFilter{
		State:         &api.PodSandboxStateValue{State: api.PodSandboxState_SANDBOX_READY},
		LabelSelector: map[string]string{podUIDLabel: podUID},
	}}
	list, err := r.client.ListPodSandbox(ctx, running)
	if err != nil || len(list.GetItems()) == 0 {
		return false, err
	}
	running.Filter.Id = list.GetItems()[0].GetId()
	if _, err = r.client.StopPodSandbox(ctx, &api.StopPodSandboxRequest{PodSandboxId: running.Filter.Id}); err != nil {
		// A kubelet that sees the sandbox end takes its network down too, and whoever comes second gets an error.
		if list, listErr := r.client.ListPodSandbox(ctx, running); listErr == nil && len(list.GetItems()) == 0 {
			return true, nil
		}
	}
	return true, err
}

// Runtimes are those of the nodes under test. The methods are as in clusters.Cluster.
type Runtimes []Runtime

// Containers lists the running containers of all the nodes.
func (rs Runtimes) Containers(ctx context.Context) ([]clusters.Container, error) {
	var all []clusters.Container
	for _, r := range rs {
		containers, err := r.Containers(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, containers...)
	}
	return all, nil
}

// Kill stops a pod's container, or its sandbox if container is empty, wherever it runs.
func (rs Runtimes) Kill(ctx context.Context, podUID, container string) error {
	for _, r := range rs {
		var found bool
		var err error
		if container == "" {
			found, err = r.killSandbox(ctx, podUID)
		} else {
			found, err = r.killContainer(ctx, podUID, container)
		}
		if found || err != nil {
			return err
		}
	}
	if container == "" {
		return fmt.Errorf("pod %s has no running sandbox", podUID)
	}
	return fmt.Errorf("pod %s has no running container %s", podUID, container)
}
