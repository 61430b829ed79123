package scaffold_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
	"github.com/gatematrix/gatematrix/scenarios/scaffold"
)

func load(t *testing.T, text []byte) *scenarios.Scenario {
	t.Helper()
	loaded, err := scenarios.Parse("scaffold.yaml", text)
	require.NoError(t, err, "%s", text)
	require.Len(t, loaded, 1)
	return loaded[0]
}

func fromKEP(t *testing.T, kep string) (*scenarios.Scenario, string) {
	t.Helper()
	text, err := scaffold.FromKEP("kep.yaml", []byte(kep))
	require.NoError(t, err)
	return load(t, text), string(text)
}

func TestFromKEP(t *testing.T) {
	s, text := fromKEP(t, `
title: "Widgets: #1 in \"pods\""
kep-number: 1234
creation-date: 2023-14-45
status: withdrawn
disable-supported: false
milestone: {alpha: v1.31, beta: v1.32, stable: v1.34}
feature-gates:
  - {name: KUBECTL_WIDGETS, components: [kubectl]}
  - {name: podDNSWidgets, components: [kubelet, kubeadm, kube-apiserver]}
  - {name: MoreWidgets, components: [kubelet]}
`)
	assert.Equal(t, "kep-1234-pod-dns-widgets", s.Name)
	assert.Equal(t, `Widgets: #1 in "pods"`, s.Title)
	assert.Equal(t, 1234, s.KEP)
	assert.Equal(t, []string{"PodDNSWidgets"}, s.Gates)
	assert.Len(t, s.Cases, 25)
	for _, note := range []string{
		`# Given as "podDNSWidgets"`, "# The KEP is withdrawn", "disabling is not supported", "# - MoreWidgets",
		"# Left out: KUBECTL_WIDGETS is an environment variable", "does not run it: kubeadm",
	} {
		assert.Contains(t, text, note)
	}
}

func TestComponents(t *testing.T) {
	for written, want := range map[string][]matrix.Component{
		`[kube-proxy, kube-apiserver]`:                     {matrix.APIServer, matrix.Proxy},
		`[kubelet, kube-apiserver, kubelet]`:               {matrix.APIServer, matrix.Kubelet},
		`["kube-apiserver,kubelet"]`:                       {matrix.APIServer, matrix.Kubelet},
		`[scheduler, controller-manager]`:                  {matrix.ControllerManager, matrix.Scheduler},
		`["Kube-APIServer (admission, kubelet's client)"]`: {matrix.APIServer},
		`[kube-controller-manager via a library]`:          {matrix.ControllerManager},
		`[cloud-controller-manager, kubelet]`:              {matrix.Kubelet},
		`kubelet`:                                          {matrix.Kubelet},
		`[""]`:                                             {matrix.APIServer},
		`null`:                                             {matrix.APIServer},
	} {
		t.Run(written, func(t *testing.T) {
			s, _ := fromKEP(t, "feature-gates:\n- name: Widgets\n  components: "+written)
			var got []matrix.Component
			for _, axis := range s.Axes {
				got = append(got, axis.Component)
			}
			assert.Equal(t, want, got)
		})
	}
}

func TestMilestones(t *testing.T) {
	for written, want := range map[string]string{
		`{alpha: v1.29, beta: v1.30, stable: v1.34}`: `kubernetes: ">=1.29 <1.34"`,
		`{alpha: 1.30, stable: TBD}`:                 `kubernetes: ">=1.30"`,
		`{alpha: "v1.21, v1.37", stable: never}`:     `kubernetes: ">=1.21"`,
		`{alpha: "", beta: v1.32, stable: v1.32}`:    `kubernetes: ">=1.32"`,
		`{deprecated: v1.31, removed: v1.36}`:        `kubernetes: ">=1.31 <1.36"`,
		`{stable: v1.30}`:                            "# kep.yaml does not say",
		`null`:                                       "# kep.yaml does not say",
		`[v1.30]`:                                    "# The milestones in kep.yaml could not be read",
	} {
		t.Run(written, func(t *testing.T) {
			_, text := fromKEP(t, "feature-gates: [Widgets]\nmilestone: "+written)
			assert.Contains(t, text, "\n"+want)
		})
	}
}

func TestFromKEPNamesTheCause(t *testing.T) {
	for kep, want := range map[string]string{
		"":                      "kep.yaml:1:1: not a kep.yaml: want keys",
		"just some prose":       "kep.yaml:1:1: not a kep.yaml: want keys",
		"title: [":              "kep.yaml:1:",
		"title: a\ntitle: b":    "kep.yaml:2:1: key \"title\" is repeated",
		"a: b\ntitle: \xff":     "kep.yaml:2:",
		"title: [a]":            "kep.yaml:1:8: not a kep.yaml: want a single value",
		"title: Process":        "kep.yaml: the KEP lists no feature-gates",
		"feature-gates: []":     "kep.yaml: the KEP lists no feature-gates",
		"feature-gates: n/a":    `kep.yaml:1:16: no gate to flip: "n/a" is a placeholder`,
		"feature-gates: [{}]":   "the gate has no name",
		"feature-gates: [[A]]":  "the entry at line 1 is not a name with components",
		"feature-gates: A{any}": `"A{any}" is not a gate's name`,
		"feature-gates: [{name: Widgets, components: [kubectl, kubeadm]}]": "Widgets belongs to kubectl, kubeadm, which gatematrix does not run",
	} {
		t.Run(kep, func(t *testing.T) {
			_, err := scaffold.FromKEP("kep.yaml", []byte(kep))
			require.ErrorContains(t, err, want)
		})
	}
}

func TestTextFromTheKEPStaysInItsComment(t *testing.T) {
	s, _ := fromKEP(t, `feature-gates: [{name: Widgets, components: [kubelet, "x\nexclusive: true\n#"]}]`)
	assert.False(t, s.Exclusive)
}

func TestFromGate(t *testing.T) {
	text, err := scaffold.FromGate("HPAScaleToZero")
	require.NoError(t, err)
	s := load(t, text)
	assert.Equal(t, "hpa-scale-to-zero", s.Name)
	assert.Equal(t, []string{"HPAScaleToZero"}, s.Gates)
	assert.Len(t, s.Cases, 5)

	text, err = scaffold.FromGate("envFiles")
	require.NoError(t, err)
	assert.Equal(t, []string{"EnvFiles"}, load(t, text).Gates)
	assert.Contains(t, string(text), `# Given as "envFiles"`)

	_, err = scaffold.FromGate("EnvFiles=true")
	require.ErrorContains(t, err, `"EnvFiles=true" is not a gate's name`)
}

// TestEveryKEP reads a checkout of kubernetes/enhancements. With -v it prints each refusal.
func TestEveryKEP(t *testing.T) {
	root := os.Getenv("GATEMATRIX_ENHANCEMENTS")
	if root == "" {
		t.Skip("set GATEMATRIX_ENHANCEMENTS to a checkout of kubernetes/enhancements")
	}
	written, refused := 0, 0
	require.NoError(t, filepath.WalkDir(filepath.Join(root, "keps"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "kep.yaml" {
			return err
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		text, err := scaffold.FromKEP(path, data)
		if err != nil {
			assert.NotContains(t, err.Error(), "not a kep.yaml")
			t.Log(err)
			refused++
			return nil
		}
		load(t, text)
		written++
		return nil
	}))
	require.Positive(t, written)
	t.Logf("%d scenarios, %d refusals", written, refused)
}
