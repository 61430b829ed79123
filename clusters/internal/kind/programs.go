package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"strings"
	"sync"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/images"
	"github.com/gatematrix/gatematrix/matrix"
)

// nodeImage is all that the clusters of one release are made from.
type nodeImage struct {
	engine        engine
	name, release string
	// busybox is for the node's architecture.
	busybox images.BusyBox

	mu sync.Mutex
	// packed says where each program of the control plane is. It is nil until one is needed.
	packed map[string]packedFile
}

// packedFile is a file in a layer of an image that a node image holds.
type packedFile struct{ layer, member string }

// findPacked prints each layer in containerd's store that holds a program of the
// control plane, followed by that program's name in it.
const findPacked = `
	for layer in $(find /var/lib/containerd/io.containerd.content.v1.content/blobs -type f -size +5M); do
		tar -tf "$layer" 2>/dev/null | grep 'bin/kube-[a-z-]*$' | sed "s|^|$layer |"
	done`

func (i *nodeImage) findProgram(ctx context.Context, program string) (packedFile, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.packed == nil {
		out, err := i.engine.runIn(ctx, i.name, "sh", "-c", findPacked).Output()
		if err != nil {
			return packedFile{}, errors.Join(ctx.Err(), fmt.Errorf("searching %s for its programs: %s", i.name, reason(err)))
		}
		i.packed = map[string]packedFile{}
		for line := range strings.Lines(string(out)) {
			layer, member, _ := strings.Cut(strings.TrimSpace(line), " ")
			i.packed[path.Base(member)] = packedFile{layer, member}
		}
	}
	file, ok := i.packed[program]
	if !ok {
		return file, fmt.Errorf("%s holds no image of %s: %w", i.name, program, clusters.ErrNoComponent)
	}
	return file, nil
}

// withProgram returns a command that runs a script in a container of the image,
// with a component's program as $program.
func (i *nodeImage) withProgram(ctx context.Context, component matrix.Component, script string, args ...string) (*exec.Cmd, error) {
	if component.IsKubelet() {
		return i.engine.runIn(ctx, i.name, "sh", append([]string{"-ec", "program=$(command -v kubelet); " + script, "sh"}, args...)...), nil
	}
	file, err := i.findProgram(ctx, component.Info().Program)
	if err != nil {
		return nil, err
	}
	unpack := `mkdir /unpacked; tar -C /unpacked -xf "$1" "$2"; program=/unpacked/$2; shift 2; `
	return i.engine.runIn(ctx, i.name, "sh", append([]string{"-ec", unpack + script, "sh", file.layer, file.member}, args...)...), nil
}

// ask runs a component outside any cluster: see clusters.Provider.
func (i *nodeImage) ask(ctx context.Context, component matrix.Component, args ...string) (string, error) {
	// The shell hides the component's exit code, so any that is left is the engine's.
	command, err := i.withProgram(ctx, component, `"$program" "$@" 2>&1 || true`, args...)
	if err != nil {
		return "", err
	}
	out, err := command.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("running the %s of %s: %s", component.Info().Program, i.name, reason(err))
	}
	return string(out), nil
}

// install copies a component's program to a file on a running node.
func (i *nodeImage) install(ctx context.Context, component matrix.Component, n *node, file string) error {
	read, err := i.withProgram(ctx, component, `cat "$program"`)
	if err != nil {
		return err
	}
	program, err := read.Output()
	if err == nil {
		write := i.engine.command(ctx, "exec", "--interactive", n.name, "install", "/dev/stdin", file)
		write.Stdin = bytes.NewReader(program)
		_, err = write.Output()
	}
	if err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("copying the %s of %s to node %s: %s", component.Info().Program, i.name, n.name, reason(err)))
	}
	return nil
}
