package report

import "slices"

// Live words failures while their run is still going. Its zero value is ready for use.
type Live struct {
	// seen holds the causes that were worded, by scenario and release.
	seen map[[3]string]bool
}

// Failures returns the lines that tell the case's failures and errors in full, safe for a
// terminal. It leaves out a cause that it has told before, so that one mistake is
// not printed for every case. Of s it uses the name, the file and the release.
// Unconfirmed says that the case has no verdict yet: it may still pass on a cluster of its own.
func (l *Live) Failures(s Scenario, c Case, outDir string, unconfirmed bool) []string {
	if l.seen == nil {
		l.seen = map[[3]string]bool{}
	}
	s.Cases = []Case{c}
	var lines []string
	for _, g := range groupBy(s.allProblems(Fail, Error), byCause) {
		key := [3]string{s.Name, s.Kubernetes, byCause(g.problem)}
		if l.seen[key] || len(g.details()) == 0 {
			continue
		}
		l.seen[key] = true
		heading := []string{g.heading()}
		if unconfirmed && g.Verdict == Fail {
			heading = []string{"FAIL (unconfirmed)  " + g.place()}
		}
		for _, line := range slices.Concat(heading, g.full(outDir)) {
			lines = append(lines, inert(line))
		}
	}
	return lines
}
