// Package e2e reads the tests and the images of Kubernetes' own e2e.test, and says how to run one test and what became of it.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatematrix/gatematrix/internal/textutil"
)

// Suite is one e2e.test.
type Suite struct {
	// Program is an absolute path.
	Program string
	// Version is nil for a program that was built without one.
	Version *version.Version
	// Images are the references of all that its tests use, sorted.
	Images []string

	tests []Test
	// archives is the folder that takes the place of a registry, or empty.
	archives string
}

// Test is one that has the label of a gate.
type Test struct {
	Name  string
	Gates []string
	// LeftOut says why it is not run. It is empty for one that is.
	LeftOut string

	// Focus is the regular expression that selects it.
	Focus string
	// group is the text of its outermost Describe.
	group string
}

// leftOut holds the labels of the tests that would take too long, or fail for reasons of their own.
var leftOut = []string{"Slow", "Disruptive", "Flaky"}

// Open asks a program for its tests and its images. That needs no cluster.
func Open(ctx context.Context, program string) (*Suite, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return nil, err
	}
	s := &Suite{Program: program}
	if folder := filepath.Join(filepath.Dir(program), "images"); exists(folder) {
		s.archives = folder
	}
	said, err := s.ask(ctx, "--list-images")
	if err != nil {
		return nil, err
	}
	s.Images = slices.Compact(slices.Sorted(slices.Values(strings.Fields(said))))
	if said, err = s.ask(ctx, "--version"); err != nil {
		return nil, err
	} else if v, err := version.ParseGeneric(said); err == nil && v.Major() > 0 {
		s.Version = v
	}
	return s, s.readTests(ctx)
}

func (s *Suite) readTests(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "gatematrix-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "tests.json")
	if _, err := s.ask(ctx, "--ginkgo.dry-run", "--ginkgo.json-report="+file); err != nil {
		return err
	}
	listed, err := readReport(file)
	if err != nil {
		return fmt.Errorf("%s does not list its tests as Kubernetes' e2e.test does: %w", s.Program, err)
	}
	for _, spec := range listed.SpecReports {
		name := strings.Join(lo.Compact(append(spec.ContainerHierarchyTexts, spec.LeafNodeText)), " ")
		test := Test{Name: name, Focus: "^" + regexp.QuoteMeta(listed.SuiteDescription+" "+name) + "$", group: lo.FirstOrEmpty(spec.ContainerHierarchyTexts)}
		for _, label := range lo.Uniq(append(lo.Flatten(spec.ContainerHierarchyLabels), spec.LeafNodeLabels...)) {
			if gate, ok := strings.CutPrefix(label, "FeatureGate:"); ok {
				test.Gates = append(test.Gates, gate)
			} else if slices.Contains(leftOut, label) {
				test.LeftOut = "it has the label " + label
			}
		}
		if len(test.Gates) > 0 {
			s.tests = append(s.tests, test)
		}
	}
	if len(s.tests) == 0 {
		return fmt.Errorf("no test of %s has the label of a feature gate", s.Program)
	}
	slices.SortStableFunc(s.tests, func(a, b Test) int { return strings.Compare(a.Name, b.Name) })
	s.tests = slices.CompactFunc(s.tests, func(a, b Test) bool { return a.Name == b.Name })
	return nil
}

func (s *Suite) ask(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, s.Program, args...)
	// Whatever the program is, it must not find the user's own cluster.
	command.Env, command.Stderr, command.WaitDelay = append(os.Environ(), "KUBECONFIG="+os.DevNull), &complaint, time.Second
	said, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w %.200s", s.Program, args[0], err, textutil.OneLine(complaint.String()))
	}
	return string(said), nil
}

// Tests returns those of a gate. Their groups take turns, so that a large or slow one cannot use up the time of the others.
func (s *Suite) Tests(gate string) []Test {
	own := lo.Filter(s.tests, func(t Test, _ int) bool { return slices.Contains(t.Gates, gate) })
	return lo.Interleave(lo.PartitionBy(own, func(t Test) string { return t.group })...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
