package probe

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
)

func upgradeOf(documents ...string) Options {
	return Options{Upgrade: []string{"1.33.4", "1.34.3"}, Files: options(documents...).Files}
}

func fromCases(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../testdata/cases/upgrade/" + name + ".yaml")
	require.NoError(t, err)
	return string(data)
}

func TestEachFormOfAConfigurationGivesTheSameSettings(t *testing.T) {
	const arguments = "apiServer: {extraArgs: {feature-gates: 'B=false, A=true', event-ttl: 2h, runtime-config: a/v1}}"
	const kind = "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n"
	for name, text := range map[string]string{
		"v1beta3": "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\n" + arguments,
		"v1beta4": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\napiServer: {extraArgs: [{name: feature-gates, value: A=true}, " +
			"{name: feature-gates, value: 'kube:B=false'}, {name: event-ttl, value: 1h}, {name: event-ttl, value: 2h}, {name: runtime-config, value: a/v1=true}]}",
		"exported": object("v1", "ConfigMap", "name: kubeadm-config", `data: {ClusterConfiguration: "{apiVersion: kubeadm.k8s.io/v1beta3, kind: ClusterConfiguration, `+arguments+`}"}`),
		"kind":     kind + `nodes: [{kubeadmConfigPatches: ["kind: ClusterConfiguration\n` + arguments + `"]}]`,
		"kind with a JSON patch": kind + "runtimeConfig: {a/v1: 'true'}\nkubeadmConfigPatchesJSON6902: [{kind: ClusterConfiguration, patch: '[" +
			`{op: add, path: /apiServer/extraArgs/event-ttl, value: 2h}, {op: add, path: /apiServer/extraArgs/-, value: {name: feature-gates, value: "A=true,B=false"}}]'}]`,
	} {
		p, err := Load(upgradeOf(text))
		require.NoError(t, err, name)
		assert.Equal(t, map[matrix.Component]map[string]string{matrix.APIServer: {"feature-gates": "A=true,B=false", "event-ttl": "2h"}}, p.scenario.Cluster.Flags, name)
		assert.Equal(t, map[string]string{"a/v1": "true"}, p.scenario.Cluster.RuntimeConfig, name)
		assert.Equal(t, []string{"plain-deployment"}, p.creates(), "%s needs no manifests beside it", name)
	}
}

func TestWhatNeedsSomethingOutsideIsListedAndNotSet(t *testing.T) {
	p, err := Load(upgradeOf(fromCases(t, "exported")))
	require.NoError(t, err)
	unused, err := p.configure(nil)
	require.NoError(t, err)
	assert.Equal(t, map[matrix.Component]map[string]string{
		matrix.APIServer:         {"enable-admission-plugins": "DenyServiceExternalIPs,NodeRestriction", "profiling": "false", "service-node-port-range": "20000-22767"},
		matrix.ControllerManager: {"terminated-pod-gc-threshold": "100"},
		matrix.Kubelet:           {"feature-gates": "RotateKubeletServerCertificate=true"},
		matrix.Proxy:             {"feature-gates": "ServiceTrafficDistribution=true"},
	}, p.scenario.Cluster.Flags)
	assert.Subset(t, p.scenario.Cluster.KubeletConfig, map[string]any{"seccompDefault": true})
	for _, ofTheMachine := range []string{"cgroupDriver", "maxPods", "memorySwap", "singleProcessOOMKill"} {
		assert.NotContains(t, p.scenario.Cluster.KubeletConfig, ofTheMachine)
	}
	assert.Contains(t, unused, report.ProbeNote{Object: "the ClusterConfiguration", Text: "kube-controller-manager runs without --allocate-node-cidrs, --bind-address"})
	assert.Contains(t, unused, report.ProbeNote{Object: "the KubeProxyConfiguration", Text: "the test cluster runs without clusterCIDR, mode"})
}

func TestABadConfigurationNamesThePlace(t *testing.T) {
	const cluster, kubelet = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	for text, want := range map[string]string{
		cluster + "apiServer: {extraArgs: {feature-gates: A}}":                                                   "in.yaml:1:1: apiServer.extraArgs: the gate A must be true or false",
		cluster + "scheduler: {extraArgs: [--v=2]}":                                                              "in.yaml:1:1: scheduler.extraArgs must be a mapping of flags, or a list of names and values",
		cluster + "scheduler: {extraArgs: {v=2: ''}}":                                                            `in.yaml:1:1: scheduler.extraArgs: "v=2" is no flag's name`,
		kubelet + "featureGates: A=true":                                                                         "in.yaml:1:1: featureGates must be a mapping",
		object("v1", "ConfigMap", "name: kubelet-config", `data: {kubelet: "kind: KubeletConfiguration\na: ["}`): "in.yaml:1:1: data.kubelet:2:1: not valid YAML",
	} {
		_, err := Load(upgradeOf(text))
		assert.ErrorContains(t, err, want)
	}
}

// strictBinaries stop at the first setting that they refuse, as real ones may.
type strictBinaries struct{ clusters.Provider }

func (strictBinaries) Prepare(_ context.Context, release string) (string, error) { return release, nil }

func (strictBinaries) Ask(_ context.Context, release string, _ matrix.Component, args ...string) (string, error) {
	offered := strings.Join(args, " ")
	switch {
	case strings.Contains(offered, "--cloud-provider"):
		return "Error: unknown flag: --cloud-provider", nil
	case offered == "--help":
		return "  --enable-admission-plugins strings   list of admission plugins: NodeRestriction, PodSecurity.", nil
	case release == "1.34.3" && strings.Contains(offered, "PodDisruptionConditions="):
		return "unrecognized feature gate: PodDisruptionConditions", nil
	case release == "1.34.3" && strings.Contains(offered, "NodeSwap=false"):
		return "cannot set feature gate NodeSwap to false, feature is locked to true", nil
	}
	return "it cannot open its file", nil
}

func TestEveryRefusedSettingIsABlockerAndTheClusterRunsWithoutIt(t *testing.T) {
	p, err := Load(upgradeOf(fromCases(t, "kind")))
	require.NoError(t, err)
	prepared := &Plan{Probe: *p, options: harness.Options{Provider: strictBinaries{}}}
	refused, err := prepared.askReleases(t.Context())
	require.NoError(t, err)
	_, err = prepared.configure(refused)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"feature-gates": "MutatingAdmissionPolicy=false", "enable-admission-plugins": "NodeRestriction", "event-ttl": "2h"}, prepared.scenario.Cluster.Flags[matrix.APIServer])

	recorder := prepared.newRecorder()
	recorder.Refusals = refused
	answer := answerOf(t, &prepared.Probe, recorder, func(*sent) {})
	stages := map[string]string{}
	for _, b := range answer.Probe.Blockers {
		stages[b.Object] = strings.Join(b.Stages, "; ")
	}
	const always, later = "deploy on 1.33.4; fresh install on 1.34.3", "upgrade to 1.34.3; fresh install on 1.34.3"
	assert.Equal(t, map[string]string{
		"gate PodDisruptionConditions=true": later, "gate NodeSwap=false": later, "flag --cloud-provider": always, "admission plugin SecurityContextDeny": always,
	}, stages)
}

func TestGatesThatAnUpgradeCannotHoldAreRefusedInTheProbesOwnWords(t *testing.T) {
	for gates, want := range map[string]string{
		"NodeSwap":                      "gate NodeSwap is locked to true in Kubernetes 1.34.3: leave out --gate",
		"Other PodDisruptionConditions": "Kubernetes 1.34.3 has some of the gates, but not PodDisruptionConditions: probe them in separate runs",
	} {
		o := upgradeOf(plainPod)
		o.Gates = strings.Fields(gates)
		p, err := Load(o)
		require.NoError(t, err)
		_, err = p.Prepare(t.Context(), harness.Options{Provider: strictBinaries{}})
		assert.EqualError(t, err, want)
	}
}
