package kind

import (
	"context"
	"fmt"
	"strings"
)

// recordDaemons remembers which processes are containerd and etcd. The node
// restarts either if it dies, and that must not go unnoticed.
func (n *node) recordDaemons(ctx context.Context, withEtcd bool) error {
	names := []string{"containerd"}
	if withEtcd {
		names = append(names, "etcd")
	}
	n.daemons = map[string]string{}
	for _, name := range names {
		pid, err := n.run(ctx, `pgrep --oldest --exact "$1"`, name)
		if err != nil {
			return fmt.Errorf("%s is not running: %w", name, err)
		}
		n.daemons[name] = strings.TrimSpace(string(pid))
	}
	return nil
}

func (d *driver) Check(ctx context.Context) error {
	for _, n := range d.nodes() {
		for name, pid := range n.daemons {
			state, err := n.run(ctx, `read -r _ _ state _ 2>&- <"/proc/$1/stat" || state=Z; printf %s "$state"`, pid)
			switch {
			case err != nil:
				return err
			case string(state) == "Z":
				return fmt.Errorf("%s on node %s has ended", name, n.name)
			case string(state) == "T":
				return fmt.Errorf("%s on node %s is frozen", name, n.name)
			}
		}
	}
	for _, n := range d.workers {
		if err := n.runtime.Ping(ctx); err != nil {
			return err
		}
	}
	// The audit log is the first thing that a full disk would silently cut short.
	return d.controlPlane.do(ctx, `
		curl --silent --show-error --fail --noproxy '*' http://127.0.0.1:2381/health || { echo "etcd is not healthy" >&2; exit 1; }
		(($(stat -f -c %a "$1") > 256)) || { echo "its disk is full" >&2; exit 1; }`, workDir)
}
