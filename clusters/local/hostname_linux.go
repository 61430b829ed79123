package local

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// withHostname runs f, unless name is empty, on a thread that has that host
// name. A process that f starts keeps it.
func withHostname(name string, f func() error) error {
	if name == "" {
		return f()
	}
	runtime.LockOSThread() // If it cannot go back, the thread ends with the goroutine.
	home, err := os.Open("/proc/thread-self/ns/uts")
	if err != nil {
		return err
	}
	defer func() { _ = home.Close() }()
	if err := unix.Unshare(unix.CLONE_NEWUTS); err != nil {
		return fmt.Errorf("take the host name %s: %w", name, err)
	}
	if err = unix.Sethostname([]byte(name)); err == nil {
		err = f()
	}
	if unix.Setns(int(home.Fd()), unix.CLONE_NEWUTS) == nil {
		runtime.UnlockOSThread()
	}
	return err
}
