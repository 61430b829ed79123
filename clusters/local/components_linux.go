package local

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/internal/control"
	"github.com/gatematrix/gatematrix/clusters/internal/cri"
	"github.com/gatematrix/gatematrix/matrix"
)

// kubeletConfig keeps the kubelet's own timing. It turns off what would react to
// the machine's swap, or to how full the node's memory is with files.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: ` + shared + `/ca.crt}}
tlsCertFile: ` + shared + `/server.crt
tlsPrivateKeyFile: ` + shared + `/server.key
resolvConf: ` + shared + `/resolv.conf
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
cgroupDriver: cgroupfs
failSwapOn: false
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/kubelet/volume-plugins
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%"}
maxPods: 250
kubeAPIQPS: 500
kubeAPIBurst: 1000
`

// environment is that of every program on a node. None of the host's variables
// is passed on: a proxy or KUBECONFIG would lead a component astray.
func (h host) environment() []string {
	return append(control.GoRuntime(), "PATH="+strings.Join(h.path, ":"), "HOME=/run")
}

func (d *driver) Start(ctx context.Context, component matrix.Component, settings clusters.Settings) error {
	path, err := d.provider.binary(ctx, settings.Release, component)
	if err != nil {
		return err
	}
	files := namedFiles(settings)
	settings, own, err := control.PlaceFiles(settings, filepath.Join(shared, "files", string(component)))
	if err != nil {
		return err
	}
	for _, n := range d.nodesOf(component) {
		flags, err := d.flagsOf(component, n, settings, own)
		if err != nil {
			return err
		}
		for target, content := range own {
			name := strings.TrimPrefix(target, shared)
			if err := d.folder.write(name, []byte(content)); err != nil {
				return err
			}
			files[target] = resolved(d.folder.file(name))
		}
		args, err := control.Args(flags, settings)
		if err != nil {
			return err
		}
		cmd := command{
			Name: string(component), Path: path, Args: append([]string{component.Info().Program}, args...),
			Env: d.provider.host.environment(), Files: files, Audits: component.Info().Server,
		}
		if component == matrix.APIServer2 {
			cmd.Hostname = string(component) // An API server's identity is made from its host name.
		}
		if err := n.start(ctx, cmd); err != nil {
			return err
		}
	}
	return nil
}

// flagsOf returns the provider's flags for a component on a node. It adds the
// files that those name to files, by their paths on the node.
func (d *driver) flagsOf(component matrix.Component, n *node, settings clusters.Settings, files map[string]string) (map[string]string, error) {
	switch {
	case component.IsKubelet():
		return d.configureKubelet(component, settings, files)
	case component == matrix.Proxy:
		return proxyFlags(n), nil
	}
	return controlPlaneFlags(component), nil
}

func proxyFlags(n *node) map[string]string {
	return map[string]string{
		"kubeconfig":        filepath.Join(shared, string(matrix.Proxy)+".conf"),
		"hostname-override": n.name,
		"cluster-cidr":      podRanges,
		"kube-api-qps":      "500",
		"kube-api-burst":    "1000",
		// Zero leaves alone what belongs to the machine.
		"conntrack-max-per-core": "0",
		"oom-score-adj":          "0",
	}
}

// namedFiles finds the machine's files that a component's own flags and settings
// name, and maps each path as it is written to the file.
func namedFiles(settings clusters.Settings) map[string]string {
	values := slices.Collect(maps.Values(settings.Flags))
	for _, value := range settings.KubeletConfig {
		values = append(values, fmt.Sprint(value))
	}
	files := map[string]string{}
	for _, value := range values {
		kernels := strings.HasPrefix(resolved(value), "/proc/") || strings.HasPrefix(resolved(value), "/sys/")
		if info, err := os.Stat(value); err == nil && filepath.IsAbs(value) && info.Mode().IsRegular() && !kernels {
			files[value] = resolved(value)
		}
	}
	return files
}

func controlPlaneFlags(component matrix.Component) map[string]string {
	flags := map[string]string{
		"secure-port":          strconv.Itoa(component.Info().Port),
		"client-ca-file":       shared + "/ca.crt",
		"tls-cert-file":        shared + "/server.crt",
		"tls-private-key-file": shared + "/server.key",
	}
	if component.Info().Server {
		maps.Copy(flags, map[string]string{
			"advertise-address":                firstAddress,
			"allow-privileged":                 "true",
			"audit-log-path":                   "-",
			"audit-policy-file":                shared + "/audit.yaml",
			"authorization-mode":               "Node,RBAC",
			"enable-aggregator-routing":        "true", // Reaches a Service's pods without kube-proxy.
			"enable-admission-plugins":         "NodeRestriction",
			"etcd-servers":                     "http://" + etcdAddress,
			"kubelet-client-certificate":       shared + "/to-kubelet.crt",
			"kubelet-client-key":               shared + "/to-kubelet.key",
			"kubelet-preferred-address-types":  "InternalIP",
			"service-account-issuer":           "https://kubernetes.default.svc.cluster.local",
			"service-account-key-file":         shared + "/tokens.crt",
			"service-account-signing-key-file": shared + "/tokens.key",
			"service-cluster-ip-range":         "10.96.0.0/16",
		})
		if component != matrix.APIServer {
			// On one address with two ports, the servers would rewrite their Service's endpoints for ever.
			flags["endpoint-reconciler-type"] = "none"
		}
		return flags
	}
	maps.Copy(flags, map[string]string{
		"kubeconfig":     filepath.Join(shared, string(component)+".conf"),
		"leader-elect":   "false",
		"kube-api-qps":   "500",
		"kube-api-burst": "1000",
	})
	if component == matrix.ControllerManager {
		maps.Copy(flags, map[string]string{
			"cluster-signing-cert-file":        shared + "/ca.crt",
			"cluster-signing-key-file":         shared + "/ca.key",
			"flex-volume-plugin-dir":           "/var/lib/kubelet/volume-plugins",
			"root-ca-file":                     shared + "/ca.crt",
			"service-account-private-key-file": shared + "/tokens.key",
			"use-service-account-credentials":  "true",
		})
	}
	return flags
}

// configureKubelet adds a kubelet's configuration to files, and returns its flags.
func (d *driver) configureKubelet(kubelet matrix.Component, settings clusters.Settings, files map[string]string) (map[string]string, error) {
	release, err := version.ParseGeneric(settings.Release)
	if err != nil {
		return nil, fmt.Errorf("release %q: %w", settings.Release, err)
	}
	flags := map[string]string{
		"config":                     filepath.Join(shared, string(kubelet)+".yaml"),
		"kubeconfig":                 filepath.Join(shared, string(kubelet)+".conf"),
		"container-runtime-endpoint": "unix://" + cri.Socket,
		"node-ip":                    d.nodeOf(kubelet).address,
		"v":                          "2",
	}
	if release.LessThan(version.MajorMinor(1, 24)) {
		flags["container-runtime"] = "remote"
	}
	defaults := kubeletConfig
	// Only where it is needed: an unknown key makes a kubelet decode leniently.
	if release.AtLeast(version.MajorMinor(1, 35)) {
		defaults += "failCgroupV1: false\n"
	}
	config, err := control.KubeletConfig([]byte(defaults), settings)
	if err != nil {
		return nil, err
	}
	files[flags["config"]] = string(config)
	return flags, nil
}
