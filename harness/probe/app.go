package probe

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

// app is the user's manifests, made fit to run many times over on one small cluster.
type app struct {
	// manifests are in the order of creation.
	manifests  []*manifest
	leftOut    []report.ProbeNote
	nodeLabels map[string]string
	// exclusive says that each case needs a cluster of its own.
	exclusive bool

	byIdentity map[identity]*manifest
	byKey      map[string]*manifest
	// keys counts the names that unique has been asked for.
	keys map[string]int
	// namespaces counts the input's objects in each namespace.
	namespaces map[string]int
}

// readApp reads the files, for a matrix of so many cases.
func readApp(o Options, cases int) (*app, error) {
	var found []*manifest
	for _, file := range o.Files {
		more, err := decode(file)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	a := &app{byIdentity: map[identity]*manifest{}, byKey: map[string]*manifest{}, keys: map[string]int{}, namespaces: map[string]int{}, nodeLabels: map[string]string{}}
	defined := definitions(found)
	found = a.sift(found, defined)
	a.assignNamespaces(found, defined)
	for _, m := range found {
		m.forgetCluster()
		if twin := a.byIdentity[m.identity]; twin == nil {
			a.add(m)
		} else if reflect.DeepEqual(twin.object, m.object) {
			a.leaveOut(m, "it repeats the object at "+twin.place)
		} else if m.helmHook() || twin.helmHook() {
			a.leaveOut(m, "Helm makes it at another time than the object of the same name at "+twin.place)
		} else {
			return nil, fmt.Errorf("%s: %s is there twice, with different content; the other is at %s", m.place, m.label, twin.place)
		}
	}
	if len(a.manifests) == 0 {
		return nil, a.nothingToProbe()
	}
	kept := a.hideCredentials(defined, o.RunCommands)
	a.fit(defined, o.RunCommands, cases)
	kept.addSecrets(a)
	slices.SortStableFunc(a.manifests, func(x, y *manifest) int { return x.rank() - y.rank() })
	return a, nil
}

func (m *manifest) helmHook() bool {
	return m.object.at("metadata", "annotations")["helm.sh/hook"] != nil
}

func (a *app) nothingToProbe() error {
	lines := []string{"the files hold no object to probe"}
	for _, note := range a.leftOut[:min(len(a.leftOut), 10)] {
		lines = append(lines, fmt.Sprintf("  %s is left out: %s", note.Object, note.Text))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// fit changes what would keep the objects from running, or would let cases disturb each other, and adds what they lack.
func (a *app) fit(defined map[identity]definition, runCommands bool, cases int) {
	own := slices.Clone(a.manifests)
	workloads := slices.DeleteFunc(slices.Clone(own), func(m *manifest) bool { return m.podSpec() == nil })
	written := make([]tree, len(workloads))
	for i, m := range workloads {
		written[i] = m.templateAsWritten()
		a.wantLabels(m.podSpec())
	}
	a.shrink(workloads, cases)
	for i, m := range workloads {
		m.disarm(runCommands)
		m.fitPod(runCommands)
		m.fitPlacement(a.nodeLabels)
		a.supply(m)
		a.addAsWritten(m, written[i])
		if m.is("CronJob") {
			a.addJobOf(m)
		}
	}
	for _, m := range own {
		m.disconnect()
		switch {
		case m.is("Service"):
			m.fitService()
		case m.is("LimitRange"):
			m.fitLimitRange()
		case m.is("Secret") && m.object["type"] == "kubernetes.io/service-account-token":
			a.needAccount(m, m.object.at("metadata", "annotations").text("kubernetes.io/service-account.name"))
		case m.namespace == "":
			a.share(m, defined[m.typeID()], runCommands)
		}
	}
}

// assignNamespaces leaves exactly the cluster-scoped objects without one. An object that names
// none goes where most others are, as under `kubectl apply -n`, unless it would collide there.
func (a *app) assignNamespaces(all []*manifest, defined map[identity]definition) {
	var homeless []*manifest
	taken := map[identity]bool{}
	for _, m := range all {
		switch {
		case scenarios.ClusterScoped(m.object.text("apiVersion"), m.kind) && builtInGroups[m.group], defined[m.typeID()].clusterScoped:
			m.namespace = ""
		case m.namespace == "":
			homeless = append(homeless, m)
		default:
			a.namespaces[m.namespace]++
			taken[m.identity] = true
		}
	}
	home := "default"
	for name, count := range a.namespaces {
		if a.namespaces["default"] == 0 && cmp.Or(count-a.namespaces[home], strings.Compare(home, name)) > 0 {
			home = name
		}
	}
	if slices.ContainsFunc(homeless, func(m *manifest) bool { return taken[identity{m.group, m.kind, home, m.name}] }) {
		home = "default"
	}
	for _, m := range homeless {
		m.namespace = home
		a.namespaces[home]++
	}
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns text into a name of at most limit bytes that any kind of object may have.
func slug(text string, limit int) string {
	text = notInKey.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), limit)], "-")
}

// add gives a manifest its key, and the namespace in its label if there are several.
func (a *app) add(m *manifest) {
	if len(a.namespaces) > 1 && m.namespace != "" {
		m.label += " in " + m.namespace
	}
	m.key = a.unique(cmp.Or(slug(m.label, 100), "object"))
	if m.name != "" {
		a.byIdentity[m.identity] = m
	}
	a.manifests, a.byKey[m.key] = append(a.manifests, m), m
}

// unique returns a name, with a number after it if it has been returned before.
func (a *app) unique(base string) string {
	name := base
	for a.keys[name] > 0 {
		a.keys[base]++
		name = fmt.Sprint(base, "-", a.keys[base])
	}
	a.keys[name]++
	return name
}

// rank puts an object after those that it may need.
func (m *manifest) rank() int {
	switch {
	case m.is("CustomResourceDefinition", "ServiceAccount"):
		return 0
	case m.is("PersistentVolume"):
		return 1
	case m.podSpec() != nil:
		return 3
	}
	return 2
}
