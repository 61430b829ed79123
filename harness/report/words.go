package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
)

// visible spells out the characters that a terminal or a viewer would act on,
// or that XML forbids. Tabs and newlines stay.
func visible(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case !unsafeRune(r):
			b.WriteRune(r)
		case r < 0x80:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

func unsafeRune(r rune) bool {
	if r < 0x2000 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return r >= 0x2028 && r <= 0x202e || r >= 0x2066 && r <= 0x2069 || r == 0xfffe || r == 0xffff
}

// oneLine is visible for places that have no room for a line break.
func oneLine(text string) string {
	lines := strings.Split(visible(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}

// inert breaks what GitHub's runner would take for a command in a job's output:
// "::" at the start of a line, indented or not, and "##[" anywhere.
func inert(line string) string {
	if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		line = line[:len(line)-len(rest)] + `\` + rest
	}
	return strings.ReplaceAll(line, "##[", `##\[`)
}

func shorten(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// some lists the first few items and counts the rest.
func some(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, "; ")
	}
	return fmt.Sprintf("%s; and %d more", strings.Join(items[:limit], "; "), len(items)-limit)
}

// atMost keeps the first few lines, and adds one that counts the rest.
func atMost(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(slices.Clone(lines[:limit]), fmt.Sprintf("and %d more", len(lines)-limit))
}

// distinct drops repeats, and keeps the order.
func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	var kept []T
	for _, item := range items {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}

// sentence ends text with a full stop, unless it has an end.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "!") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// listed reads "a, b and c".
func listed(items []string) string {
	if n := len(items); n > 1 {
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

// width is the number of columns that text takes on a terminal.
func width(text string) int { return uniseg.StringWidth(text) }

// padded makes the cells of each column one line of equal width, with room for
// any verdict. Unlike with text/tabwriter, a cell can then be coloured.
func padded(table [][]string) [][]string {
	const widest = 80
	widths := make([]int, len(table[0]))
	out := make([][]string, len(table))
	for y, cells := range table {
		for x, cell := range cells {
			out[y] = append(out[y], oneLine(cell))
			widths[x] = max(widths[x], min(width(out[y][x]), widest), len(Error))
		}
	}
	for _, cells := range out {
		for x := range cells {
			cells[x] += strings.Repeat(" ", max(0, widths[x]-width(cells[x])))
		}
	}
	return out
}

func duration(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// words reads "3m2s, 2 clusters, 18 transitions".
func (s Stats) words() string {
	return duration(s.Seconds) + ", " + count(s.Clusters, "cluster") + ", " + count(s.Transitions, "transition")
}

// provenance says when the run was, what it cost and which gatematrix made it.
func (r *Report) provenance() string {
	text := "Took " + r.Stats.words()
	if !r.Started.IsZero() {
		text = "Started " + r.Started.UTC().Format("2006-01-02 15:04 UTC") + ", took " + r.Stats.words()
	}
	if r.Version != "" {
		text += ", with gatematrix " + r.Version
	}
	return text
}

// headline reads "KEP-5067: Pods report the generation that the kubelet has seen".
func (s *Scenario) headline() string {
	title := cmp.Or(s.Title, s.Name, "Unnamed scenario")
	if s.KEP > 0 {
		return fmt.Sprintf("KEP-%d: %s", s.KEP, title)
	}
	return title
}

// components returns a map's keys: the scenario's axes in the order of a case's id, then the rest by name.
func components[V any](s *Scenario, byComponent map[string]V) []string {
	id := ","
	if len(s.Cases) > 0 {
		id += s.Cases[0].ID
	}
	rank := func(name string) int {
		if i := strings.Index(id, ","+name+"="); i >= 0 {
			return i
		}
		return len(id)
	}
	return slices.SortedFunc(maps.Keys(byComponent), func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b))
	})
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// state reads "on", "absent" or, for a release other than the scenario's, "off@1.32.3".
func (s *Scenario) state(p *Phase, component string) string {
	word := onOff(p.Gates[component])
	if slices.Contains(p.Absent, component) {
		word = "absent"
	}
	if release := p.Releases[component]; release != "" && bareRelease(release) != bareRelease(s.Kubernetes) {
		word += "@" + strings.TrimPrefix(release, "v")
	}
	return word
}

// bareRelease drops what a build adds to its version: "v1.33.4-dirty" is "1.33.4".
func bareRelease(release string) string {
	release = strings.TrimPrefix(release, "v")
	if i := strings.IndexAny(release, "-+"); i >= 0 {
		return release[:i]
	}
	return release
}

// states reads "apiserver on, kubelet off".
func (s *Scenario) states(p *Phase) string {
	var parts []string
	for _, component := range components(s, p.Gates) {
		parts = append(parts, component+" "+s.state(p, component))
	}
	return strings.Join(parts, ", ")
}

// remarks lists the scenario's notes, how much of its matrix is missing, and
// the states of the components off its axes.
func (s *Scenario) remarks() []string {
	remarks := slices.Clone(s.Notes)
	whole := 1
	for _, axis := range s.Axes {
		whole *= len(axis.Sequences)
	}
	if n := len(s.Cases); n > 0 && n < whole && s.Sweep == nil {
		remarks = append(remarks, fmt.Sprintf("only %d of the matrix's %d cases: the others are excluded, not selected or in another shard", n, whole))
	}
	var defaults []string
	for _, component := range components(s, s.Defaults) {
		gates := s.Defaults[component]
		for _, gate := range slices.Sorted(maps.Keys(gates)) {
			if len(gates) == 1 {
				defaults = append(defaults, component+" "+onOff(gates[gate]))
			} else {
				defaults = append(defaults, component+" "+gate+" "+onOff(gates[gate]))
			}
		}
	}
	if len(defaults) > 0 {
		remarks = append(remarks, "the gate in the other components: "+strings.Join(defaults, ", "))
	}
	return remarks
}
