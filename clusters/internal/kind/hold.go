package kind

import (
	"context"
	"strconv"
)

// While the API server restarts, the control plane drops the other components'
// attempts to connect. TCP repeats those within seconds, whereas each refusal
// would double a client's own delay, up to a minute.

// heldAddress is where the controller manager and scheduler reach the API
// server. Their source address would not do: to a rootless engine's node,
// the harness's connections come from the node itself.
const heldAddress = "127.0.0.2"

func (d *driver) serverPort() string { return strconv.Itoa(d.server.Info().Port) }

// prepareHold sends the components' new connections through an empty chain, with
// the first kind of iptables that works. A rootless engine cannot load the modules
// of the legacy kind, which a node picks by default. If none works there is no
// hold, and flips only take longer.
func (d *driver) prepareHold(ctx context.Context) error {
	args := []string{d.serverPort(), heldAddress}
	for _, worker := range d.workers {
		args = append(args, worker.ip)
	}
	chosen, err := d.controlPlane.run(ctx, `
		port=$1; shift
		divert() { $iptables -w -I INPUT "$@" -p tcp --dport "$port" --syn -j GATEMATRIX; }
		for iptables in iptables iptables-nft iptables-legacy; do
			$iptables -w -N GATEMATRIX && divert -d "$1" || continue
			for worker in "${@:2}"; do divert -s "$worker"; done
			printf %s $iptables
			break
		done`, args...)
	d.iptables = string(chosen)
	return err
}

func (d *driver) hold(ctx context.Context) error {
	return d.changeHold(ctx, "-A", "GATEMATRIX", "-j", "DROP")
}

func (d *driver) Admit(ctx context.Context) error { return d.changeHold(ctx, "-F", "GATEMATRIX") }

func (d *driver) changeHold(ctx context.Context, args ...string) error {
	if d.iptables == "" {
		return nil
	}
	return d.controlPlane.do(ctx, `"$1" -w "${@:2}"`, append([]string{d.iptables}, args...)...)
}
