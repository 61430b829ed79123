package report

import "strings"

// idleRate returns the status writes per object and minute while the objects of
// the phases were at rest, or nil if none was watched at rest. Writes that start
// or stop a pod are left out, so that cases with different steps compare.
func idleRate(phases ...Phase) *float64 {
	writes, objectSeconds := idleTotals(phases)
	if objectSeconds < 0.001 {
		return nil
	}
	return new(60 * float64(writes) / objectSeconds)
}

func idleTotals(phases []Phase) (writes int, objectSeconds float64) {
	for i := range phases {
		writes, objectSeconds = writes+phases[i].IdleWrites, objectSeconds+phases[i].IdleObjectSeconds
	}
	return writes, objectSeconds
}

// baselines returns both write rates of the case in which every axis is off, where it has them.
func (s *Scenario) baselines() (perObject, idle *float64) {
	for i := range s.Cases {
		if c := &s.Cases[i]; c.allOff() {
			if c.WriteRate != nil && c.WriteRate.Objects > 0 {
				perObject = new(c.WriteRate.PerObject)
			}
			return perObject, idleRate(c.Phases...)
		}
	}
	return nil, nil
}

func (c *Case) allOff() bool {
	for part := range strings.SplitSeq(c.ID, ",") {
		if !strings.HasSuffix(part, "=off") {
			return false
		}
	}
	return true
}
