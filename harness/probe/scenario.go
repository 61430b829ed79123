package probe

import (
	"crypto/sha256"
	"fmt"

	"github.com/gatematrix/gatematrix/harness/probe/internal/change"
	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
	"github.com/gatematrix/gatematrix/scenarios"
)

// fillScenario adds the objects and the checks to a scenario. They do not pass through
// YAML, since manifests may be larger than a scenario's file.
func fillScenario(a *manifests.App, s *scenarios.Scenario, ch change.Change, inputDigest string) (*scenarios.Scenario, error) {
	s.Exclusive, s.Fixtures, s.NodeLabels = a.Exclusive, a.Fixtures(), a.NodeLabels
	s.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(s.Digest+inputDigest)))
	s.Objects = make(map[string]*scenarios.Template, len(a.Manifests))
	for _, m := range a.Manifests {
		var err error
		if s.Objects[m.Key], err = scenarios.NewTemplate(map[string]any(m.ForScenario())); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Label, err)
		}
	}
	for _, g := range a.Groups() {
		check := scenarios.Check{Name: "the manifests" + g.Where + ", created in the first phase"}
		for _, m := range g.Manifests {
			check.Setup = append(check.Setup, scenarios.Step{Verb: scenarios.Create, Text: "create: " + m.Key, Object: m.Key, Optional: true})
		}
		var err error
		if check.Each, err = loadSteps(ch, g.ReadWorkloads()); err != nil {
			return nil, err
		}
		s.Checks = append(s.Checks, check)
	}
	return s, nil
}

// loadSteps loads steps as a scenario's file would hold them.
func loadSteps(ch change.Change, steps []scenarios.StepSpec) ([]scenarios.Step, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	doc := ch.Document()
	doc.Checks = []scenarios.CheckSpec{{Name: "steps", Setup: steps}}
	_, s, err := change.Encode(doc)
	if err != nil {
		return nil, err
	}
	return s.Checks[0].Setup, nil
}

// digest differs for other input.
func digest(o Options) string {
	sum := sha256.New()
	fmt.Fprintln(sum, o.RunCommands)
	for _, file := range o.Files {
		sum.Write(file.Data)
	}
	return string(sum.Sum(nil))
}
