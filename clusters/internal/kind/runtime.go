package kind

import (
	"context"
	"io"
	"net"

	"github.com/gatematrix/gatematrix/clusters/internal/cri"
)

// relay joins its standard input and output to a Unix socket. Node images have
// no socat, but Perl is part of every Debian.
const relay = `
	$socket = IO::Socket::UNIX->new(Peer => shift) or die "$!\n";
	if (fork) { open STDIN, "<&", $socket } else { open STDOUT, ">&", $socket }
	exec "cat"`

// dialRuntime connects to the node's containerd, whose socket the host cannot
// reach, through the engine's client.
func (n *node) dialRuntime(context.Context) (net.Conn, error) {
	ours, theirs := net.Pipe()
	command := n.engine.command(n.lifetime, "exec", "--interactive", n.name, "perl", "-MIO::Socket::UNIX", "-e", relay, cri.Socket)
	command.Stdout = theirs
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(input, theirs)
		_ = command.Process.Kill()
	}()
	go func() {
		_ = command.Wait() // gRPC reports that the connection has ended.
		_ = theirs.Close()
	}()
	return ours, nil
}

func (d *driver) Runtimes() cri.Runtimes {
	var all cri.Runtimes
	for _, n := range d.workers {
		all = append(all, n.runtime)
	}
	return all
}
