// Package inotify works out how many clusters fit in the kernel's limit on each
// user's inotify instances. A component that cannot get one exits.
package inotify

import "fmt"

// LimitFile holds the limit, which Ubuntu leaves at 128.
const LimitFile = "/proc/sys/fs/inotify/max_user_instances"

const (
	// reserve is left for the machine's own programs.
	reserve = 16
	// perPods is what a cluster's pods take on cgroup v2, where containerd watches
	// each container and each sandbox for OOM kills. It allows for sixteen pods.
	perPods = 32
)

// Budget describes a machine.
type Budget struct {
	// Limit is the content of LimitFile, and Used the instances known to be taken.
	Limit, Used int
	CgroupV2    bool
}

// Clusters returns how many clusters fit, at least one, if each takes some
// instances before it runs pods. why names the limit and how to raise it.
func (b Budget) Clusters(each int) (n int, why string) {
	if b.CgroupV2 {
		each += perPods
	}
	return max(1, (b.Limit-b.Used-reserve)/each), fmt.Sprintf(
		"fs.inotify.max_user_instances is %d and a cluster takes about %d; `sudo sysctl fs.inotify.max_user_instances=%d` allows more",
		b.Limit, each, max(1024, 4*b.Limit))
}
