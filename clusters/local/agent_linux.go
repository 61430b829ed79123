package local

import (
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The agent inherits these from the harness.
const (
	harnessFD = 3
	auditFD   = 4
)

// The arguments of the agent's methods are aliases of unnamed types, because
// net/rpc refuses unexported ones.
type (
	nothing = struct{}

	setup = struct {
		// Folder is the cluster's, which the node gets a copy of.
		Name, Folder string
		// Programs are the folders of the container runtime.
		Programs    []string
		Hierarchies []hierarchy
	}

	command = struct {
		// Name identifies the process in later calls.
		Name string
		// Path is the program and Log its output, both on the machine.
		Path, Log string
		Args, Env []string
		// Files maps paths in the node to the machine's files to copy there first.
		Files map[string]string
		// Hostname, if set, replaces the node's for this process.
		Hostname string
		// Audits connects its standard output to the harness's audit log.
		Audits bool
	}

	status = struct {
		// Serial counts the agent's launches. It is 0 for a name that never had one.
		Serial int
		Args   []string
		// LogStart is the log's size at the launch.
		LogStart       int64
		Frozen, Exited bool
		Code           int
	}
)

type child struct {
	status status
	pid    int
	gone   chan struct{}
}

// agent is a node's init process. When it ends, the kernel kills the whole node.
type agent struct {
	apiProxy *apiProxy
	machine  *machine

	mu       sync.Mutex
	launches int
	children map[string]*child
}

// runAgent serves the harness until that closes its end, or dies.
func runAgent() error {
	syscall.CloseOnExec(harnessFD)
	syscall.CloseOnExec(auditFD)
	syscall.Umask(0o022)
	a := &agent{apiProxy: newAPIProxy(), children: map[string]*child{}}
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGCHLD)
	go func() {
		for range changes {
			a.reap()
		}
	}()
	server := rpc.NewServer()
	if err := server.RegisterName("agent", a); err != nil {
		return err
	}
	server.ServeConn(exitOnClose{os.NewFile(harnessFD, "harness")})
	return nil
}

// exitOnClose ends the process with its connection. ServeConn would wait for calls.
type exitOnClose struct{ *os.File }

func (l exitOnClose) Read(p []byte) (int, error) {
	n, err := l.File.Read(p)
	if err != nil {
		os.Exit(0)
	}
	return n, nil
}

// reap collects every child that has changed, the node's orphans among them.
func (a *agent) reap() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		var state unix.WaitStatus
		pid, err := unix.Wait4(-1, &state, unix.WNOHANG|unix.WUNTRACED|unix.WCONTINUED, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if pid <= 0 {
			return
		}
		for _, c := range a.children {
			if c.pid == pid && !c.status.Exited {
				c.note(state)
			}
		}
	}
}

func (c *child) note(state unix.WaitStatus) {
	switch {
	case state.Exited():
		c.status.Code = state.ExitStatus()
	case state.Signaled():
		c.status.Code = 128 + int(state.Signal())
	default:
		c.status.Frozen = true
		return
	}
	c.status.Exited = true
	close(c.gone)
}

// Setup turns the new namespaces into a node.
func (a *agent) Setup(s setup, _ *nothing) error {
	if err := unix.Sethostname([]byte(s.Name)); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	var err error
	if a.machine, err = isolate(); err != nil {
		return err
	}
	for _, dir := range s.Programs {
		if err := a.machine.mountOverlay(dir); err != nil {
			return err
		}
	}
	if err := os.CopyFS(clusterFiles, os.DirFS(a.machine.path(s.Folder))); err != nil {
		return fmt.Errorf("copy the cluster's files: %w", err)
	}
	return mountCgroups(s.Hierarchies)
}

// Start launches a process.
func (a *agent) Start(cmd command, _ *nothing) error {
	if cmd.Path != self {
		if err := a.machine.mountOverlay(filepath.Dir(cmd.Path)); err != nil {
			return err
		}
	}
	for target, source := range cmd.Files {
		if err := a.machine.copyIn(source, target); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(a.machine.path(cmd.Log), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	files := []uintptr{os.Stdin.Fd(), log.Fd(), log.Fd()}
	if cmd.Audits {
		files[1] = auditFD
	}

	a.mu.Lock() // Keeps reap from seeing a child before it is on record.
	defer a.mu.Unlock()
	if c := a.children[cmd.Name]; c != nil && !c.status.Exited {
		return fmt.Errorf("%s is still running", cmd.Name)
	}
	var pid int
	err = withHostname(cmd.Hostname, func() (err error) {
		pid, err = syscall.ForkExec(cmd.Path, cmd.Args, &syscall.ProcAttr{Dir: "/run", Env: cmd.Env, Files: files})
		return err
	})
	if err != nil {
		return fmt.Errorf("run %s: %w", cmd.Path, err)
	}
	a.launches++
	a.children[cmd.Name] = &child{
		status: status{Serial: a.launches, Args: cmd.Args, LogStart: info.Size()},
		pid:    pid, gone: make(chan struct{}),
	}
	return nil
}

// Kill sends SIGKILL to a process, if it runs.
func (a *agent) Kill(name string, _ *nothing) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.children[name]; c != nil && !c.status.Exited {
		return unix.Kill(c.pid, unix.SIGKILL)
	}
	return nil
}

// Wait is Status, once the process has ended.
func (a *agent) Wait(name string, reply *status) error {
	a.mu.Lock()
	c := a.children[name]
	a.mu.Unlock()
	if c != nil {
		<-c.gone
	}
	return a.Status(name, reply)
}

// Status describes the latest process of a name.
func (a *agent) Status(name string, reply *status) error {
	a.reap()
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.children[name]; c != nil {
		*reply = c.status
	}
	return nil
}

// Schedstats joins the scheduler's statistics of all the threads of some processes.
func (a *agent) Schedstats(names []string, reply *string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range names {
		c := a.children[name]
		if c == nil || c.status.Exited {
			return fmt.Errorf("%s is not running", name)
		}
		files, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", c.pid))
		if err != nil {
			return err
		}
		for _, file := range files {
			line, _ := os.ReadFile(file) // The thread may have ended.
			*reply += string(line)
		}
	}
	return nil
}

// StartAPIProxy starts to take the components' connections to the API server at an address.
func (a *agent) StartAPIProxy(server string, _ *nothing) error {
	listener, err := net.Listen("tcp4", ":"+apiProxyPort)
	if err != nil {
		return err
	}
	go forward(listener, func() (net.Conn, error) { return a.apiProxy.dial(server) })
	return nil
}

// Admit lets new connections through the proxy, or holds them.
func (a *agent) Admit(admit bool, _ *nothing) error {
	a.apiProxy.set(admit)
	return nil
}
