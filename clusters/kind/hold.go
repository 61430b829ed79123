package kind

import "context"

// While the API server restarts, the control plane drops the other components'
// attempts to connect. TCP repeats those within seconds, whereas each refusal
// would double a client's own delay, up to a minute.

const (
	// heldAddress is where the controller manager and scheduler reach the API
	// server. Their source address would not do: to a rootless engine's node,
	// the harness's connections come from the node itself.
	heldAddress = "127.0.0.2"
	heldServer  = "https://" + heldAddress + ":6443"
)

// prepareHold sends the components' new connections through an empty chain.
func (d *driver) prepareHold(ctx context.Context) error {
	addresses := []string{heldAddress}
	for _, worker := range d.workers {
		addresses = append(addresses, worker.ip)
	}
	return d.controlPlane.do(ctx, `
		divert() { iptables -w -I INPUT "$@" -p tcp --dport 6443 --syn -j GATEMATRIX; }
		iptables -w -N GATEMATRIX
		divert -d "$1"
		for worker in "${@:2}"; do divert -s "$worker"; done`, addresses...)
}

func (d *driver) hold(ctx context.Context) error {
	return d.controlPlane.do(ctx, `iptables -w -A GATEMATRIX -j DROP`)
}

func (d *driver) Admit(ctx context.Context) error {
	return d.controlPlane.do(ctx, `iptables -w -F GATEMATRIX`)
}
