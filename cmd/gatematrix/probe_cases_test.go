//go:build linux && knownbugs

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

const envGate = "--gate RelaxedEnvironmentVariableValidation --components apiserver --kubernetes 1.33.4 "

func TestCasesOfProbe(t *testing.T) {
	const (
		blocker = "the manifests deploy and run"
		resize  = "--gate InPlacePodVerticalScaling --components apiserver --case apiserver=enable --kubernetes "
		names   = "--gate RelaxedServiceNameValidation --components apiserver --kubernetes 1.34.3 --case apiserver=disable"
	)
	for _, test := range []struct {
		file, flags string
		exit        int
		// fails is the invariant or the check that must fail, and prints a part of the output.
		fails, prints string
	}{
		{"pods-never-run", resize + "1.30.3", 1, "workloads-undisturbed", ""},
		{"pods-never-run", resize + "1.31.4", 0, "", "deploy and keep running"},
		{"own-webhook", names, 1, "objects-stay-valid", ""},
		{"two-namespaces", names, 0, "", "deploy in 1 case"},
		{"joined-without-separator", names, 2, "", `joined-without-separator.yaml:6:1: key "apiVersion" is repeated`},
		{"refused-when-on", "--gate StrictIPCIDRValidation --components apiserver --kubernetes 1.34.3 --fail-on refusal", 1, blocker, "refused: created with apiserver on"},
		{"refused-when-off", envGate + "--case apiserver=on --case apiserver=off", 1, blocker, "Deployment/web is refused"},
		{"refused-always", envGate + "--case apiserver=on --case apiserver=off", 2, "", "Service/web is refused on 1.33.4 whatever"},
		{"removed-api", "--from 1.31.4 --to 1.32.3", 1, blocker, "FlowSchema/shop-batch is refused"},
		{"removed-definition", envGate + "--case apiserver=on", 1, blocker, "CustomResourceDefinition/databases.example.com is refused"},
		{"writes-to-host", "--gate PodLifecycleSleepAction --components apiserver --case apiserver=on", 0, "", "deploy and keep running"},
		{"statefulset", "--from 1.33.4 --to 1.34.0", 1, "workloads-undisturbed", "Pod/db-0"},
		{"statefulset", "--from 1.33.4 --to 1.34.3", 0, "", "deploy and keep running in 2 cases"},
	} {
		t.Run(test.file, func(t *testing.T) {
			needCluster(t)
			p := start(t, append([]string{"probe", "-f", filepath.Join("testdata/probe", test.file+".yaml")}, strings.Fields(test.flags)...)...).exits(test.exit)
			assert.Contains(t, p.printed(), test.prints)
			assert.NoFileExists(t, "/tmp/gatematrix-was-here")
			if test.file != "joined-without-separator" { // which has no report
				p.agrees(test.exit)
			}
			if test.fails != "" {
				var failed []string
				for _, result := range results(p.report(), report.Fail) {
					failed = append(failed, result.Invariant, result.Check)
				}
				assert.Contains(t, failed, test.fails)
			}
		})
	}
}

// agrees checks that the verdicts, JUnit and the answer say what the exit code does.
func (p *process) agrees(exit int) {
	p.Helper()
	s := p.report().Scenarios[0]
	assert.Equal(p, []report.Verdict{report.Pass, report.Fail, report.Error}[exit], s.Verdict)
	files, err := filepath.Glob(filepath.Join(p.out, "junit*.xml"))
	require.NoError(p, err)
	require.Len(p, files, 1)
	junit, err := os.ReadFile(files[0])
	require.NoError(p, err)
	assert.Equal(p, exit == 1, strings.Contains(string(junit), "<failure"))
	assert.Equal(p, exit == 2, strings.Contains(string(junit), "<error"))
	require.Len(p, s.Probe.States, len(s.Cases))
	for i, state := range s.Probe.States {
		assert.Equal(p, len(state.Problems) == 0, s.Cases[i].Verdict == report.Pass, state.State)
	}
}

func TestCasesOfManyServicesAreNoRunaway(t *testing.T) {
	needCluster(t)
	var text strings.Builder
	for i := range 150 {
		fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: cm-%d}, data: {k: v}}\n", i)
		fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: Service, metadata: {name: svc-%d}, spec: {ports: [{port: 80}], selector: {app: a%[1]d}}}\n", i)
	}
	file := filepath.Join(t.TempDir(), "many-services.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text.String()), 0o644))
	start(t, append([]string{"probe", "-f", file}, strings.Fields(envGate+"--case apiserver=disable")...)...).exits(0).agrees(0)
}

// Each probe is saved and run again: what it saw, a pod that never starts included, is then a pass or a known failure.
func TestCasesOfCredentials(t *testing.T) {
	const canary = "CANARY|Q0FOQVJZ" // plain, and in base64
	for name, test := range map[string]struct {
		flags string
		exit  int
	}{
		"stand-ins":      {"-f testdata/probe/credentials-of-each-kind.yaml -f testdata/probe/credentials-in-a-dump.yaml", 0},
		"a failing pod":  {"-f testdata/probe/credential-in-env.yaml", 1},
		"--run-commands": {"-f testdata/probe/credential-in-env.yaml --run-commands", 1},
	} {
		t.Run(name, func(t *testing.T) {
			needCluster(t)
			file := filepath.Join(t.TempDir(), "saved.yaml")
			p := start(t, append([]string{"probe", "--save", file}, strings.Fields(envGate+"--case apiserver=on "+test.flags)...)...).exits(test.exit)
			p.agrees(test.exit)
			assert.NotRegexp(t, canary, p.written())
			saved, err := os.ReadFile(file)
			require.NoError(t, err)
			assert.Equal(t, name == "--run-commands", regexp.MustCompile(canary).Match(saved))
			assert.NotRegexp(t, canary, start(t, "run", file, "--kubernetes", "1.33.4").exits(0).written())
		})
	}
}
