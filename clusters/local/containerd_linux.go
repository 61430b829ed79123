package local

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/gatematrix/gatematrix/clusters/internal/cri"
	"github.com/gatematrix/gatematrix/clusters/internal/images"
)

const imageArchive = "images.tar"

// AppArmor would load a profile into the machine's kernel. The opt plugin is not needed.
const containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %q
  restrict_oom_score_adj = true
  disable_apparmor = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = %q
    conf_dir = %q
`

func (n *node) runtimeConfig() string { return n.name + "-containerd.toml" }

// runtimeFiles returns containerd's files, by their names in the cluster's folder.
func (n *node) runtimeFiles(h host) map[string][]byte {
	cni := n.name + "-cni"
	return map[string][]byte{
		cni + "/pods.conflist": cri.PodNetwork(n.podRange),
		n.runtimeConfig():      fmt.Appendf(nil, containerdConfig, images.Sandbox, h.cniPlugins, filepath.Join(clusterFiles, cni)),
	}
}

// startRuntime returns once containerd has the images.
func (n *node) startRuntime(ctx context.Context, h host) error {
	err := n.start(ctx, command{
		Name: "containerd", Path: h.containerd, Env: h.environment(),
		Args: []string{"containerd", "--config", filepath.Join(clusterFiles, n.runtimeConfig())},
	})
	if err != nil {
		return err
	}
	n.runtime, err = cri.Connect(n.name, func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", n.proc("root"+cri.Socket))
	})
	if err != nil {
		return err
	}
	if err := n.awaitService(ctx, "containerd", n.runtime.Ping); err != nil {
		return err
	}

	err = n.start(ctx, command{
		Name: "ctr", Path: h.ctr, Env: h.environment(),
		Args: []string{"ctr", "--namespace", "k8s.io", "images", "import", filepath.Join(clusterFiles, imageArchive)},
	})
	if err != nil {
		return err
	}
	if s, err := n.status(ctx, "Wait", "ctr"); err != nil {
		return err
	} else if s.Code != 0 {
		return fmt.Errorf("import the images: %s", n.lastLine("ctr"))
	}
	return nil
}

func (d *driver) Runtimes() cri.Runtimes {
	var all cri.Runtimes
	for _, n := range d.nodes {
		all = append(all, n.runtime)
	}
	return all
}
