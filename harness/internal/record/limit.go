package record

import "k8s.io/apimachinery/pkg/types"

const (
	// SpareObjects is how many objects the components may make in a check's namespace beyond those that its roots ask for.
	SpareObjects = 200
	// objectsPerRoot covers what any root may get, such as a Service's Endpoints and EndpointSlices.
	objectsPerRoot = 4
)

// objectLimit holds the most objects that the components may make in one scope.
type objectLimit struct {
	// asked holds the most that each root has asked for, and total their sum.
	asked map[types.UID]int
	total int
}

func (l *objectLimit) value() int { return SpareObjects + l.total }

// raise takes in a copy of a root.
func (l *objectLimit) raise(root Object) {
	if more := asksFor(root) - l.asked[root.GetUID()]; more > 0 {
		l.asked[root.GetUID()] += more
		l.total += more
	}
}

// asksFor returns how many objects a root's spec can account for.
func asksFor(root Object) int {
	pods, perPod := int64(0), 1
	for _, count := range []string{"replicas", "maxReplicas", "completions", "parallelism"} {
		pods = max(pods, root.Number("spec", count), root.Number("spec", "jobTemplate", "spec", count))
	}
	for _, claims := range [][]string{{"spec", "volumeClaimTemplates"}, {"spec", "template", "spec", "resourceClaims"}, {"spec", "template", "spec", "volumes"}} {
		list, _ := root.Field(claims...).([]any)
		perPod += len(list)
	}
	// During a rollout the old pods and the new ones exist together.
	return objectsPerRoot + 2*int(pods)*perPod
}
