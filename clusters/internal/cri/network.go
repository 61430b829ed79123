package cri

import "encoding/json"

// The parts of a CNI configuration list that PodNetwork sets.
type (
	network struct {
		CNIVersion string   `json:"cniVersion"`
		Name       string   `json:"name"`
		Plugins    []plugin `json:"plugins"`
	}
	plugin struct {
		Type string `json:"type"`
		IPAM ipam   `json:"ipam"`
	}
	ipam struct {
		Type    string  `json:"type"`
		Subnet  string  `json:"subnet"`
		DataDir string  `json:"dataDir"`
		Routes  []route `json:"routes"`
	}
	route struct {
		Destination string `json:"dst"`
	}
)

// PodNetwork returns the CNI configuration that gives each pod an address from
// subnet and a link to its node.
func PodNetwork(subnet string) []byte {
	config, _ := json.Marshal(network{CNIVersion: "0.4.0", Name: "gatematrix", Plugins: []plugin{{ // Strings always encode.
		Type: "ptp",
		IPAM: ipam{Type: "host-local", Subnet: subnet, DataDir: "/run/cni-addresses", Routes: []route{{"0.0.0.0/0"}}},
	}}})
	return config
}
