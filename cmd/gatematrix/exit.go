package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gatematrix/gatematrix/clusters/providers"
	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

const (
	exitFail        = 1
	exitUsage       = 2
	exitError       = 3
	exitInterrupted = 130
)

// exit ends a command with a code. Without err, the command has already said why.
type exit struct {
	code int
	err  error
}

func (e *exit) Error() string {
	if e.err == nil {
		return fmt.Sprint("exit code ", e.code)
	}
	return e.err.Error()
}

// usage marks an error as the fault of the command line or of a file named on it.
func usage(err error) error { return &exit{exitUsage, err} }

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// action gives every error of a command its exit code, so that one without is cobra's.
func action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		err := run(ctx, args)
		var known *exit
		switch {
		case err == nil, errors.As(err, &known) && (known.code != exitUsage || ctx.Err() == nil):
			return err
		case ctx.Err() != nil:
			// Whatever was under way fails with the context, in words of its own.
			return &exit{exitInterrupted, errors.New("interrupted")}
		case errors.As(err, new(*harness.UsageError)), errors.As(err, new(*providers.UsageError)):
			return usage(err)
		}
		return &exit{exitError, err}
	}
}

// positioned matches a message that starts with FILE:LINE:COL, which editors look for.
var positioned = regexp.MustCompile(`^[^\n]+?:\d+:\d+: `)

// explain prints a command's error and returns its exit code.
func (a *app) explain(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	text := textutil.EscapeControls(strings.TrimSpace(err.Error()))
	var known *exit
	switch {
	case !errors.As(err, &known):
		fmt.Fprintf(a.stderr, "gatematrix: %s\nSee '%s --help'.\n", text, command.CommandPath())
		return exitUsage
	case known.err == nil:
	case positioned.MatchString(text):
		fmt.Fprintln(a.stderr, text)
	default:
		fmt.Fprintln(a.stderr, "gatematrix:", text)
	}
	return known.code
}

// requireSubcommand makes a misspelt subcommand an error; cobra would print help and succeed.
func requireSubcommand(parent *cobra.Command) {
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
	}
	parent.Args = cobra.ArbitraryArgs
	parent.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs one of: %s", parent.Name(), strings.Join(names, ", "))
		}
		return fmt.Errorf("unknown command %q for %s: use one of %s", args[0], parent.Name(), strings.Join(names, ", "))
	}
}

// arguments allows from least to most arguments, with no limit if most is negative.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments: %s", command.UseLine())
		case most >= 0 && len(args) > most:
			return fmt.Errorf("unexpected argument %q: %s", args[most], command.UseLine())
		}
		return nil
	}
}

func suggestFlag(command *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	nearest, distance := "", 3
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if d := levenshtein.ComputeDistance(unknown.GetSpecifiedName(), flag.Name); d < distance {
			nearest, distance = flag.Name, d
		}
	})
	if nearest == "" {
		return err
	}
	return fmt.Errorf("%w (did you mean --%s?)", err, nearest)
}
