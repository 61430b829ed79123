// This program uses all of the Go API that is promised. It is only type-checked.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/gatematrix/gatematrix/clusters/local"
	"github.com/gatematrix/gatematrix/clusters/release"
	"github.com/gatematrix/gatematrix/harness/harnesstest"
	"github.com/gatematrix/gatematrix/harness/report"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

func TestGates(t *testing.T) {
	options := harnesstest.Options{Provider: "local", Kubernetes: "1.33.4", BinDir: "bin", Image: "node:1", Out: "out", Strict: true}
	harnesstest.Run(t, options, "testdata", "more.yaml")
}

func main() {
	local.Main()
	finder := release.Finder{BinDir: "bin", CacheDir: "cache", Mirror: "off", Progress: os.Stderr}
	var releases []string
	releases, err := finder.List(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	provider, err := local.New(local.Options{Binaries: finder.Find, Program: finder.Program})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(provider.Name(), releases)

	r, err := report.Read("report.json")
	if err != nil {
		log.Fatal(err)
	}
	printFailures(r)
}

func printFailures(r *report.Report) {
	fmt.Println(r.FormatVersion, r.Version, r.Started.Year(), r.Interrupted)
	for _, scenario := range r.Scenarios {
		for _, c := range scenario.Cases {
			switch c.Verdict {
			case report.Pass, report.Known, report.Skip:
			case report.Fail, report.Error:
				fmt.Println(scenario.Name, scenario.Kubernetes, c.ID, c.Reason, c.Again)
				for _, phase := range c.Phases {
					for _, result := range phase.Results {
						fmt.Println(phase.Gates["apiserver"], result.Check, result.Invariant, result.Verdict)
					}
				}
			}
		}
	}
}
