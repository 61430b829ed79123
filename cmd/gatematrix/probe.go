package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/harness/probe"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/scenarios"
)

type probeFlags struct {
	runFlags
	gates, components, paths []string
	save                     newFile
	runCommands              bool
}

func (a *app) probeCommand() *cobra.Command {
	var f probeFlags
	command := &cobra.Command{
		Use:   "probe --gate NAME -f FILE|DIR|-",
		Short: "Show what flipping a gate does to your manifests, without a scenario",
		Long: `Run the matrix on ordinary manifests, under the invariants, and print what differs
between states: fields dropped or defaulted, creates refused, and status fields
and conditions that come and go.`,
		Example: `  gatematrix probe --gate PodLifecycleSleepAction -f deployment.yaml --save sleep.yaml
  kubectl get ingress web -o yaml | gatematrix probe --gate RelaxedServiceNameValidation --components apiserver -f -`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(ctx context.Context, _ []string) error { return a.probe(ctx, &f) }),
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.gates, "gate", nil, "the `NAME` of the gate to flip; several flip together")
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "a `FILE` or folder of manifests, or - for standard input; repeatable")
	flags.StringSliceVar(&f.components, "components", nil, "the `LIST` of components in which to flip it (default apiserver,kubelet)")
	flags.BoolVar(&f.runCommands, "run-commands", false, "run the manifests' commands, probes and hooks, in BusyBox; without it none runs")
	flags.StringVar(&f.save.path, "save", "", "write a scenario that pins what was seen to `FILE`")
	flags.BoolVar(&f.save.force, "force", false, "overwrite that file if it exists")
	f.register(command)
	completeFlag(command, "gate", completeGates)
	completeFlag(command, "components", completeComponents)
	return command
}

func (a *app) probe(ctx context.Context, f *probeFlags) error {
	question, err := a.probeOptions(ctx, f)
	if err != nil {
		return usage(err)
	}
	s, err := probe.Scenario(question)
	if err != nil {
		return usage(err)
	}
	list := []*scenarios.Scenario{s}
	options, err := f.options(ctx, list, f.subject)
	if err != nil {
		return err
	}
	if f.save.path != "" {
		if len(options.Releases) > 1 {
			return usagef("--save pins one release: give one --kubernetes")
		}
		if err := f.save.check(); err != nil {
			return err
		}
	}
	recorder := probe.NewRecorder(question)
	options.Observe = recorder.Observe
	return a.run(ctx, &f.runFlags, list, options, func(r *report.Report) error {
		fmt.Fprintln(a.stdout)
		recorder.Describe(a.stdout)
		if err := recorder.Err(); err != nil {
			return usage(err)
		}
		if f.save.path == "" {
			return nil
		}
		text, err := recorder.Pin(r)
		if err == nil {
			err = f.save.save(text)
		}
		if err != nil {
			return fmt.Errorf("--save: %w", err)
		}
		fmt.Fprintf(a.stdout, "\nSaved what was seen. To check it again: gatematrix run %s\n", shellescape.Quote(f.save.path))
		return nil
	})
}

func (a *app) probeOptions(ctx context.Context, f *probeFlags) (probe.Options, error) {
	o := probe.Options{Gates: f.gates, RunCommands: f.runCommands}
	if len(f.gates) == 0 || len(f.paths) == 0 {
		return o, errors.New("probe needs a gate and manifests: --gate NAME -f FILE")
	}
	for _, name := range f.components {
		component, err := scenarios.ParseComponent(strings.TrimSpace(name))
		if err != nil {
			return o, fmt.Errorf("--components: %w", err)
		}
		if !slices.Contains(o.Components, component) {
			o.Components = append(o.Components, component)
		}
	}
	paths, err := manifestPaths(f.paths)
	if err != nil {
		return o, err
	}
	for _, path := range paths {
		name, data, err := a.read(ctx, path)
		if err != nil {
			return o, err
		}
		o.Files = append(o.Files, probe.File{Name: name, Data: data})
	}
	return o, nil
}

// manifestPaths replaces each folder by the manifests directly in it, as kubectl does, and drops repeats.
func manifestPaths(args []string) ([]string, error) {
	var paths []string
	for _, arg := range args {
		found := []string{arg}
		if info, err := os.Stat(arg); arg != "-" && err == nil && info.IsDir() {
			entries, err := os.ReadDir(arg)
			if err != nil {
				return nil, err
			}
			found = nil
			for _, entry := range slices.DeleteFunc(entries, fs.DirEntry.IsDir) {
				if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
					found = append(found, filepath.Join(arg, entry.Name()))
				}
			}
			if found == nil {
				return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", arg)
			}
		}
		for _, path := range found {
			if !slices.ContainsFunc(paths, func(seen string) bool { return filepath.Clean(seen) == filepath.Clean(path) }) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func (f *probeFlags) subject(*scenarios.Scenario) []string {
	words := []string{"probe", "--gate", strings.Join(f.gates, ",")}
	for _, path := range f.paths {
		words = append(words, "-f", path)
	}
	if len(f.components) > 0 {
		words = append(words, "--components", strings.Join(f.components, ","))
	}
	if f.runCommands {
		words = append(words, "--run-commands")
	}
	return words
}
