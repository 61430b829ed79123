package local

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gatematrix/gatematrix/clusters/internal/inotify"
)

// inotifyPerCluster is what the components and containerd take. Most watch their certificates.
const inotifyPerCluster = 20

// MaxClusters counts only inotify: the cores and memory are this process's own,
// which the caller knows.
func (p *provider) MaxClusters(context.Context) (n int, why string) {
	text, err := os.ReadFile(inotify.LimitFile)
	limit, notNumber := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || notNumber != nil {
		return 0, ""
	}
	hierarchies, _ := ownHierarchies() // Create reports a failure.
	budget := inotify.Budget{Limit: limit, Used: inotifyInUse(), CgroupV2: slices.ContainsFunc(hierarchies, hierarchy.unified)}
	return budget.Clusters(inotifyPerCluster)
}

// inotifyInUse counts the instances of this user's processes.
func inotifyInUse() (count int) {
	folders, _ := filepath.Glob("/proc/[0-9]*/fd") // The pattern is well formed.
	for _, folder := range folders {
		info, err := os.Stat(filepath.Dir(folder))
		if err != nil {
			continue // The process has ended.
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() {
			continue
		}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if target, _ := os.Readlink(filepath.Join(folder, entry.Name())); target == "anon_inode:inotify" {
				count++
			}
		}
	}
	return count
}
