package probe

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Describe prints what differs between states.
func (r *Recorder) Describe(w io.Writer) {
	if len(r.seen) == 0 {
		fmt.Fprintln(w, "No phase ran to its end, so there is nothing to compare.")
	}
	for _, release := range slices.Sorted(maps.Keys(r.seen)) {
		fmt.Fprintf(w, "What %s changes on Kubernetes %s:\n", strings.Join(r.options.Gates, " and "), release)
		for _, m := range r.manifests {
			lines := r.lines(m, r.seen[release])
			if len(lines) == 0 {
				fmt.Fprintf(w, "  %s: no difference in its fields\n", m)
				continue
			}
			fmt.Fprintf(w, "  %s\n", m)
			for _, line := range lines {
				fmt.Fprintf(w, "    %s\n", r.secrets.Text(line))
			}
		}
	}
	if slices.ContainsFunc(r.manifests, func(m manifest) bool { return m.replaced }) {
		fmt.Fprintln(w, "Containers ran an idle BusyBox in place of their own image, command and probes.")
	}
}

func (r *Recorder) lines(m manifest, sightings []sighting) []string {
	var lines []string
	if c := created(m, sightings); len(c.refused) > 0 {
		lines = append(lines, "refused: "+separate(terms(r.options.axes(), true), c.refused, c.accepted).String())
		for _, message := range c.messages {
			lines = append(lines, "  "+strings.Join(strings.Fields(message), " "))
		}
	}
	for _, d := range r.differences(m, sightings) {
		name := d.path
		if d.kind != "" {
			name = strings.TrimSuffix("its "+d.kind+": "+d.path, ": ")
		}
		lines = append(lines, name)
		for i, v := range d.variants {
			lines = append(lines, fmt.Sprintf("  %-8.80s  %s", cmp.Or(strings.Join(v.values, ", "), "absent"), r.when(d, i)))
		}
	}
	return lines
}

// Err names the manifests that were refused in every state. The probe then says
// nothing of them, which must not look like a pass.
func (r *Recorder) Err() error {
	var errs []error
	for _, release := range slices.Sorted(maps.Keys(r.seen)) {
		for _, m := range r.manifests {
			c := created(m, r.seen[release])
			varied := slices.ContainsFunc(c.refused, func(h history) bool { return h.key() != c.refused[0].key() })
			if len(c.accepted) == 0 && varied {
				errs = append(errs, fmt.Errorf("%s is refused on %s whatever the gate's state: %s", m, release, r.secrets.Text(c.messages[0])))
			}
		}
	}
	return errors.Join(errs...)
}
