package survey

import (
	"context"
	"errors"
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/plan"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/objects"
	"github.com/gatematrix/gatematrix/harness/sweep/internal/pools"
	"github.com/gatematrix/gatematrix/matrix"
)

// Gate is an alpha or beta gate, with what the survey has learned of it.
type Gate struct {
	Name string
	// Stage is "ALPHA" or "BETA".
	Stage   string
	Default bool
	// Unusable says why the gate cannot be swept. It is empty for one that can.
	Unusable string
	// MustStayOn says that some component did not start with the gate off, so it stayed on in every pool.
	MustStayOn bool
	// Lacking lists the components that do not have the gate, and refuse to start with it. Usually none does.
	Lacking   []matrix.Component
	Evidence  []report.Evidence
	Witnesses []Witness
	Pages     []Page
	// Resources are those that the API server has in only one state of the gate, without their groups.
	Resources []string
	// Untraced names an object whose answer changed with some unknown gate, which may be this one. Usually none did.
	Untraced string
}

// Release lists the gates of a release, and how they depend on each other.
type Release struct {
	Version string
	// Gates are sorted by name.
	Gates    []*Gate
	Needs    pools.Needs
	Defaults map[string]bool
	// Ordinary are the plain objects that a kubelet or a controller acts on.
	Ordinary []*objects.Candidate
	// NamespaceLabels holds, by API group, the labels that some objects need on their namespace.
	NamespaceLabels map[string]map[string]string
}

// Gate returns the gate of that name, or nil.
func (r *Release) Gate(name string) *Gate {
	if i := slices.IndexFunc(r.Gates, func(g *Gate) bool { return g.Name == name }); i >= 0 {
		return r.Gates[i]
	}
	return nil
}

// helpLine is how a binary lists a gate that can be switched.
var helpLine = regexp.MustCompile(`(\w+)=true\|false \((ALPHA|BETA) - default=(true|false)\)`)

// Read asks a prepared release's kubelet, outside any cluster, for its gates.
func Read(ctx context.Context, provider clusters.Provider, version string) (*Release, error) {
	help, err := provider.Ask(ctx, version, matrix.Kubelet, "--help")
	if err != nil {
		return nil, err
	}
	r := &Release{Version: version, Needs: pools.Needs{}, Defaults: map[string]bool{}, NamespaceLabels: map[string]map[string]string{}}
	for _, m := range helpLine.FindAllStringSubmatch(help, -1) {
		if r.Gate(m[1]) != nil {
			continue
		}
		g := &Gate{Name: m[1], Stage: m[2], Default: m[3] == "true"}
		if strings.EqualFold(g.Name, "all"+g.Stage) {
			g.Unusable = "it is shorthand for all gates of its stage, each of which is swept by itself"
		}
		r.Gates, r.Defaults[g.Name] = append(r.Gates, g), g.Default
	}
	slices.SortFunc(r.Gates, func(a, b *Gate) int { return strings.Compare(a.Name, b.Name) })
	return r, nil
}

// learnLocksAndNeeds finds the locked gates and the declared dependencies. It offers the kubelet states
// in which gates are on by one bit of their index, so that of any two, each is once on without the other.
func (r *Release) learnLocksAndNeeds(ctx context.Context, provider clusters.Provider) error {
	if err := r.learnLacking(ctx, provider); err != nil {
		return err
	}
	for offer := 0; offer < 2*bits.Len(uint(len(r.Gates))); {
		gates := map[string]bool{}
		for i, g := range r.Gates {
			if g.Unusable == "" {
				gates[g.Name] = i>>(offer/2)&1 == offer%2
			}
		}
		objections, err := plan.OfferGates(ctx, provider, r.Version, gates)
		if err != nil {
			return err
		}
		offered := len(gates)
		for name, message := range objections.Locked {
			if g := r.Gate(name); g != nil {
				g.Unusable = message
				delete(gates, name)
			}
		}
		for name, needs := range objections.Needs {
			for _, needed := range needs {
				r.Needs.Add(name, needed)
			}
		}
		if len(gates) == offered {
			offer++
		}
	}
	return nil
}

func (r *Release) learnLacking(ctx context.Context, provider clusters.Provider) error {
	for _, component := range Components {
		help, err := provider.Ask(ctx, r.Version, component, "--help")
		if errors.Is(err, clusters.ErrNoComponent) {
			continue
		} else if err != nil {
			return err
		}
		listed := pools.Set{}
		for _, m := range helpLine.FindAllStringSubmatch(help, -1) {
			listed[m[1]] = true
		}
		for _, g := range r.Gates {
			if len(listed) > 0 && !listed[g.Name] {
				g.Lacking = append(g.Lacking, component)
			}
		}
	}
	return nil
}

// usable lists the gates that can be switched.
func (r *Release) usable() []string {
	var names []string
	for _, g := range r.Gates {
		if g.Unusable == "" {
			names = append(names, g.Name)
		}
	}
	return names
}

// settings gives the components the same gates, as far as they have them: all on but for some, and those that depend on them.
// It serves every API, since a gate's own is often one that is not served by default.
func (r *Release) settings(off pools.Set) clusters.State {
	off = r.Needs.Dependents(off.Sorted()...)
	gates := map[string]bool{}
	for name := range r.Needs.Required(r.usable()...) {
		gates[name] = true
	}
	for name := range off {
		gates[name] = false
	}
	maps.DeleteFunc(gates, func(name string, _ bool) bool { return r.Gate(name) != nil && r.Gate(name).Unusable != "" })
	state := clusters.State{}
	for _, component := range Components {
		own := clusters.Settings{Gates: maps.Clone(gates)}
		maps.DeleteFunc(own.Gates, func(name string, _ bool) bool {
			return r.Gate(name) != nil && slices.Contains(r.Gate(name).Lacking, component)
		})
		if component == matrix.APIServer {
			own.RuntimeConfig = map[string]string{"api/all": "true"}
		} else if component.IsKubelet() {
			own.Flags = map[string]string{"node-labels": labels.Set(NodeLabels).String()}
		}
		state[component] = own
	}
	return state
}

// NodeLabels give the node a place in a topology, as a cloud would.
var NodeLabels = map[string]string{corev1.LabelTopologyRegion: "a", corev1.LabelTopologyZone: "a"}

// Components are those that a sweep switches.
var Components = []matrix.Component{matrix.APIServer, matrix.ControllerManager, matrix.Scheduler, matrix.Kubelet}
