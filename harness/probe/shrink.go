package probe

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// nodePods and nodeRoom are what all the cases of a matrix may ask of a node together. They
// are fixed, and small enough for any machine, so that the answer does not depend on the machine.
const nodePods = 100

var nodeRoom = map[string]room{
	"cpu":               {1000, resource.Milli, "m"},
	"memory":            {1000, resource.Mega, "M"},
	"ephemeral-storage": {1000, resource.Mega, "M"},
}

// room is an amount of a resource, in the smallest unit that is worth asking for.
type room struct {
	units  int64
	scale  resource.Scale
	suffix string
}

// of returns a quantity in the room's units, and 0 for what is no quantity.
func (r room) of(value any) int64 {
	text := fmt.Sprint(value)
	if !plainQuantity.MatchString(text) {
		return 0
	}
	quantity, _ := resource.ParseQuantity(text)
	return int64(min(math.Ceil(quantity.AsApproximateFloat64()/math.Pow10(int(r.scale))), 1e9))
}

// plainQuantity keeps out the exponents on which parsing a quantity takes minutes.
var plainQuantity = regexp.MustCompile(`^\+?[\d.]{1,30}([a-zA-Z]{0,2}|[eE][-+]?\d{1,2})$`)

// shrink lowers replicas and requests, but only where a case's share of the node is too small for them.
func (a *app) shrink(workloads []*manifest, cases int) {
	share := nodePods / int64(cases)
	most, total := max(share/int64(max(len(workloads), 1)), 1), int64(0)
	for _, m := range workloads {
		total += min(m.pods(), nodePods+1)
	}
	for _, m := range a.manifests {
		switch {
		case m.is("HorizontalPodAutoscaler"):
			m.lower(m.object.at("spec"), "minReplicas", 1)
		case total <= share || m.podSpec() == nil:
		case m.is("Job", "CronJob"):
			m.lower(m.jobSpec(), "parallelism", most)
		default:
			m.lower(m.object.at("spec"), "replicas", most)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodeRoom)) {
		shrinkRequests(workloads, name, nodeRoom[name].units/int64(cases))
	}
	for _, m := range workloads {
		m.dropDevices()
	}
}

func (m *manifest) lower(spec tree, key string, most int64) {
	if n := spec.number(key, 0); n > most {
		spec[key] = most
		m.changed("%s is %d, not %d: the cases share one node", key, most, n)
	}
}

// requested returns what resources ask for. A limit without a request is a request too.
func requested(resources tree, name string) any {
	if request := resources.at("requests")[name]; request != nil {
		return request
	}
	return resources.at("limits")[name]
}

func shrinkRequests(workloads []*manifest, name string, share int64) {
	r := nodeRoom[name]
	var total, containers int64
	for _, m := range workloads {
		for _, owner := range append(m.containers(), m.podSpec()) {
			total += m.pods() * r.of(requested(owner.at("resources"), name))
		}
		containers += m.pods() * int64(len(m.containers()))
	}
	if total <= share {
		return
	}
	each := max(share/max(containers, 1), 1)
	for _, m := range workloads {
		limit := func(owner tree, most int64) {
			if r.of(requested(owner.at("resources"), name)) > most {
				owner.made("resources", "requests")[name] = fmt.Sprint(most, r.suffix)
				m.changed("a container requests at most %d%s of %s: the cases share one node", each, r.suffix, name)
			}
		}
		for _, container := range m.containers() {
			limit(container, each)
		}
		limit(m.podSpec(), each*int64(len(m.containers())))
	}
}

// dropDevices removes the resources that only a device plugin or a node's set-up provides.
func (m *manifest) dropDevices() {
	for _, owner := range append(m.containers(), m.podSpec()) {
		for _, amounts := range []tree{owner.at("resources", "requests"), owner.at("resources", "limits")} {
			for name := range amounts {
				if strings.Contains(name, "/") || strings.HasPrefix(name, "hugepages-") {
					m.remove(amounts, "the node has none", name)
				}
			}
		}
	}
}

// fitLimitRange keeps a LimitRange from raising the requests again, or refusing the lowered ones.
func (m *manifest) fitLimitRange() {
	const why = "the cases share one node"
	for _, limit := range m.object.at("spec").each("limits") {
		if limit["type"] == "PersistentVolumeClaim" {
			continue
		}
		m.remove(limit, why, "min", "maxLimitRequestRatio")
		for name, r := range nodeRoom {
			if limit["type"] == "Container" && max(r.of(limit.at("defaultRequest")[name]), r.of(limit.at("default")[name]), r.of(limit.at("max")[name])) > 1 {
				limit.made("defaultRequest")[name] = "1" + r.suffix
				m.changed("the default request of %s is 1%s: %s", name, r.suffix, why)
			}
		}
	}
}
