package kind

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/gatematrix/gatematrix/clusters/internal/inotify"
)

// What one cluster takes of the engine's machine. It mostly waits, so two share a core.
const (
	clustersPerCore  = 2
	memoryPerCluster = 2 << 30
	// inotifyPerCluster is what two nodes take before they run pods.
	inotifyPerCluster = 40
)

// MaxClusters asks the engine, whose machine may be a virtual one much smaller
// than this host. It counts inotify only once a release has been prepared.
func (p *provider) MaxClusters(ctx context.Context) (n int, why string) {
	format := "{{.NCPU}} {{.MemTotal}}"
	if p.engine == podman {
		format = "{{.Host.CPUs}} {{.Host.MemTotal}}"
	}
	var cores, memory int64
	out, _ := p.engine.output(ctx, "info", "--format", format) // Without an answer, no limit is known.
	if _, err := fmt.Sscan(string(out), &cores, &memory); err != nil || cores < 1 {
		return 0, ""
	}
	n, why = int(clustersPerCore*cores), fmt.Sprintf("%s has %d cores", p.engine, cores)
	if fit := max(1, int(memory/memoryPerCluster)); fit < n {
		n, why = fit, fmt.Sprintf("%s has %.1f GiB of memory", p.engine, float64(memory)/(1<<30))
	}
	if budget, ok := p.inotifyBudget(ctx); ok {
		if fit, binds := budget.Clusters(inotifyPerCluster); fit < n {
			n, why = fit, binds
		}
	}
	return n, why
}

// inotifyBudget reads the limit in a container, which is on the engine's kernel.
func (p *provider) inotifyBudget(ctx context.Context) (inotify.Budget, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, image := range p.prepared {
		out, err := p.engine.runIn(ctx, image.name, "sh", "-c",
			`cat "$0"; test -f /sys/fs/cgroup/cgroup.controllers && echo v2 || echo v1`, inotify.LimitFile).Output()
		text, cgroups, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
		limit, notNumber := strconv.Atoi(text)
		return inotify.Budget{Limit: limit, CgroupV2: cgroups == "v2"}, err == nil && notNumber == nil
	}
	return inotify.Budget{}, false
}
