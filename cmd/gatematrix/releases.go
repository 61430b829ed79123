package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/clusters/kind"
	"github.com/gatematrix/gatematrix/clusters/release"
	"github.com/gatematrix/gatematrix/scenarios"
)

// The words that --kubernetes takes in place of a version.
const (
	newest  = "newest"
	fitting = "fitting"
)

var minorName = regexp.MustCompile(`^\d+\.\d+$`)

// offer is what the provider can get.
type offer struct {
	// releases is sorted, newest first.
	releases []string
	// gaps names the sources that did not answer.
	gaps error
}

// lookUp asks once, and only when no exact release has been given.
func (t *target) lookUp(ctx context.Context) *offer {
	if t.offer != nil {
		return t.offer
	}
	t.offer = &offer{}
	// A provider that cannot run here is reported when it is opened, which a dry run never does.
	if name, _, _ := t.choose(ctx); name == "kind" {
		t.offer.releases, t.offer.gaps = kind.Releases(ctx)
	} else {
		t.offer.releases, t.offer.gaps = release.Finder{}.List(ctx)
	}
	return t.offer
}

// newestThat returns the newest release that fits, or "".
func (o *offer) newestThat(fits func(version string) bool) string {
	if i := slices.IndexFunc(o.releases, fits); i >= 0 {
		return o.releases[i]
	}
	return ""
}

// lacks is the error for a release that is not on offer. It is the user's only
// if every source has answered.
func (o *offer) lacks(what string) error {
	var minors []string
	for _, version := range o.releases {
		minors = append(minors, version[:strings.LastIndex(version, ".")])
	}
	message := "the provider can get no release"
	if len(minors) > 0 {
		message += fmt.Sprintf(" of %s, only of %s", what, strings.Join(slices.Compact(minors), ", "))
	}
	message += "; --bin-dir and --image run your own build"
	if o.gaps != nil {
		return errors.Join(errors.New(message), o.gaps)
	}
	return usagef("%s", message)
}

// resolve turns a release, a minor or "newest" into an exact release.
func (t *target) resolve(ctx context.Context, text string) (string, error) {
	word, prefix := strings.TrimPrefix(formOf(text), "v"), ""
	switch {
	case word == newest:
	case minorName.MatchString(word):
		prefix = word + "."
	default:
		exact, err := release.Parse(text)
		if err != nil {
			return "", usagef("%q is not a Kubernetes release: give one such as %s, a minor such as 1.34, or %s", text, release.Default, newest)
		}
		return exact, nil
	}
	offer := t.lookUp(ctx)
	if exact := offer.newestThat(func(version string) bool { return strings.HasPrefix(version, prefix) }); exact != "" {
		return exact, nil
	}
	return "", offer.lacks(word)
}

func formOf(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (t *target) wantsFitting() bool {
	return slices.ContainsFunc(t.kubernetes, func(text string) bool { return formOf(text) == fitting })
}

// releases checks the flags, and returns the releases to run. An empty one is the user's own.
func (t *target) releases(ctx context.Context) ([]string, error) {
	asked := t.kubernetes
	switch own := t.binDir != "" || t.image != ""; {
	case t.binDir != "" && t.image != "", own && len(asked) > 0:
		return nil, usagef("--kubernetes, --bin-dir and --image each say which Kubernetes to run: give only one")
	case t.binDir != "" && t.provider.value == "kind":
		return nil, usagef("--bin-dir is for the local provider: for kind, run `kind build node-image` and pass --image")
	case t.image != "" && t.provider.value == "local":
		return nil, usagef("--image is for the kind provider: the local one takes --bin-dir")
	case own:
		_, err := t.ownVersion(ctx)
		return []string{""}, err
	case len(asked) == 0:
		return []string{release.Default}, nil
	case t.wantsFitting() && len(asked) > 1:
		return nil, usagef("--kubernetes %s chooses each scenario's release, so it stands alone", fitting)
	case t.wantsFitting():
		asked = []string{newest} // For whatever has no range of its own.
	}
	var releases []string
	for _, text := range asked {
		exact, err := t.resolve(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("--kubernetes: %w", err)
		}
		if !slices.Contains(releases, exact) {
			releases = append(releases, exact)
		}
	}
	return releases, nil
}

// releaseFor returns harness.Options.ReleaseFor. It is nil if there is nothing to
// choose. A scenario that no release on offer fits gets none, and is skipped.
func (t *target) releaseFor(ctx context.Context, list []*scenarios.Scenario) func(*scenarios.Scenario) string {
	if t.binDir != "" || t.image != "" || len(t.kubernetes) > 0 && !t.wantsFitting() {
		return nil
	}
	needsChoice := func(s *scenarios.Scenario) bool { return t.wantsFitting() || !s.Kubernetes.Contains(release.Default) }
	if !t.wantsFitting() && !slices.ContainsFunc(list, needsChoice) {
		return nil
	}
	offer := t.lookUp(ctx)
	return func(s *scenarios.Scenario) string {
		if !needsChoice(s) {
			return ""
		}
		return offer.newestThat(s.Kubernetes.Contains)
	}
}
