package cri

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// stumbling answers each stop of its one sandbox with an error.
type stumbling struct {
	api.RuntimeServiceClient
	stops, stopped bool
}

func (s *stumbling) ListPodSandbox(context.Context, *api.ListPodSandboxRequest, ...grpc.CallOption) (*api.ListPodSandboxResponse, error) {
	if s.stopped {
		return &api.ListPodSandboxResponse{}, nil
	}
	return &api.ListPodSandboxResponse{Items: []*api.PodSandbox{{Id: "a"}}}, nil
}

func (s *stumbling) StopPodSandbox(context.Context, *api.StopPodSandboxRequest, ...grpc.CallOption) (*api.StopPodSandboxResponse, error) {
	s.stopped = s.stops
	return nil, errors.New("failed to destroy network")
}

func TestAKillHasFailedOnlyIfTheSandboxStillRuns(t *testing.T) {
	assert.NoError(t, Runtimes{{client: &stumbling{stops: true}}}.Kill(t.Context(), "pod", ""))
	assert.ErrorContains(t, Runtimes{{client: &stumbling{}}}.Kill(t.Context(), "pod", ""), "failed to destroy network")
}
