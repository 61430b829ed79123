// Package clusters says what the harness needs from a real Kubernetes cluster.
// The providers below it implement that, and know nothing of scenarios.
package clusters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/matrix"
)

// ErrNoComponent says that a provider cannot run a component. It is not errors.ErrUnsupported, which some failed system calls match too.
var ErrNoComponent = errors.New("the provider cannot run that component")

// WorkloadImage is BusyBox, idle until SIGTERM. Every node has it without a registry.
const WorkloadImage = "gatematrix.test/workload:1"

// ProgramNamespace holds the service accounts of a scenario's own programs, whose Writes have the Component
// Program. An account whose name ends in BackgroundSuffix is a controller's, and has RefusedReads too.
const (
	BackgroundSuffix                  = "-background"
	ProgramNamespace                  = "gatematrix-programs"
	Program          matrix.Component = "program"
)

// Settings is how one component differs from the provider's defaults. The zero
// value is the release's default behaviour.
type Settings struct {
	// Release is a version such as "1.34.3". Default: Spec.Release.
	Release string
	Gates   map[string]bool
	// RuntimeConfig is for the API server only.
	RuntimeConfig map[string]string
	// Flags have no leading dashes, and replace the provider's flag of the same name.
	Flags map[string]string
	// KubeletConfig replaces top-level keys of a kubelet's configuration, verbatim.
	KubeletConfig map[string]any
	// Files holds contents by file name. They are put in one folder, and a flag's
	// value or a string in KubeletConfig that equals a name becomes that file's path.
	Files map[string]string
}

// State holds the settings of each component. One that is left out has the defaults.
type State map[matrix.Component]Settings

// Spec describes a cluster to create.
type Spec struct {
	// Release is a version that Provider.Prepare has returned. kind boots the cluster
	// on it, so it should not be newer than the API server of the first Apply.
	Release string
	// With lists optional components to add; Kubelet2 brings a second node. If the
	// provider cannot run one, the error of Create wraps ErrNoComponent.
	With []matrix.Component
	// ComponentsUse is the API server that the other components talk to. Default: APIServer.
	ComponentsUse matrix.Component
	Images        []Image
	// Floor holds the settings that the cluster cannot go back behind, such as
	// an emulated version. It takes the place of the release's defaults.
	Floor State
	// Alone says that no other cluster runs for most of its life, so a provider may let its API server use every core.
	Alone bool
	// During, if set, is called in the middle of each Apply but the first. Of the components that
	// restart, all but the API servers have stopped by then. The servers stop when it returns.
	// It may call the cluster's methods, but not Apply, Health or Close.
	During func(context.Context)
}

// Components returns the components that the cluster has, in the order of a case's id.
func (s Spec) Components() []matrix.Component {
	var components []matrix.Component
	for _, c := range matrix.Components() {
		if !c.Info().Optional || slices.Contains(s.With, c) {
			components = append(components, c)
		}
	}
	return components
}

// Nodes returns how many nodes run pods.
func (s Spec) Nodes() int {
	nodes := 1
	for _, c := range s.Components() {
		nodes = max(nodes, c.Info().Node+1)
	}
	return nodes
}

// Server returns the API server that the other components talk to.
func (s Spec) Server() matrix.Component { return cmp.Or(s.ComponentsUse, matrix.APIServer) }

// Provider creates clusters. Its methods are safe for concurrent use.
type Provider interface {
	// Name is "local" or "kind".
	Name() string
	// Prepare gets the binaries or image of a release, and returns its exact
	// version, without the "v". An empty release means the user's own build.
	Prepare(ctx context.Context, release string) (string, error)
	// Ask runs a component of a prepared release, outside any cluster, with
	// arguments that make it exit at once. It returns all that it printed,
	// whatever its exit code. The error wraps ErrNoComponent if a node image
	// lacks the component, which is never so for the Kubelet.
	Ask(ctx context.Context, release string, component matrix.Component, args ...string) (string, error)
	// MaxClusters returns how many clusters may run at once, and names the limit
	// that decides it. It returns 0 if it knows of no limit.
	MaxClusters(ctx context.Context) (n int, why string)
	// Create makes a cluster, which is usable after its first Apply. When it
	// fails or is cancelled, it leaves nothing behind.
	Create(ctx context.Context, spec Spec) (Cluster, error)
}

// Cluster is a running cluster. Apply and Close must not overlap other calls, apart from those of Spec.During.
type Cluster interface {
	// Apply restarts the components whose settings change, and those in restart.
	// It returns when each has confirmed its gates and has its watches back. If
	// one exits while starting or never becomes ready, and the last state that
	// worked starts again, the error is a *StartError. After any other error the
	// cluster is unusable.
	Apply(ctx context.Context, state State, restart []matrix.Component) (Transition, error)
	// RESTConfig is an administrator's, for one of the cluster's API servers. It is
	// nil for any other component. Clients must honour its Dial and Proxy.
	RESTConfig(server matrix.Component) *rest.Config
	// Node returns the name of a kubelet's node.
	Node(kubelet matrix.Component) string
	// Get reads a path from the component's own endpoint; for Proxy, the first node's.
	Get(ctx context.Context, component matrix.Component, path string) (status int, body []byte, err error)
	// Writes returns the components' write requests that finished since the last
	// call, none missing. Those for Events and Leases are left out. A Program's
	// include Leases, and an exec or an attach as a create, but no dry run.
	Writes(ctx context.Context) ([]Write, error)
	// RefusedReads returns those of the running components, as far as the last Writes has read the audit log.
	RefusedReads() []RefusedRead
	// Containers lists the running containers of the nodes under test.
	Containers(ctx context.Context) ([]Container, error)
	// ContainerDetails returns nil if the runtime no longer has the container.
	ContainerDetails(ctx context.Context, id string) (*ContainerDetails, error)
	// Kill stops a pod's container through the runtime, or its sandbox if container is empty.
	Kill(ctx context.Context, podUID, container string) error
	// Health returns the exits since the last call. It fails, for good, once
	// something in the cluster has been killed or has stopped answering; with a
	// *StartError if a component keeps exiting by itself. It returns the exits
	// even then. Those that Apply has reported as a *StartError are left out.
	Health(ctx context.Context) ([]Exit, error)
	// Broken is closed as soon as Health is certain to fail.
	Broken() <-chan struct{}
	// Logs writes what a component has logged over all its restarts, without the
	// first offset bytes. The log only grows, so an offset stays valid.
	Logs(ctx context.Context, component matrix.Component, offset int64, w io.Writer) error
	// Kubeconfig returns a file for kubectl on this host, valid until Close.
	Kubeconfig() (string, error)
	// Close removes the cluster and all that it made, within a few seconds.
	Close() error
}

// Transition is what an Apply did and saw.
type Transition struct {
	Restarted []matrix.Component
	Confirmed map[matrix.Component]Confirmation
	// Restart lasts until every process is ready; Barrier from then until all is confirmed.
	Restart, Barrier time.Duration
}

// Confirmation is what a running component says of itself.
type Confirmation struct {
	Release string
	// Gates holds every gate that it reports.
	Gates map[string]Gate
	// Source is "metric", or before 1.26 "configz" or "arguments".
	Source string
}

// Gate is a feature gate as a component reports it.
type Gate struct {
	Enabled bool
	// Stage is "ALPHA", "BETA", "DEPRECATED", or empty for GA.
	Stage string
}

// Write is one request of a component that asked to change something.
type Write struct {
	Time      time.Time
	Component matrix.Component
	// Verb is create, update, patch, delete or deletecollection.
	Verb                                  string
	Group, Version, Resource, Subresource string
	// Name is empty when the server was to generate it.
	Namespace, Name string
	Code            int
	// User is who asked, such as "system:serviceaccount:kube-system:job-controller".
	User string
	// Reason and Message are those of the Status that refused the request, as in
	// "Invalid" and `Pod "a" is invalid: …`. Both are empty if it was accepted.
	// Releases before 1.24 log no Message.
	Reason, Message string
}

// RefusedRead is a list or a watch that a component's informer keeps asking for, and has not got since First.
type RefusedRead struct {
	Component matrix.Component
	// Verb is list or watch.
	Verb                     string
	Group, Version, Resource string
	// Code and Message are those of the last answer.
	Code        int
	Message     string
	Attempts    int
	First, Last time.Time
	// LongestPause is the longest time between two attempts.
	LongestPause time.Duration
}

// Exit records that a running component ended by itself and was started again.
type Exit struct {
	Component matrix.Component
	Code      int
	// Reason is its own error, or the first line of its panic.
	Reason string
}

// StartError says that a component does not run with its settings: it exits, or
// never becomes ready.
type StartError struct {
	Component matrix.Component
	// Reason is the component's own error or, if Unready, the readiness checks that fail.
	Reason string
	// UnknownFlag is the name, without dashes, of a flag that it exits for not knowing.
	UnknownFlag string
	// Unready says that it runs, but has stopped making progress towards being ready.
	Unready bool
}

func (e *StartError) Error() string {
	if e.Unready {
		return fmt.Sprintf("%s never becomes ready: %s", e.Component, e.Reason)
	}
	return fmt.Sprintf("%s exits: %s", e.Component, e.Reason)
}
