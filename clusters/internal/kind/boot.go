package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/cri"
	"github.com/gatematrix/gatematrix/matrix"
)

const bootTimeout = 8 * time.Minute

// boot creates a cluster that runs as kubeadm leaves it. It leaves nothing if it fails.
func (p *provider) boot(ctx context.Context, spec clusters.Spec) (*driver, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	image, err := p.imageOf(ctx, spec.Release)
	if err != nil {
		return nil, err
	}
	c, err := newClaim(ctx)
	if err != nil {
		return nil, err
	}
	// Fetching comes before the time limit.
	if err := p.images.Write(ctx, c.images(), image.busybox, spec.Images); err != nil {
		return nil, errors.Join(err, c.release())
	}
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	d := newDriver(p, image, c, spec)
	err = provision(ctx, p.engine, c, d.kindConfig())
	if err == nil {
		err = d.kubeadm(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("creating a kind cluster from %s: %w", image.name, err), d.Close())
	}
	return d, nil
}

// kubeadm turns the nodes into a cluster. It has no add-ons: their restarts and
// writes would cost time, and say nothing about the gate.
func (d *driver) kubeadm(ctx context.Context) error {
	for _, n := range d.nodes() {
		if err := n.readAddresses(ctx); err != nil {
			return err
		}
	}
	for i, n := range d.nodes() {
		// Podman's network may have no DNS, and a name's IPv6 address would go round the hold.
		if err := n.do(ctx, `echo "$1 $2" >>/etc/hosts`, d.controlPlane.ip, d.controlPlane.name); err != nil {
			return err
		}
		if err := d.connectPods(ctx, n, i); err != nil {
			return fmt.Errorf("setting up the pod network: %w", err)
		}
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.loadImages(groupCtx) })
	group.Go(func() error {
		// Nothing outlives the cluster, so etcd need not wait for a disk.
		if err := d.controlPlane.do(groupCtx, `mkdir -p /var/lib/etcd; mount -t tmpfs -o mode=700 etcd /var/lib/etcd`); err != nil {
			return err
		}
		return d.controlPlane.kubeadm(groupCtx, "init", "--skip-token-print", "--skip-phases=preflight,addon/coredns,addon/kube-proxy")
	})
	if err := group.Wait(); err != nil {
		return err
	}
	group, groupCtx = errgroup.WithContext(ctx)
	for _, n := range d.workers {
		group.Go(func() error { return n.kubeadm(groupCtx, "join", "--skip-phases=preflight") })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return d.writeKubeconfig(ctx)
}

// kubeadm runs one of kubeadm's commands. When the kubelet does not start, kubeadm
// only points to the journal, which is about to be removed with the node.
func (n *node) kubeadm(ctx context.Context, args ...string) error {
	err := n.do(ctx, `kubeadm "$@" --config=/kind/kubeadm.conf`, args...)
	if err == nil {
		return nil
	}
	journal, unread := n.run(ctx, `journalctl --unit kubelet --output cat --lines 1000 | grep -vE '^([IW][0-9]{4}|Flag) '`)
	if unread != nil {
		return err
	}
	return fmt.Errorf("%w\nthe kubelet's last errors:\n%s", err, lastLines(string(journal), 8))
}

// podRanges holds the pod addresses of all nodes.
const podRanges = "10.244.0.0/16"

func podSubnet(index int) string { return fmt.Sprintf("10.244.%d.0/24", index) }

// connectPods gives a node its range of pod addresses, and routes to the other nodes'.
func (d *driver) connectPods(ctx context.Context, n *node, index int) error {
	for i, other := range d.nodes() {
		if other == n {
			continue
		}
		if err := n.do(ctx, `ip route add "$1" via "$2"`, podSubnet(i), other.ip); err != nil {
			return err
		}
	}
	return n.write(ctx, "/etc/cni/net.d/10-gatematrix.conflist", string(cri.PodNetwork(podSubnet(index))))
}

func (d *driver) loadImages(ctx context.Context) error {
	archive, err := os.Open(d.claim.images())
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	nodes, err := d.engine.library().ListNodes(d.claim.name)
	if err != nil {
		return withCommandOutput(err)
	}
	for _, n := range nodes {
		if n.String() == d.controlPlane.name {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := nodeutils.LoadImageArchive(n, io.NewSectionReader(archive, 0, math.MaxInt64)); err != nil {
			return fmt.Errorf("loading the images into node %s: %w", n, withCommandOutput(err))
		}
	}
	return nil
}

// writeKubeconfig points the administrator's credentials at the API server's port on this host.
func (d *driver) writeKubeconfig(ctx context.Context) error {
	admin, err := d.controlPlane.run(ctx, `cat /etc/kubernetes/admin.conf`)
	if err != nil {
		return err
	}
	config, err := clientcmd.Load(admin)
	if err != nil {
		return fmt.Errorf("reading kubeadm's admin.conf: %w", err)
	}
	for _, server := range config.Clusters {
		server.Server = "https://" + d.controlPlane.ports[matrix.APIServer.Info().Port]
	}
	if d.config, err = clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig(); err != nil {
		return err
	}
	return clientcmd.WriteToFile(*config, d.claim.kubeconfig())
}
