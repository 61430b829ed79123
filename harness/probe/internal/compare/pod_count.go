package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

func (s *Snapshot) PodsOf(root string) *podCount {
	if s.pods[root] == nil {
		s.pods[root] = &podCount{}
	}
	return s.pods[root]
}

// podCount counts one workload's pods in one phase.
type podCount struct {
	running int64
	// Started counts the pods whose phase is Running or Succeeded, even if their containers crash.
	Started int64
	// replicas is that of the stored workload, which an autoscaler may have lowered.
	replicas int64
	// reason says, in Kubernetes' words, why a pod does not run or was not made.
	reason string
	// byChance says that pods are missing which another case with the same history had, so the state is not the cause.
	byChance bool
}

// add takes in a workload, or an object that it owns.
func (t *podCount) add(o record.Object) {
	t.setReason(o.Condition("ReplicaFailure").Message)
	if scheduled := o.Condition("PodScheduled"); scheduled.Status == "False" {
		t.setReason(scheduled.Message)
	}
	if o.Pod == nil {
		return
	}
	status := o.Pod.Status
	if status.Phase == v1.PodRunning || status.Phase == v1.PodSucceeded {
		t.Started++
	}
	// A container that keeps crashing is running now and then.
	steady := status.Phase == v1.PodRunning
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		steady = steady && c.State.Waiting == nil && !exitedWithError(c.State) && c.RestartCount == 0
		for _, state := range []v1.ContainerState{c.State, c.LastTerminationState} {
			if !o.Ready() && exitedWithError(state) {
				t.setReason(strings.TrimSpace(fmt.Sprintf("container %s exits with code %d %s", c.Name, state.Terminated.ExitCode, state.Terminated.Message)))
			}
		}
		if c.State.Waiting != nil {
			t.setReason(c.State.Waiting.Message)
		}
	}
	if o.Ready() || steady || status.Phase == v1.PodSucceeded {
		t.running++
	} else {
		t.setReason(status.Message)
	}
}

func exitedWithError(s v1.ContainerState) bool {
	return s.Terminated != nil && s.Terminated.ExitCode != 0
}

// enough reports whether as many pods run as the workload asks for.
func (t *podCount) enough(m *manifests.Manifest) bool {
	return t.running >= min(m.Pods(), cmp.Or(t.replicas, m.Pods()))
}

// setReason keeps the first reason.
func (t *podCount) setReason(reason string) {
	if t.reason == "" {
		t.reason = NamespaceName.ReplaceAllString(reason, AnyNamespace)
	}
}
