package standins

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// nodePods and nodeBudget are what all the cases of a matrix may ask of a node together. They
// are fixed, and small enough for any machine, so that the answer does not depend on the machine.
const nodePods = 100

var nodeBudget = map[string]budget{
	"cpu":               {1000, resource.Milli, "m"},
	"memory":            {1000, resource.Mega, "M"},
	"ephemeral-storage": {1000, resource.Mega, "M"},
}

// budget is an amount of a resource, in the smallest unit that is worth asking for.
type budget struct {
	units  int64
	scale  resource.Scale
	suffix string
}

// inUnits returns a quantity in the budget's units, and 0 for what is no quantity.
func (r budget) inUnits(value any) int64 {
	text := fmt.Sprint(value)
	if !plainQuantity.MatchString(text) {
		return 0
	}
	quantity, _ := resource.ParseQuantity(text)
	return int64(min(math.Ceil(quantity.AsApproximateFloat64()/math.Pow10(int(r.scale))), 1e9))
}

// plainQuantity keeps out the exponents on which parsing a quantity takes minutes.
var plainQuantity = regexp.MustCompile(`^\+?[\d.]{1,30}([a-zA-Z]{0,2}|[eE][-+]?\d{1,2})$`)

// lowerResources lowers replicas and requests, but only where a case's share of the node is too small for them.
func lowerResources(a *manifests.App, workloads []*manifests.Manifest, cases int) {
	share := nodePods / int64(cases)
	most, total := max(share/int64(max(len(workloads), 1)), 1), int64(0)
	for _, m := range workloads {
		total += min(m.Pods(), nodePods+1)
	}
	for _, m := range a.Manifests {
		switch {
		case m.Is("HorizontalPodAutoscaler"):
			lower(m, m.Object.At("spec"), "minReplicas", 1)
		case total <= share || m.PodSpec() == nil:
		case m.Is("Job", "CronJob"):
			lower(m, m.JobSpec(), "parallelism", most)
		default:
			lower(m, m.Object.At("spec"), "replicas", most)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodeBudget)) {
		shrinkRequests(workloads, name, nodeBudget[name].units/int64(cases))
	}
	for _, m := range workloads {
		dropDevices(m)
	}
}

func lower(m *manifests.Manifest, spec manifests.Mapping, key string, most int64) {
	if n := spec.Number(key, 0); n > most {
		spec[key] = most
		m.NoteChange("%s is %d, not %d: the cases share one node", key, most, n)
	}
}

// requested returns what resources ask for. A limit without a request is a request too.
func requested(resources manifests.Mapping, name string) any {
	if request := resources.At("requests")[name]; request != nil {
		return request
	}
	return resources.At("limits")[name]
}

func shrinkRequests(workloads []*manifests.Manifest, name string, share int64) {
	r := nodeBudget[name]
	var total, containers int64
	for _, m := range workloads {
		for _, owner := range append(m.Containers(), m.PodSpec()) {
			total += m.Pods() * r.inUnits(requested(owner.At("resources"), name))
		}
		containers += m.Pods() * int64(len(m.Containers()))
	}
	if total <= share {
		return
	}
	each := max(share/max(containers, 1), 1)
	for _, m := range workloads {
		limit := func(owner manifests.Mapping, most int64) {
			if r.inUnits(requested(owner.At("resources"), name)) > most {
				owner.Ensure("resources", "requests")[name] = fmt.Sprint(most, r.suffix)
				m.NoteChange("a container requests at most %d%s of %s: the cases share one node", each, r.suffix, name)
			}
		}
		for _, container := range m.Containers() {
			limit(container, each)
		}
		limit(m.PodSpec(), each*int64(len(m.Containers())))
	}
}

// dropDevices removes the resources that only a device plugin or a node's set-up provides.
func dropDevices(m *manifests.Manifest) {
	for _, owner := range append(m.Containers(), m.PodSpec()) {
		for _, amounts := range []manifests.Mapping{owner.At("resources", "requests"), owner.At("resources", "limits")} {
			for name := range amounts {
				if strings.Contains(name, "/") || strings.HasPrefix(name, "hugepages-") {
					m.Remove(amounts, "the node has none", name)
				}
			}
		}
	}
}

// fitLimitRange keeps a LimitRange from raising the requests again, or refusing the lowered ones.
func fitLimitRange(m *manifests.Manifest) {
	const why = "the cases share one node"
	for _, limit := range m.Object.At("spec").Items("limits") {
		if limit["type"] == "PersistentVolumeClaim" {
			continue
		}
		m.Remove(limit, why, "min", "maxLimitRequestRatio")
		for name, r := range nodeBudget {
			if limit["type"] == "Container" && max(r.inUnits(limit.At("defaultRequest")[name]), r.inUnits(limit.At("default")[name]), r.inUnits(limit.At("max")[name])) > 1 {
				limit.Ensure("defaultRequest")[name] = "1" + r.suffix
				m.NoteChange("the default request of %s is 1%s: %s", name, r.suffix, why)
			}
		}
	}
}
