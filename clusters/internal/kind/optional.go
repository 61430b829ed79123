package kind

import (
	"context"
	"maps"
	"strconv"

	"github.com/gatematrix/gatematrix/matrix"
)

// addServer installs the unit of a second API server, with the first one's program and flags.
func (d *driver) addServer(ctx context.Context, u *unit) error {
	first := d.units[matrix.APIServer][0]
	u.programs, u.flags = map[*nodeImage]string{d.image: first.programs[d.image]}, maps.Clone(first.flags)
	u.flags["secure-port"] = strconv.Itoa(u.port)
	return u.node.write(ctx, u.definitionFile(), u.definition())
}

// addProxy installs the unit of a worker's kube-proxy. Its first start copies the program there.
func (d *driver) addProxy(ctx context.Context, u *unit) error {
	kubeconfig, err := d.controlPlane.run(ctx, `kubeadm kubeconfig user --config=/kind/kubeadm.conf --client-name=system:kube-proxy`)
	if err != nil {
		return err
	}
	u.flags = map[string]string{
		"kubeconfig":           u.file("conf"),
		"hostname-override":    u.node.name,
		"cluster-cidr":         podRanges,
		"metrics-bind-address": "0.0.0.0:" + strconv.Itoa(u.port),
		// Zero leaves alone what a rootless engine's node cannot set.
		"conntrack-tcp-timeout-established": "0",
		"conntrack-tcp-timeout-close-wait":  "0",
	}
	if err := u.node.write(ctx, u.file("conf"), string(kubeconfig)); err != nil {
		return err
	}
	return u.node.write(ctx, u.definitionFile(), u.definition())
}

// useServer points a kubeconfig that kubeadm wrote at the API server that the components use.
func (d *driver) useServer(ctx context.Context, n *node, kubeconfig string) error {
	return n.do(ctx, `sed -i -E "/^ *server: /s/:[0-9]+$/:$2/" "$1"`, kubeconfig, d.serverPort())
}
