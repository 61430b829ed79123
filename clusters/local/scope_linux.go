package local

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
)

// neededControllers are those without which a kubelet on cgroup v2 does not run.
var neededControllers = []string{"cpu", "memory", "pids"}

// systemdRuns is a folder that exists only where systemd is the init process.
const systemdRuns = "/run/systemd/system"

// ownUnified returns this process's cgroup, or "" unless the machine has only cgroup v2.
func ownUnified() string {
	hierarchies, _ := ownHierarchies() // Create reports a failure.
	if i := slices.IndexFunc(hierarchies, hierarchy.unified); i >= 0 {
		return hierarchies[i].Own
	}
	return ""
}

// lacks returns those of the controllers that a v2 cgroup has not been given.
func lacks(cgroup string, controllers []string) []string {
	given := readCgroup(cgroup, "cgroup.controllers")
	return slices.DeleteFunc(slices.Clone(controllers), func(c string) bool { return slices.Contains(given, c) })
}

func underSystemd() bool {
	_, err := os.Stat(systemdRuns)
	return err == nil
}

// checkControllers fails if a v2 cgroup, or "" for none, cannot hold a node.
func checkControllers(cgroup string) error {
	if missing := lacks(cgroup, neededControllers); cgroup != "" && len(missing) > 0 {
		return fmt.Errorf("the cgroup %s lacks the controllers %s: have its parent pass them on, as `systemd-run --scope -p Delegate=yes` does",
			cgroup, strings.Join(missing, ", "))
	}
	return nil
}

// getControllers moves this process into a delegated scope if its cgroup lacks a
// controller. systemd gives a desktop session or a plain service only those that
// its limits need, and a delegated unit all.
func getControllers(ctx context.Context) error {
	own := ownUnified()
	if own == "" {
		return nil
	}
	// Only the kubelet's CPU and memory managers need cpuset, so a kernel may lack it.
	wanted := slices.Clone(neededControllers)
	if len(lacks(cgroupRoot, []string{"cpuset"})) == 0 {
		wanted = append(wanted, "cpuset")
	}
	if missing := lacks(own, wanted); len(missing) > 0 && underSystemd() {
		err := enterScope(ctx, sliceOf(own))
		if stillMissing := checkControllers(ownUnified()); err != nil && stillMissing != nil {
			return fmt.Errorf("%w; asking systemd for such a scope failed: %w", stillMissing, err)
		}
	}
	return checkControllers(ownUnified())
}

// sliceOf returns the system's innermost slice that holds a cgroup, so that a
// scope in it stays under the same limits.
func sliceOf(cgroup string) string {
	slice := "system.slice"
	for name := range strings.SplitSeq(strings.TrimPrefix(cgroup, cgroupRoot+"/"), "/") {
		if !strings.HasSuffix(name, ".slice") {
			break
		}
		slice = name
	}
	return slice
}

func enterScope(ctx context.Context, slice string) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	// systemd's private socket serves root even where no bus runs.
	conn, err := systemd.NewSystemdConnectionContext(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	done := make(chan string, 1)
	_, err = conn.StartTransientUnitContext(ctx, fmt.Sprintf("gatematrix-%d.scope", os.Getpid()), "fail", []systemd.Property{
		systemd.PropDescription("gatematrix's local clusters"),
		systemd.PropSlice(slice),
		systemd.PropPids(uint32(os.Getpid())),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "TasksMax", Value: dbus.MakeVariant(uint64(math.MaxUint64))},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
	}, done)
	if err != nil {
		return err
	}
	select {
	case result := <-done:
		if result != "done" {
			return fmt.Errorf("the scope's job ended as %q", result)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
