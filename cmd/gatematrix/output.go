package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/gatematrix/gatematrix/internal/textutil"
)

func (a *app) warn(format string, args ...any) {
	fmt.Fprintln(a.stderr, "gatematrix: warning:", textutil.OneLine(fmt.Sprintf(format, args...)))
}

func writeTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = strings.NewReplacer("\t", " ", "\n", " ").Replace(textutil.EscapeControls(cell)); cell == "" {
				row[i] = "-"
			}
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// register adds the flag to a command. The first word is the default.
func (c *choice) register(command *cobra.Command, name, shorthand, help string, allowed ...string) {
	c.value, c.allowed = allowed[0], allowed
	command.Flags().VarP(c, name, shorthand, help)
	completeFlag(command, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// newFile is a file that the user asked us to write.
type newFile struct {
	path  string
	force bool
}

// check refuses a file that save is bound to refuse, before any time is spent on its content.
func (f newFile) check() error {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a regular file", f.path)
	}
	if _, err := os.Lstat(f.path); err == nil && !f.force {
		return f.exists()
	}
	trial, err := os.CreateTemp(filepath.Dir(f.path), ".gatematrix")
	if err != nil {
		return usagef("cannot write %s: %w", f.path, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

func (f newFile) exists() error { return usagef("%s exists: --force overwrites it", f.path) }

func (f newFile) save(data []byte) error {
	if f.force {
		return renameio.WriteFile(f.path, data, 0o644)
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return f.exists()
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(f.path)
	}
	return err
}
