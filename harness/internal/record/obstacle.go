package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// startingReasons are the reasons for which a healthy container waits.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// permanentReasons are the reasons for a container's waiting that no time will mend.
var permanentReasons = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerError", "RunContainerError"}

// Obstacle says, in Kubernetes' own words, what keeps an object or what it owns from
// running, or "" if nothing has said so. Permanent says that waiting will not help.
func (p *Phase) Obstacle(uid types.UID) (why string, permanent bool) {
	for _, o := range p.Objects {
		if !slices.Contains(o.Lineage, uid) || o.Ready() {
			continue
		}
		own, final := p.ownObstacle(o)
		if own != "" && o.Lineage[0] != uid {
			own = o.String() + ": " + own
		}
		if final {
			return own, true
		}
		why = cmp.Or(why, own)
	}
	return why, false
}

func (p *Phase) ownObstacle(o Object) (why string, permanent bool) {
	if o.Pod == nil {
		return cmp.Or(o.Condition("ReplicaFailure").Message, p.LastWarning(o.GetUID(), "FailedCreate")), false
	}
	status := o.Pod.Status
	if scheduled := o.Condition(string(v1.PodScheduled)); scheduled.Status == "False" {
		return words(scheduled.Reason, scheduled.Message), false
	} else if status.Phase == v1.PodFailed && status.Reason != "" {
		return words(status.Reason, status.Message), true
	}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && !slices.Contains(startingReasons, waiting.Reason) {
			why := fmt.Sprintf("container %s: %s", c.Name, words(waiting.Reason, waiting.Message))
			if last := c.LastTerminationState.Terminated; last != nil && last.Reason == "StartError" {
				return fmt.Sprintf("container %s: %s", c.Name, words(last.Reason, last.Message)), true
			}
			return why, slices.Contains(permanentReasons, waiting.Reason)
		} else if end := c.State.Terminated; end != nil && end.Reason == "StartError" {
			return fmt.Sprintf("container %s: %s", c.Name, words(end.Reason, end.Message)), true
		}
	}
	return p.LastWarning(o.GetUID(), ""), false
}

// LastWarning returns an object's latest warning, of this phase or an earlier one, with a
// reason or, given none, with any but the scheduler's, which its condition has.
func (p *Phase) LastWarning(uid types.UID, reason string) string {
	for ; p != nil; p = p.Previous {
		for _, e := range slices.Backward(p.Events) {
			if e.UID == uid && e.Warning && (e.Reason == reason || reason == "" && e.Reason != "FailedScheduling") {
				return words(e.Reason, e.Message)
			}
		}
	}
	return ""
}

func words(reason, message string) string { return strings.Trim(reason+": "+message, ": ") }
