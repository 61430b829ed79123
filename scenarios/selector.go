package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/matrix"
)

// ParseSelector reads a partial case such as "apiserver=on,kubelet=disable".
// It must match a case of at least one of the scenarios.
func ParseSelector(text string, among []*Scenario) (matrix.Selector, error) {
	var axes []matrix.Axis
	for _, s := range among {
		axes = append(axes, s.Axes...)
	}
	selector, err := parseSelector(text, axes)
	if err != nil {
		return nil, fmt.Errorf("case %q: %w", shorten(text), err)
	}
	for _, s := range among {
		if slices.ContainsFunc(s.Cases, selector.Matches) {
			return selector, nil
		}
	}
	return nil, fmt.Errorf("case %q matches nothing: it is excluded, `cover` leaves it out, or no one scenario has all of its parts", text)
}

func parseSelector(text string, axes []matrix.Axis) (matrix.Selector, error) {
	selector := matrix.Selector{}
	for part := range strings.SplitSeq(text, ",") {
		component, sequence, ok := strings.Cut(part, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not COMPONENT=SEQUENCE, as in apiserver=on,kubelet=disable", shorten(part))
		}
		if err := addToSelector(selector, strings.TrimSpace(component), strings.TrimSpace(sequence), axes); err != nil {
			return nil, err
		}
	}
	return selector, nil
}

// addToSelector adds one component's sequence to a selector, if some axis has it.
func addToSelector(selector matrix.Selector, name, sequence string, axes []matrix.Axis) error {
	component, err := ParseComponent(name)
	if err != nil {
		return err
	}
	if _, repeated := selector[component]; repeated {
		return fmt.Errorf("%s is named twice", component)
	}
	components, sequences := map[string]bool{}, map[string]bool{}
	for _, axis := range axes {
		components[string(axis.Component)] = true
		if axis.Component == component {
			for _, s := range axis.Sequences {
				sequences[s.Name] = true
			}
		}
	}
	if !components[string(component)] {
		return fmt.Errorf("%s is not an axis; the matrix has %s", component, strings.Join(sortedKeys(components), ", "))
	}
	sequence = sequenceName(sequence)
	if !sequences[sequence] {
		return fmt.Errorf("%s has no sequence %q%s", component, shorten(sequence), hint(sequence, sortedKeys(sequences)))
	}
	selector[component] = sequence
	return nil
}
