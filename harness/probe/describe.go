package probe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gatematrix/gatematrix/harness/report"
)

// Describe prints what differs between states.
func (r *Recorder) Describe(w io.Writer) {
	if len(r.seen) == 0 {
		fmt.Fprintln(w, "No phase ran to its end, so there is nothing to compare.")
	}
	for _, release := range slices.Sorted(maps.Keys(r.seen)) {
		fmt.Fprintf(w, "What %s changes on Kubernetes %s:\n", r.question.subject(), release)
		for _, m := range r.app.manifests {
			lines := r.lines(m, r.seen[release])
			if len(lines) > 0 {
				fmt.Fprintf(w, "  %s\n    %s\n", m.label, r.secrets.Text(strings.Join(lines, "\n    ")))
			} else if m.place != "" && !m.fixture {
				fmt.Fprintf(w, "  %s: no difference in its fields\n", m.label)
			}
		}
	}
	r.app.describe(w)
}

func (a *app) describe(w io.Writer) {
	for _, note := range a.standIns() {
		fmt.Fprintf(w, "Stand-in: %s\n", printable(note))
	}
	for _, note := range a.leftOut {
		fmt.Fprintf(w, "Left out: %s\n", printable(note))
	}
}

func (r *Recorder) lines(m *manifest, sightings []*sighting) []string {
	var lines []string
	describe := func(what string, s split, atCreation bool) {
		if len(s.failed) > 0 {
			failed, _ := s.conditions(r.question.terms(atCreation))
			lines = append(lines, what+": "+failed.String())
		}
		for _, reason := range s.reasons {
			lines = append(lines, "  "+oneLine(reason))
		}
	}
	describe("refused", created(m, sightings), true)
	describe("does not run", ran(m, sightings), false)
	for _, d := range r.differences(m, sightings) {
		name := d.path
		if d.kind != "" {
			name = strings.TrimSuffix("its "+d.kind+": "+d.path, ": ")
		}
		lines = append(lines, name)
		for i, v := range d.variants {
			lines = append(lines, fmt.Sprintf("  %-8s  %s", r.spell(v), r.when(d, i)))
		}
	}
	return lines
}

// spell hides secrets before it cuts, so that no part of one is left.
func (r *Recorder) spell(v variant) string {
	return fmt.Sprintf("%.200s", cmp.Or(r.secrets.Text(strings.Join(v.values, ", ")), "absent"))
}

// printable keeps a manifest's text from moving the cursor or starting a line.
func printable(note report.ProbeNote) string {
	return strings.Join(strings.FieldsFunc(note.Object+": "+note.Text, unicode.IsControl), " ")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Err names the manifests that were refused in every state. That is a fault of the
// input and not of a gate or a release, so their cases have the verdict error.
func (r *Recorder) Err() error {
	releases := slices.Sorted(maps.Keys(r.seen))
	where := "on " + strings.Join(releases, " and ") + " whatever the gate's state"
	if r.question.upgrades() {
		where = "on " + r.question.Upgrade[0] + " and on " + r.question.target()
	}
	var errs []error
	for _, m := range r.app.manifests {
		if !r.alwaysRefused(m) || m.original != nil && r.alwaysRefused(m.original) {
			continue
		}
		text := fmt.Sprintf("%s: %s is refused %s: %s", cmp.Or(m.original, m).place, m.label, where, r.quote(created(m, r.sightings()).reasons[0]))
		errs = append(errs, errors.New(strings.TrimPrefix(text, ": ")))
	}
	return errors.Join(errs...)
}
