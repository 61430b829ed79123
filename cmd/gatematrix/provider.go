package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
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
}

func (t *target) register(command *cobra.Command) {
	t.provider.register(command, "provider", "", "where clusters run; auto is kind if a container engine answers, else local", "auto", "kind", "local")
	flags := command.Flags()
	flags.StringSliceVar(&t.kubernetes, "kubernetes", nil, "Kubernetes `VERSION` to run (default "+release.Default+")")
	flags.StringVar(&t.binDir, "bin-dir", "", "run your own build's binaries from `DIR` (local provider)")
	flags.StringVar(&t.image, "image", "", "run the node image `NAME` (kind provider)")
	completeFlag(command, "kubernetes", cobra.FixedCompletions([]string{release.Default}, cobra.ShellCompDirectiveNoFileComp))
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

// releases checks the flags, and returns the releases to run. An empty one is the user's own.
func (t *target) releases(ctx context.Context) ([]string, error) {
	switch own := t.binDir != "" || t.image != ""; {
	case t.binDir != "" && t.image != "", own && len(t.kubernetes) > 0:
		return nil, usagef("--kubernetes, --bin-dir and --image each say which Kubernetes to run: give only one")
	case t.binDir != "" && t.provider.value == "kind":
		return nil, usagef("--bin-dir is for the local provider: for kind, run `kind build node-image` and pass --image")
	case t.image != "" && t.provider.value == "local":
		return nil, usagef("--image is for the kind provider: the local one takes --bin-dir")
	case own:
		_, err := t.ownVersion(ctx)
		return []string{""}, err
	case len(t.kubernetes) == 0:
		return []string{release.Default}, nil
	}
	var releases []string
	for _, text := range t.kubernetes {
		exact, err := release.Parse(text)
		if err != nil {
			return nil, usagef("--kubernetes: %w", err)
		}
		if !slices.Contains(releases, exact) {
			releases = append(releases, exact)
		}
	}
	return releases, nil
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
	if name == "kind" {
		return kind.New(kind.Options{Image: t.image})
	}
	finder := release.Finder{BinDir: t.binDir, Progress: progress}
	return local.New(local.Options{Binaries: finder.Find})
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

func (kindOnPaper) MixesReleases() bool { return false }

// flagsFor returns the flags that choose one release again, in the same place.
func (t *target) flagsFor(release string) []string {
	var words []string
	if t.provider.value != "auto" {
		words = append(words, "--provider", t.provider.value)
	}
	switch {
	case t.binDir != "":
		return append(words, "--bin-dir", t.binDir)
	case t.image != "":
		return append(words, "--image", t.image)
	}
	return append(words, "--kubernetes", release)
}
