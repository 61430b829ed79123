package scenarios

import "github.com/gatematrix/gatematrix/harness/report"

func (p *parser) known(s *Scenario, n *node, checks map[string]bool) Known {
	p.fields(n, "a known entry", knownKeys)
	if n.get("message") == nil && n.get("cause") == nil {
		p.errorf(n.pos, `a known entry needs the key "message" or "cause"`)
	}
	if n.get("check") == nil && n.get("invariant") == nil {
		p.errorf(n.pos, `a known entry needs "check", "invariant" or both`)
	}
	check := p.text(n.get("check"), "check")
	if check != "" && !checks[check] && len(p.problems) <= maxErrors {
		p.oneOf(n.get("check"), "check", sortedKeys(checks))
	}
	entry := Known{
		Pos:        n.pos,
		Check:      check,
		Invariant:  p.oneOf(n.get("invariant"), "invariant", invariantNames),
		Message:    p.pattern(n.get("message"), "message"),
		Reason:     oneLine(p.text(n.get("reason"), "reason")),
		URL:        p.matching(n.get("url"), "url", webURL, "an http or https address"),
		If:         p.condition(n.get("if"), "if", scope{scenario: s, statesOnly: true}),
		Kubernetes: p.releaseRange(n.get("kubernetes")),
		Sometimes:  p.boolean(n.get("sometimes"), "sometimes"),
	}
	if cause := n.get("cause"); cause != nil {
		entry.Cause = p.cause(cause, entry)
	}
	return entry
}

// cause takes the invariant or the check from its entry.
func (p *parser) cause(n *node, entry Known) *report.Cause {
	p.fields(n, "a cause", causeKeys)
	text := func(key string) string { return p.text(n.get(key), key) }
	cause := &report.Cause{
		Invariant: entry.Invariant, Step: text("step"), Kind: text("kind"), Fault: text("fault"), Component: text("component"), Words: text("words"),
	}
	if entry.Invariant == "" {
		cause.Check = entry.Check
	}
	return cause
}
