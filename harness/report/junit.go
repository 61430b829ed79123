package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Time   string       `xml:"time,attr"`
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time  string      `xml:"time,attr"`
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func writeJUnit(w io.Writer, r *Report) error {
	all := junitSuites{Name: "gatematrix", Time: junitTime(r.Stats.Seconds)}
	// Prow takes a name that occurs twice for a flaky test.
	uses := map[string]int{}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		cases := s.Cases
		if len(cases) == 0 {
			// Every shard lists every scenario, and Prow reads all the shards' files together.
			if r.Shard != nil && (r.Shard.Index > 0 || s.Reason == "") {
				continue
			}
			cases = []Case{{ID: "all cases", Verdict: Skip}}
		}
		suite := junitSuite{Name: oneLine(fmt.Sprintf("%s [%s]", s.Name, s.Kubernetes))}
		seconds := 0.0
		for j := range cases {
			test := s.junitCase(&cases[j])
			test.Name = unique(uses, suite.Name+" "+oneLine(cases[j].ID))
			suite.Cases = append(suite.Cases, test)
			suite.add(test)
			all.add(test)
			seconds += cases[j].Seconds
		}
		suite.Time = junitTime(seconds)
		all.Suites = append(all.Suites, suite)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	if err := encoder.Encode(all); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

// unique numbers the later uses of a name.
func unique(uses map[string]int, name string) string {
	if uses[name]++; uses[name] > 1 {
		return unique(uses, fmt.Sprintf("%s~%d", name, uses[name]))
	}
	return name
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

func (n *junitCounts) add(test junitCase) {
	n.Tests++
	switch {
	case test.Failure != nil:
		n.Failures++
	case test.Error != nil:
		n.Errors++
	case test.Skipped != nil:
		n.Skipped++
	}
}

func (s *Scenario) junitCase(c *Case) junitCase {
	test := junitCase{Class: oneLine(s.Name), Time: junitTime(c.Seconds)}
	switch verdict := s.shown(c); verdict {
	case Pass:
	case Skip:
		test.Skipped = &junitMessage{Message: oneLine(s.why(c))}
	case Known: // JUnit has no expected failure, and this is no pass.
		test.Skipped = s.junitMessage(c, verdict)
	case Fail:
		test.Failure = s.junitMessage(c, verdict)
	default:
		test.Error = s.junitMessage(c, verdict)
	}
	return test
}

func (s *Scenario) junitMessage(c *Case, verdict Verdict) *junitMessage {
	var message string
	var texts []string
	for _, p := range s.problems(c, Error, Fail, Known) {
		if message == "" && p.Verdict == verdict {
			message = p.brief()
		}
		texts = append(texts, strings.Join(slices.Concat([]string{p.heading()}, p.details(), p.pointers("")), "\n"))
	}
	if verdict == Known {
		message = "known: " + message
	}
	return &junitMessage{Message: shorten(oneLine(cmp.Or(message, string(verdict))), 500), Text: strings.Join(texts, "\n\n")}
}
