package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

const storedFile = "report.json"

var formats = []struct {
	name  string
	write func(io.Writer, *Report) error
}{
	{storedFile, writeJSON},
	{"report.html", writeHTML},
	{"report.md", writeMarkdown},
	{"junit_gatematrix.xml", writeJUnit},
}

// File is one of the reports that a run writes.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Files returns report.json, and then report.html, report.md and junit_gatematrix.xml. It does not change r.
func Files(r *Report) []File {
	rendered := r.stored()
	var files []File
	for _, format := range formats {
		source := rendered
		if format.name == storedFile {
			source = r.stored()
		}
		files = append(files, File{format.name, func(w io.Writer) error { return format.write(w, source) }})
	}
	return files
}

// Remove removes from dir the files that have the names of Files, whoever wrote them.
func Remove(dir string) error {
	var errs []error
	for _, format := range formats {
		file := filepath.Join(dir, format.name)
		if info, err := os.Lstat(file); err != nil || info.IsDir() {
			continue
		}
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, fmt.Errorf("remove an earlier run's report: %w", err))
		}
	}
	return errors.Join(errs...)
}

// Write writes Files into dir, which it creates, in place of any that have their
// names. A reader never sees half of a file. It does not change r.
func Write(dir string, r *Report) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("create the folder for the reports: %w", err)
	}
	var errs []error
	for _, f := range Files(r) {
		file := filepath.Join(dir, f.Name)
		if err := replace(file, f.Write); err != nil {
			errs = append(errs, fmt.Errorf("write %s: %w", file, err))
		}
	}
	return errors.Join(errs...)
}

func replace(file string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	w := bufio.NewWriterSize(pending, 64<<10)
	if err := write(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// writeJSON indents the outline and gives each case one line. Indenting the cases
// too would take longer than all the other formats together.
func writeJSON(w io.Writer, r *Report) error {
	outline := *r
	outline.Scenarios = cloneList(r.Scenarios)
	for i := range outline.Scenarios {
		outline.Scenarios[i].Cases = []Case{}
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(outline); err != nil {
		return err
	}
	// No string can hold this, since its quotes would be escaped.
	parts := strings.SplitAfter(buffer.String(), `"cases": [`)
	buffer.Reset()
	encoder.SetIndent("", "")
	for i, s := range r.Scenarios {
		buffer.WriteString(parts[i])
		for j := range s.Cases {
			buffer.WriteString("\n        ")
			if err := encoder.Encode(&s.Cases[j]); err != nil {
				return err
			}
			buffer.Truncate(buffer.Len() - len("\n"))
			if j < len(s.Cases)-1 {
				buffer.WriteString(",")
			} else {
				buffer.WriteString("\n      ")
			}
			if _, err := buffer.WriteTo(w); err != nil {
				return err
			}
		}
	}
	buffer.WriteString(parts[len(r.Scenarios)])
	_, err := buffer.WriteTo(w)
	return err
}

// stored returns a copy that the schema accepts: it has no null, and a verdict
// that was never set is an error.
func (r *Report) stored() *Report {
	out := *r
	out.FormatVersion = FormatVersion
	out.Scenarios = cloneList(r.Scenarios)
	for i := range out.Scenarios {
		s := &out.Scenarios[i]
		s.Verdict = s.worst()
		s.Axes = slices.Clone(s.Axes)
		for j := range s.Axes {
			s.Axes[j].Sequences = cloneList(s.Axes[j].Sequences)
		}
		s.Cases = cloneList(s.Cases)
		for j := range s.Cases {
			c := &s.Cases[j]
			c.Verdict = Worst(Skip, c.Verdict)
			c.Phases = cloneList(c.Phases)
			for k := range c.Phases {
				c.Phases[k] = c.Phases[k].stored()
			}
		}
	}
	return &out
}

func (p Phase) stored() Phase {
	if p.Gates == nil {
		p.Gates = map[string]bool{}
	}
	p.Results = cloneList(p.Results)
	for i := range p.Results {
		result := &p.Results[i]
		result.Verdict = Worst(Skip, result.Verdict)
		if slices.ContainsFunc(result.Steps, func(s Step) bool { return !s.Verdict.valid() }) {
			result.Steps = slices.Clone(result.Steps)
			for j := range result.Steps {
				result.Steps[j].Verdict = Worst(Skip, result.Steps[j].Verdict)
			}
		}
	}
	return p
}

// cloneList never returns nil.
func cloneList[T any](list []T) []T {
	return append(make([]T, 0, len(list)), list...)
}
