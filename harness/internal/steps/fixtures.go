package steps

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/scenarios"
)

const fixtureLimit = 2 * time.Minute

// FixtureError says that a fixture could not be made, or did not become ready.
type FixtureError struct {
	// Key is its name in the scenario's objects.
	Key string
	Err error
}

func (e *FixtureError) Error() string { return fmt.Sprintf("fixture %s: %v", e.Key, e.Err) }
func (e *FixtureError) Unwrap() error { return e.Err }

// MakeFixtures creates the scenario's fixtures in the cluster's own scope, and waits until they are ready.
func (e *Env) MakeFixtures(ctx context.Context, scope *record.Scope, vars scenarios.Vars) error {
	vars.Namespace = scope.Namespace
	refs := make([]kube.Ref, len(e.Scenario.Fixtures))
	// A definition takes a second or two to be served, so those that follow each other are waited for together.
	var served errgroup.Group
	for i, key := range e.Scenario.Fixtures {
		var err error
		if refs[i], err = e.makeFixture(ctx, scope, key, vars, &served); err != nil {
			return &FixtureError{key, cmp.Or(served.Wait(), err)}
		}
	}
	if err := served.Wait(); err != nil {
		return err
	}
	for i, ref := range refs {
		if err := e.awaitFixture(ctx, scope, ref); err != nil {
			return &FixtureError{e.Scenario.Fixtures[i], err}
		}
	}
	return nil
}

func (e *Env) makeFixture(ctx context.Context, scope *record.Scope, key string, vars scenarios.Vars, served *errgroup.Group) (kube.Ref, error) {
	object, err := e.manifest(&scenarios.Step{Object: key}, vars)
	if err == nil && object.GetKind() != "CustomResourceDefinition" {
		err = served.Wait()
	}
	if err != nil {
		return kube.Ref{}, err
	}
	if object.GetName() == "" && object.GetGenerateName() == "" {
		object.SetName(dnsName(key))
	}
	ref, err := place(ctx, e.Client, object, scope.Namespace)
	if err == nil && ref.Namespace != "" {
		err = scope.Include(ctx, ref.Namespace)
	}
	if err != nil {
		return ref, err
	}
	created, err := e.Client.At(ref).Create(ctx, object, strict)
	if apierrors.IsAlreadyExists(err) { // the cluster brings its own, such as a default account or class
		return kube.Ref{}, nil
	} else if err != nil {
		return ref, err
	}
	ref.Name = created.GetName()
	scope.Adopt(created.DeepCopy(), record.Root{Ref: ref, Name: key})
	served.Go(func() error { return awaitServed(ctx, e.Client, created) })
	return ref, nil
}

func (e *Env) awaitFixture(ctx context.Context, scope *record.Scope, ref kube.Ref) error {
	ready := readiness[ref.Resource.Resource]
	if ready == nil || !kube.BuiltIn(ref.Resource.Group) {
		return nil
	}
	var failed error
	stopped := kube.Poll(ctx, fixtureLimit, func() bool {
		object, err := e.Client.Get(ctx, ref)
		if failed = err; err != nil || ready(record.NewObject(ref, object, time.Now())) {
			return true
		}
		p, err := scope.Current(ctx, time.Second)
		if failed = err; err != nil {
			return true
		}
		why, permanent := p.Obstacle(object.GetUID())
		failed = fmt.Errorf("it is not ready: %s", why)
		return permanent
	})
	if stopped != nil {
		return stopped
	}
	return failed
}

// readiness says, for the resources that take time, when one is ready.
var readiness = map[string]func(record.Object) bool{
	"pods":         func(o record.Object) bool { return o.Ready() || o.Text("status", "phase") == "Succeeded" },
	"jobs":         func(o record.Object) bool { return o.Condition("Complete").Status == "True" },
	"deployments":  hasReplicas,
	"replicasets":  hasReplicas,
	"statefulsets": hasReplicas,
	"daemonsets": func(o record.Object) bool {
		return o.Number("status", "observedGeneration") > 0 && o.Number("status", "numberReady") == o.Number("status", "desiredNumberScheduled")
	},
}

func hasReplicas(o record.Object) bool {
	return o.Number("status", "readyReplicas") == o.Number("spec", "replicas")
}
