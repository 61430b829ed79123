//go:build linux && knownbugs

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/harness/report"
)

func TestCasesOfProbe(t *testing.T) {
	const (
		resize = "--gate InPlacePodVerticalScaling --components apiserver --case apiserver=enable --kubernetes "
		names  = "--gate RelaxedServiceNameValidation --components apiserver --kubernetes 1.34.3 --case apiserver=disable"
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
		{"refused-when-on", "--gate StrictIPCIDRValidation --components apiserver --kubernetes 1.34.3 --fail-on refusal", 1, "--fail-on refusal", "refused: created with apiserver on"},
		{"writes-to-host", "--gate PodLifecycleSleepAction --components apiserver --case apiserver=on", 0, "", "deploy and keep running"},
		{"statefulset", "--from 1.33.4 --to 1.34.0", 1, "workloads-undisturbed", "Pod/db-0"},
		{"statefulset", "--from 1.33.4 --to 1.34.3", 0, "", "deploy and keep running in 2 cases"},
	} {
		t.Run(test.file, func(t *testing.T) {
			needCluster(t)
			p := start(t, append([]string{"probe", "-f", filepath.Join("testdata/probe", test.file+".yaml")}, strings.Fields(test.flags)...)...).exits(test.exit)
			assert.Contains(t, p.printed(), test.prints)
			assert.NoFileExists(t, "/tmp/gatematrix-was-here")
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
