package cri

import "fmt"

const podNetwork = `{
  "cniVersion": "0.4.0",
  "name": "gatematrix",
  "plugins": [{
    "type": "ptp",
    "ipam": {"type": "host-local", "subnet": %q, "dataDir": "/run/cni-addresses", "routes": [{"dst": "0.0.0.0/0"}]}
  }]
}`

// PodNetwork returns the CNI configuration that gives each pod an address from
// subnet and a link to its node.
func PodNetwork(subnet string) []byte { return fmt.Appendf(nil, podNetwork, subnet) }
