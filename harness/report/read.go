package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gatematrix/gatematrix/internal/textutil"
	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

// maxSize is the most that Read takes: about 12,000 cases.
const maxSize = 256 << 20

// Read reads a report.json of this or an earlier format version, of up to 256 MiB,
// with or without a byte order mark. It ignores fields that it does not know, and
// fills in those that an earlier release did not store, such as each failure's TypedCause.
func Read(file string) (*Report, error) {
	data, err := readAtMost(file, maxSize)
	if err != nil {
		return nil, fmt.Errorf("read report: %w", err)
	}
	r, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return r, nil
}

func readAtMost(file string, limit int64) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s is larger than %d MiB, the limit for a report", file, limit>>20)
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	// A pipe has no size to ask for.
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

func decode(data []byte) (*Report, error) {
	// A copy that was cut short by a crash can end in zeros.
	data = bytes.TrimRight(yamlfile.Decode(data), " \t\r\n\x00")
	if len(data) == 0 {
		return nil, errors.New("the file is empty: expected the report.json of a run")
	}
	// The version is read alone, since a later format may give any field another type.
	var head struct {
		FormatVersion int `json:"formatVersion"`
	}
	err := json.Unmarshal(data, &head)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if truncated(data) {
			return nil, fmt.Errorf("the report is truncated: it ends after %d bytes, in the middle of its JSON; copy it again", len(data))
		}
		return nil, fmt.Errorf("not a gatematrix report: line %d is not JSON: %w", lineAt(data, syntax.Offset), err)
	}
	switch {
	case err != nil || head.FormatVersion < 1:
		return nil, errors.New("not a gatematrix report: it has no formatVersion of 1 or more")
	case head.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("the report has format version %d, and this gatematrix reads up to version %d: upgrade gatematrix", head.FormatVersion, FormatVersion)
	}

	var r Report
	if err := json.Unmarshal(data, &r); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("line %d: %s cannot be a JSON %s", lineAt(data, wrong.Offset), wrong.Field, wrong.Value)
		}
		return nil, fmt.Errorf("the report is damaged: %w", err)
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	r.migrate()
	for i := range r.Scenarios {
		r.Scenarios[i].Verdict = r.Scenarios[i].WorstVerdict()
	}
	return &r, nil
}

// truncated reports whether data is the start of a JSON object.
func truncated(data []byte) bool {
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&struct{}{})
	return errors.Is(err, io.ErrUnexpectedEOF) && bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
}

func (r *Report) validate() error {
	if r.Scenarios == nil {
		return errors.New("not a gatematrix report: it has no list of scenarios")
	}
	if s := r.Shard; s != nil && (s.Index < 0 || s.Index >= s.Count) {
		return fmt.Errorf("shard index %d is out of range for %s", s.Index, textutil.Count(s.Count, "shard"))
	}
	for _, s := range r.Scenarios {
		if s.Verdict != "" && !s.Verdict.valid() {
			return fmt.Errorf("scenario %q: %w", s.Name, unknownVerdict(s.Verdict))
		}
		for i := range s.Cases {
			if err := s.Cases[i].validate(); err != nil {
				return fmt.Errorf("scenario %q, case %q: %w", s.Name, s.Cases[i].ID, err)
			}
		}
	}
	return nil
}

func (c *Case) validate() error {
	if !c.Verdict.valid() {
		return unknownVerdict(c.Verdict)
	}
	for i, p := range c.Phases {
		for _, result := range p.Results {
			if !result.Verdict.valid() {
				return fmt.Errorf("phase %d: %w", i+1, unknownVerdict(result.Verdict))
			}
			for _, step := range result.Steps {
				if !step.Verdict.valid() {
					return fmt.Errorf("phase %d, step %q: %w", i+1, step.Text, unknownVerdict(step.Verdict))
				}
			}
		}
	}
	return nil
}

func unknownVerdict(v Verdict) error {
	return fmt.Errorf("unknown verdict %q: expected pass, fail, known, skip or error", string(v))
}
