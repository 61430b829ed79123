package prr

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/yamlfile"
)

var (
	kepFolder = regexp.MustCompile(`^(\d+)-`)
	kepTitle  = regexp.MustCompile(`(?m)^# +\[?KEP[- ](\d+)`)
)

// KEPNumber returns 0 if neither the README's title nor its folder has one.
func KEPNumber(path string, readme []byte) int {
	path, _ = filepath.Abs(path)
	found := kepTitle.FindSubmatch(yamlfile.Decode(readme))
	if found == nil {
		found = kepFolder.FindSubmatch([]byte(filepath.Base(filepath.Dir(path))))
	}
	if found == nil {
		return 0
	}
	number, _ := strconv.Atoi(string(found[1]))
	return number
}

// SelectScenarios returns the named scenarios, else those of the KEP, else all if they are about one feature.
func SelectScenarios(all []report.Scenario, names []string, kep int) ([]report.Scenario, error) {
	keep := func(wanted func(report.Scenario) bool) []report.Scenario {
		return slices.DeleteFunc(slices.Clone(all), func(s report.Scenario) bool { return !wanted(s) })
	}
	known := slices.Sorted(slices.Values(lo.Uniq(lo.Map(all, func(s report.Scenario, _ int) string { return s.Name }))))
	choices := strings.Join(known[:min(len(known), 20)], ", ")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("it has no scenario %q, only: %s", name, choices)
		}
	}
	if len(names) > 0 {
		return keep(func(s report.Scenario) bool { return slices.Contains(names, s.Name) }), nil
	}
	if own := keep(func(s report.Scenario) bool { return kep > 0 && s.KEP == kep }); len(own) > 0 {
		return own, nil
	}
	if len(all) == 0 {
		return nil, errors.New("it has no scenario")
	}
	if slices.ContainsFunc(all, func(s report.Scenario) bool { return s.KEP != all[0].KEP || s.KEP == 0 && s.Name != all[0].Name }) {
		return nil, fmt.Errorf("it is about several features, and none of its scenarios has this KEP's number: choose with --scenario from %s", choices)
	}
	return all, nil
}
