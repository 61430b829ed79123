package local

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The program takes a role when it is run under one of these names.
const (
	// roleEnter joins the node's cgroups, makes them its root and becomes roleAgent.
	roleEnter = "gatematrix-enter"
	roleAgent = "gatematrix-node"
	roleEtcd  = "gatematrix-etcd"
	roleAsk   = "gatematrix-ask"

	// roleFailed is an exit code that no component uses.
	roleFailed = 125
	self       = "/proc/self/exe"
)

func takeRole() {
	var err error
	switch role, args := os.Args[0], os.Args[1:]; {
	case role == roleEtcd:
		err = runEtcd()
	case os.Getpid() != 1: // The others change mounts, which only new namespaces make safe.
		return
	case role == roleEnter:
		err = enter(args)
	case role == roleAgent:
		err = runAgent()
	case role == roleAsk:
		err = ask(args[0], args[1:])
	default:
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		os.Exit(roleFailed)
	}
	os.Exit(0)
}

// ask becomes a component, on a node that has nothing else.
func ask(program string, args []string) error {
	m, err := isolate()
	if err != nil {
		return err
	}
	if err := m.mountOverlay(filepath.Dir(program)); err != nil {
		return err
	}
	return syscall.Exec(program, args, nil)
}

// inNamespaces runs this program as the first process of new namespaces. It has
// its own process group, so that Ctrl-C reaches the harness only.
func inNamespaces(ctx context.Context, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = role
	cmd.Dir = "/"
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	return cmd
}

// enter ends in an exec because only the calling thread gets the new namespace.
func enter(cgroups []string) error {
	runtime.LockOSThread()
	for _, dir := range cgroups {
		if err := writeCgroup(dir, "cgroup.procs", "0"); err != nil {
			return err
		}
	}
	if err := syscall.Unshare(syscall.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("make a cgroup namespace: %w", err)
	}
	reduceContextSwitches()
	// The agent only passes bytes on, which a second thread makes slower.
	return syscall.Exec(self, []string{roleAgent}, []string{"GOMAXPROCS=1"})
}

// reduceContextSwitches has the kernel switch between a node's threads less often: their timers may
// fire together, and one that wakes does not preempt another. Each of a node's Go programs
// would otherwise wake thousands of times a second. Children inherit both settings.
// A kernel that refuses one only costs CPU.
func reduceContextSwitches() {
	const slack = 2 * time.Millisecond
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack.Nanoseconds()), 0, 0, 0)
	if policy, err := unix.SchedGetAttr(0, 0); err == nil && policy.Policy == unix.SCHED_NORMAL {
		policy.Policy = unix.SCHED_BATCH
		_ = unix.SchedSetAttr(0, policy, 0)
	}
}
