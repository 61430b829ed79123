package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/clusters/release"
)

// version is the module's, which the go command stamps from the tag or the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func versionLine() string {
	return fmt.Sprintf("gatematrix %s (%s, %s/%s, Kubernetes %s by default)\n",
		version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, release.Default)
}

func (a *app) versionCommand() *cobra.Command {
	return a.printCommand("version", "Print the version", func() []byte { return []byte(versionLine()) })
}
