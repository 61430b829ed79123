package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/clusters/kind"
	"github.com/gatematrix/gatematrix/clusters/local"
	"github.com/gatematrix/gatematrix/clusters/release"
)

// target holds the flags that say which Kubernetes to run, and where.
type target struct {
	provider      choice
	kubernetes    []string
	binDir, image string
	// offer is what the provider can get, once it has been looked up.
	offer *offer
}

func (t *target) register(command *cobra.Command) {
	t.provider.register(command, "provider", "", "where clusters run; auto is kind if a container engine answers, else local", "auto", "kind", "local")
	flags := command.Flags()
	flags.StringSliceVar(&t.kubernetes, "kubernetes", nil, "Kubernetes `VERSION` to run: a release, a minor, newest or fitting (default "+release.Default+" where a scenario allows it, else fitting)")
	flags.StringVar(&t.binDir, "bin-dir", "", "run your own build's binaries from `DIR` (local provider)")
	flags.StringVar(&t.image, "image", "", "run the node image `NAME` (kind provider)")
	completeFlag(command, "kubernetes", cobra.FixedCompletions([]string{release.Default, newest, fitting}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(command, "bin-dir", completeFolders)
	completeFlag(command, "image", cobra.NoFileCompletions)
	// An unset shell variable must not quietly run another Kubernetes than the user meant.
	command.PreRunE = func(*cobra.Command, []string) error {
		for _, name := range []string{"kubernetes", "bin-dir", "image"} {
			if flag := flags.Lookup(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
				return fmt.Errorf("--%s is empty", name)
			}
		}
		return nil
	}
}

// ownVersion returns the version in --bin-dir, or nothing where there is none to run.
func (t *target) ownVersion(ctx context.Context) (string, error) {
	if t.binDir == "" || runtime.GOOS != "linux" {
		return "", nil
	}
	_, exact, err := release.Finder{BinDir: t.binDir}.Find(ctx, "")
	if err != nil {
		return "", usagef("--bin-dir: %w", err)
	}
	return exact, nil
}

// open chooses the provider, and says on announce which and why.
func (t *target) open(ctx context.Context, announce, progress io.Writer) (clusters.Provider, error) {
	name, why, err := t.choose(ctx)
	if err != nil {
		return nil, err
	}
	surviveClosedPipes()
	fmt.Fprintf(announce, "Provider: %s, because %s\n", name, why)
	if t.offer != nil && t.offer.gaps != nil {
		fmt.Fprintf(progress, "Newer releases may exist: %v\n", t.offer.gaps)
	}
	if name == "kind" {
		return kind.New(kind.Options{Image: t.image})
	}
	finder := release.Finder{BinDir: t.binDir, Progress: progress}
	return local.New(local.Options{Binaries: finder.Find, Program: finder.Program})
}

func (t *target) choose(ctx context.Context) (name, why string, err error) {
	name, why = t.provider.value, "--provider asks for it"
	switch {
	case name != "auto":
	case t.binDir != "":
		name, why = "local", "--bin-dir needs it"
	case t.image != "":
		name, why = "kind", "--image needs it"
	}
	if name == "local" {
		return name, why, local.Check()
	}
	engine, noEngine := kind.Detect(ctx)
	switch {
	case name == "kind":
		return name, fmt.Sprintf("%s (on %s)", why, engine), noEngine
	case noEngine == nil:
		return "kind", engine + " answers", nil
	case ctx.Err() != nil:
		return "", "", ctx.Err()
	}
	if err := local.Check(); err != nil {
		return "", "", fmt.Errorf("neither provider can run here\n  kind: %w\n  local: %w", noEngine, err)
	}
	return "local", noEngine.Error(), nil
}

// kindOnPaper answers what a dry run asks of the kind provider, without an engine.
type kindOnPaper struct{ clusters.Provider }

func (kindOnPaper) Name() string { return "kind" }

func (kindOnPaper) MaxClusters(context.Context) (int, string) { return 0, "" }

func (kindOnPaper) MixesReleases() bool { return true }

// flagsFor returns the flags that choose one release again, in the same place.
func (t *target) flagsFor(release string) []string {
	words := t.providerFlag()
	switch {
	case t.binDir != "":
		return append(words, "--bin-dir", t.binDir)
	case t.image != "":
		return append(words, "--image", t.image)
	}
	return append(words, "--kubernetes", release)
}

func (t *target) providerFlag() []string {
	if t.provider.value == "auto" {
		return nil
	}
	return []string{"--provider", t.provider.value}
}
