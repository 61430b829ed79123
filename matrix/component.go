package matrix

import "slices"

// Component is a Kubernetes program whose settings can change under a running
// cluster. Each can be an axis of the matrix.
type Component string

// The components, as scenarios and case ids spell them. Kubelet2 is the kubelet
// of the optional second node, Proxy is kube-proxy, and APIServer2 is a second
// API server on the same etcd.
const (
	APIServer         Component = "apiserver"
	ControllerManager Component = "controllerManager"
	Scheduler         Component = "scheduler"
	Kubelet           Component = "kubelet"
	Kubelet2          Component = "kubelet2"
	Proxy             Component = "proxy"
	APIServer2        Component = "apiserver2"
)

// ComponentInfo is what the loader, the engine and the providers know of a component.
type ComponentInfo struct {
	Name Component
	// Program is the name of its binary.
	Program string
	// Port is where it serves its health and metrics, by HTTPS unless PlainHTTP.
	Port      int
	PlainHTTP bool
	// ReadyPath answers 200 once it has started.
	ReadyPath string
	// LivePath is the cheapest request that shows that it runs.
	LivePath string
	// Server says that it is an API server.
	Server bool
	// EveryNode says that each node that runs pods has a process of it, all with the same settings.
	EveryNode bool
	// Kubelet says that it runs the pods of a node.
	Kubelet bool
	// Node is the index, among the nodes that run pods, of a kubelet's node.
	Node int
	// FollowsAPIServer says that, unless it is an axis, it restarts whenever the
	// API server does, and takes the same release.
	FollowsAPIServer bool
	// Optional says that a cluster has it only if it is an axis.
	Optional bool
	// Like is the component whose flags it takes before its own, if any.
	Like Component
}

// components is in the order of a case's id.
var components = []ComponentInfo{
	{Name: APIServer, Program: "kube-apiserver", Port: 6443, ReadyPath: "/readyz", LivePath: "/healthz/ping", Server: true},
	{Name: ControllerManager, Program: "kube-controller-manager", Port: 10257, ReadyPath: "/healthz", LivePath: "/healthz", FollowsAPIServer: true},
	{Name: Scheduler, Program: "kube-scheduler", Port: 10259, ReadyPath: "/healthz", LivePath: "/healthz", FollowsAPIServer: true},
	{Name: Kubelet, Program: "kubelet", Port: 10250, ReadyPath: "/healthz", LivePath: "/healthz/ping", Kubelet: true},
	{Name: Kubelet2, Program: "kubelet", Port: 10250, ReadyPath: "/healthz", LivePath: "/healthz/ping", Kubelet: true, Node: 1, Optional: true, Like: Kubelet},
	{Name: Proxy, Program: "kube-proxy", Port: 10249, PlainHTTP: true, ReadyPath: "/healthz", LivePath: "/healthz", EveryNode: true, Optional: true},
	{Name: APIServer2, Program: "kube-apiserver", Port: 6445, ReadyPath: "/readyz", LivePath: "/healthz/ping", Server: true, Optional: true, Like: APIServer},
}

// Components returns every component, in the order of a case's id.
func Components() []Component {
	names := make([]Component, len(components))
	for i, info := range components {
		names[i] = info.Name
	}
	return names
}

// Info describes the component. It returns the zero value for an unknown one.
func (c Component) Info() ComponentInfo {
	if i := c.index(); i >= 0 {
		return components[i]
	}
	return ComponentInfo{}
}

// IsKubelet reports whether the component is the kubelet of either node.
func (c Component) IsKubelet() bool { return c.Info().Kubelet }

func (c Component) index() int {
	return slices.IndexFunc(components, func(info ComponentInfo) bool { return info.Name == c })
}
