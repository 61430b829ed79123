package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (s *sighting) tally(root string) *tally {
	if s.pods[root] == nil {
		s.pods[root] = &tally{}
	}
	return s.pods[root]
}

// tally counts one workload's pods in one phase.
type tally struct {
	running int64
	// started counts the pods whose phase is Running or Succeeded, even if their containers crash.
	started int64
	// replicas is that of the stored workload, which an autoscaler may have lowered.
	replicas int64
	// reason says, in Kubernetes' words, why a pod does not run or was not made.
	reason string
	// byChance says that pods are missing which another case with the same history had, so the state is not the cause.
	byChance bool
}

func (t *tally) count(object tree) {
	status := object.at("status")
	for _, condition := range status.each("conditions") {
		if condition["type"] == "ReplicaFailure" || condition["type"] == "PodScheduled" && condition["status"] == "False" {
			t.explain(condition.text("message"))
		}
	}
	if object["kind"] != "Pod" || object["apiVersion"] != "v1" {
		return
	}
	if status["phase"] == "Running" || status["phase"] == "Succeeded" {
		t.started++
	}
	ready := slices.ContainsFunc(status.each("conditions"), func(c tree) bool { return c["type"] == "Ready" && c["status"] == "True" })
	// A container that keeps crashing is running now and then.
	steady := status["phase"] == "Running"
	for _, container := range slices.Concat(status.each("initContainerStatuses"), status.each("containerStatuses")) {
		state, last := container.at("state"), container.at("lastState", "terminated")
		steady = steady && state.at("waiting") == nil && state.at("terminated").number("exitCode", 0) == 0 && container.number("restartCount", 0) == 0
		for _, end := range []tree{state.at("terminated"), last} {
			if !ready && end.number("exitCode", 0) != 0 {
				t.explain(strings.TrimSpace(fmt.Sprintf("container %s exits with code %v %s", container.text("name"), end["exitCode"], end.text("message"))))
			}
		}
		t.explain(state.at("waiting").text("message"))
	}
	if ready || steady || status["phase"] == "Succeeded" {
		t.running++
	} else {
		t.explain(status.text("message"))
	}
}

// enough reports whether as many pods run as the workload asks for.
func (t *tally) enough(m *manifest) bool {
	return t.running >= min(m.pods(), cmp.Or(t.replicas, m.pods()))
}

// explain keeps the first reason.
func (t *tally) explain(reason string) {
	if t.reason == "" {
		t.reason = namespaceName.ReplaceAllString(reason, anyNamespace)
	}
}
