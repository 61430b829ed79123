package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/clusters/internal/cri"
	"github.com/gatematrix/gatematrix/matrix"
)

// node is the harness's side of an agent.
type node struct {
	name, address, podRange string
	folder                  *folder

	process *exec.Cmd
	agent   *rpc.Client
	network *os.File
	runtime cri.Runtime
}

// launch starts the agent in new cgroups below the cluster's.
func (n *node) launch(ctx context.Context, h host, hierarchies []hierarchy, audit *os.File) error {
	var cgroups []string
	for _, tree := range hierarchies {
		dir := filepath.Join(n.folder.cgroup(tree), n.name)
		if err := tree.makeCgroup(dir); err != nil {
			return fmt.Errorf("make a cgroup: %w", err)
		}
		cgroups = append(cgroups, dir)
	}
	log, err := os.OpenFile(n.folder.file(n.logName("agent")), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("connect to the node: %w", err)
	}
	n.agent = rpc.NewClient(os.NewFile(uintptr(pair[0]), "agent"))
	theirs := os.NewFile(uintptr(pair[1]), "harness")

	cmd := inNamespaces(context.WithoutCancel(ctx), roleEnter, cgroups...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{theirs, audit}
	err = cmd.Start()
	_ = theirs.Close()
	if err != nil {
		return fmt.Errorf("make the node's namespaces: %w", err)
	}
	n.process = cmd
	if err := n.call(ctx, "Setup", setup{Name: n.name, Folder: resolved(n.folder.path), Programs: h.folders(), Hierarchies: hierarchies}, nil); err != nil {
		return err
	}
	n.network, err = os.Open(n.proc("ns/net"))
	return err
}

// proc returns a path below the agent's in /proc. Its id is safe from reuse until wait.
func (n *node) proc(path string) string {
	return fmt.Sprintf("/proc/%d/%s", n.process.Process.Pid, path)
}

func (n *node) call(ctx context.Context, method string, args, reply any) error {
	select {
	case call := <-n.agent.Go("agent."+method, args, reply, nil).Done:
		if _, refused := errors.AsType[rpc.ServerError](call.Error); call.Error == nil || refused {
			return call.Error
		}
		return fmt.Errorf("the init process of %s is gone: %w %s", n.name, call.Error, n.lastLine("agent"))
	case <-ctx.Done():
		return fmt.Errorf("wait for the init process of %s: %w", n.name, context.Cause(ctx))
	}
}

func (n *node) status(ctx context.Context, method, name string) (status, error) {
	reply := new(status)
	if err := n.call(ctx, method, name, reply); err != nil {
		return status{}, err // A late answer may still be writing to reply.
	}
	return *reply, nil
}

// start launches a process that logs to the cluster's folder.
func (n *node) start(ctx context.Context, cmd command) error {
	cmd.Log = filepath.Join(resolved(n.folder.path), n.logName(cmd.Name))
	return n.call(ctx, "Start", cmd, nil)
}

// running fails if a process has ended or was ever frozen.
func (n *node) running(ctx context.Context, name string) error {
	s, err := n.status(ctx, "Status", name)
	switch {
	case err != nil:
		return err
	case s.Frozen:
		return fmt.Errorf("%s on %s was frozen by a signal", name, n.name)
	case s.Exited && s.Code > 128:
		return fmt.Errorf("%s on %s was killed by signal %d", name, n.name, s.Code-128)
	case s.Exited:
		return fmt.Errorf("%s on %s ended with code %d: %s", name, n.name, s.Code, n.lastLine(name))
	}
	return nil
}

func (n *node) logName(process string) string {
	if matrix.Component(process).Info().EveryNode {
		return process + ".log" // One component has one log, to which each node appends.
	}
	return n.name + "-" + process + ".log"
}

// tail returns the end of a process's log, and nothing from before an offset.
func (n *node) tail(process string, offset int64) (string, error) {
	const size = control.MaxOutput
	log, err := os.Open(n.folder.file(n.logName(process)))
	if err != nil {
		return "", err
	}
	defer func() { _ = log.Close() }()
	end, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.NewSectionReader(log, max(offset, end-size), size))
	return string(data), err
}

func (n *node) lastLine(process string) string {
	text, _ := n.tail(process, 0) // It only adds to an error.
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// kill ends the node, however far launch got, and does not wait for that.
func (n *node) kill() {
	n.runtime.Close()
	if n.process != nil {
		_ = n.process.Process.Kill()
	}
	if n.agent != nil {
		_ = n.agent.Close()
	}
	if n.network != nil {
		_ = n.network.Close()
	}
}

func (n *node) wait() {
	if n.process != nil {
		_ = n.process.Wait() // It reports the kill.
	}
}
