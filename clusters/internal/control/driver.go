// Package control does what all providers do alike: it orders restarts, confirms
// states, rolls back, follows the audit log and watches health. A provider
// supplies a Driver, which only knows how to start, stop and reach processes.
package control

import (
	"context"
	"io"
	"net"
	"time"

	"k8s.io/client-go/rest"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/cri"
	"github.com/gatematrix/gatematrix/matrix"
)

// Driver is the provider's half of a cluster. Start may be called for several
// components at once, and the reading methods at any time.
//
// Each API server must log to the one audit log under AuditPolicy, and each kubelet
// must authenticate as system:node:NAME.
type Driver interface {
	// Stop ends the components' processes without grace, and returns once they
	// are gone. Nothing starts them again before Start. Pods keep running.
	Stop(ctx context.Context, components []matrix.Component) error
	// Start launches a stopped component, and does not wait until it is ready.
	// Settings.Release is always set.
	Start(ctx context.Context, component matrix.Component, settings clusters.Settings) error
	// Admit is called once the started API server that the components use is ready.
	// A driver that has held back the other components' connections lets them through.
	Admit(ctx context.Context) error
	// Process describes the process of a component's latest Start. It is polled
	// a few times a second during a start, and rarely otherwise.
	Process(ctx context.Context, component matrix.Component) (Process, error)
	// CPUDemand returns how long the threads of that process have run or waited for
	// a CPU: see ParseCPUDemand. The API server's includes etcd's.
	CPUDemand(ctx context.Context, component matrix.Component) (time.Duration, error)
	// Check fails if etcd or a container runtime is gone or does not answer. It
	// is called every few seconds, and at the end of each phase.
	Check(ctx context.Context) error
	// Dial connects to a component's port. node is the index of its node, which
	// matters only if every node runs it. The component must accept the client
	// certificate of RESTConfig.
	Dial(ctx context.Context, component matrix.Component, node int) (net.Conn, error)
	// AuditLog follows the audit log from its start, across restarts of the API
	// server. Read blocks at its end, until Close.
	AuditLog() (io.ReadCloser, error)
	// Runtimes returns the container runtimes of the nodes under test.
	Runtimes() cri.Runtimes

	// The rest is as in clusters.Cluster. RESTConfig holds its certificates as data.

	RESTConfig() *rest.Config
	Node(kubelet matrix.Component) string
	Logs(ctx context.Context, component matrix.Component, offset int64, w io.Writer) error
	Kubeconfig() (string, error)
	Close() error
}

// MaxOutput leaves room for a dump of every goroutine after the line that says why.
const MaxOutput = 8 << 20

// Process is the process of a component's latest Start. If a supervisor has
// replaced it since, it still counts as exited: control then calls Stop and Start.
type Process struct {
	// ID differs between any two processes. It is empty until one has been launched.
	ID string
	// Args is its real command line. It is needed only before 1.26.
	Args []string
	// Frozen says that a signal has stopped it at some time.
	Frozen bool
	Exited bool
	// Code is the exit code, or 128 plus the signal that ended it.
	Code int
	// Output is the end of what it logged, at most MaxOutput bytes, once it has exited.
	Output string
}
