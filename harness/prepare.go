package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/matrix"
	"github.com/gatematrix/gatematrix/scenarios"
)

// Plan is a run that has been checked against its releases and laid out over clusters.
type Plan struct {
	options Options
	costs   costs
	jobs    []*job
	shard   *report.Shard
	// logFolders counts the clusters of each scenario so far.
	logFolders map[string]int
}

// Prepare gets the releases, asks them about the gates, and plans the walks.
// What the caller can mend is reported as a *UsageError.
func Prepare(ctx context.Context, all []*scenarios.Scenario, options Options) (*Plan, error) {
	p := &Plan{options: options, costs: costsOf(options.Provider), logFolders: map[string]int{}}
	if err := p.checkOptions(); err != nil {
		return nil, err
	}
	if err := p.addJobs(ctx, all); err != nil {
		return nil, err
	}
	if !options.DryRun {
		asker := &asker{provider: options.Provider}
		errs := make([]error, len(p.jobs))
		var group errgroup.Group
		group.SetLimit(cores())
		for i, j := range p.jobs {
			group.Go(func() error { errs[i] = asker.preflight(ctx, j); return nil })
		}
		if err := errors.Join(group.Wait(), errors.Join(errs...)); err != nil {
			return nil, err
		}
	}
	if err := p.checkWork(); err != nil {
		return nil, err
	}
	p.takeShard()
	p.layOut()
	return p, nil
}

func (p *Plan) checkOptions() error {
	o := &p.options
	switch {
	case len(o.Releases) == 0:
		return usagef("no release was named")
	case o.Parallel < 0:
		return usagef("--parallel is %d: it must be at least 1", o.Parallel)
	case o.ShardCount < 0 || o.ShardIndex < 0 || o.ShardIndex >= max(o.ShardCount, 1):
		return usagef("--shard-index %d is out of range for --shard-count %d: shards count from 0", o.ShardIndex, max(o.ShardCount, 1))
	case o.Parallel == 0:
		o.Parallel = defaultParallel(p.costs)
	}
	if o.DryRun {
		return nil
	}
	if err := writable(o.Out); err != nil {
		return usagef("cannot write reports to %s: %v; choose another --out", o.Out, err)
	}
	return nil
}

// writable writes for real, because a full disk allows an empty file.
func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".writable-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 64<<10))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func (p *Plan) addJobs(ctx context.Context, all []*scenarios.Scenario) error {
	var seen []string
	for _, asked := range p.options.Releases {
		release := strings.TrimPrefix(asked, "v")
		if !p.options.DryRun {
			var err error
			if release, err = p.options.Provider.Prepare(ctx, asked); err != nil {
				return err
			}
		}
		if slices.Contains(seen, release) {
			continue
		}
		seen = append(seen, release)
		for _, s := range all {
			j := &job{scenario: s, release: release, asked: asked, skipped: map[string]string{}, dependents: map[string][]string{}}
			j.selected = slices.DeleteFunc(slices.Clone(s.Cases), func(c matrix.Case) bool {
				return len(p.options.Cases) > 0 && !slices.ContainsFunc(p.options.Cases, func(sel matrix.Selector) bool { return sel.Matches(c) })
			})
			if len(j.selected) == 0 {
				continue
			}
			if err := p.fit(j); err != nil {
				return err
			}
			p.jobs = append(p.jobs, j)
		}
	}
	return nil
}

// fit skips the cases that do not apply to the release or the provider.
func (p *Plan) fit(j *job) error {
	s := j.scenario
	if j.release != "" && !s.Kubernetes.Contains(j.release) {
		j.reason = fmt.Sprintf("it is for Kubernetes %s, and this is %s", s.Kubernetes, j.release)
		j.skip(j.reason, func(matrix.Case) bool { return true })
	}
	if provider := p.options.Provider; provider != nil && !provider.MixesReleases() {
		j.skip(fmt.Sprintf("its sequences name releases, and the %s provider runs one release at a time: use --provider local", provider.Name()), matrix.Case.NamesRelease)
	}
	for _, c := range j.runnable() {
		if c.NamesRelease() && j.release != "" {
			if _, err := s.Releases(c, j.release); err != nil {
				return usagef("%v", err)
			}
		}
	}
	return nil
}

func (p *Plan) checkWork() error {
	why := []string{"nothing to run"}
	for _, j := range p.jobs {
		if len(j.runnable()) > 0 {
			return nil
		}
		why = append(why, fmt.Sprintf("  %s: %s", j.scenario.Name, j.skipped[j.selected[0].ID]))
	}
	return usagef("%s", strings.Join(why, "\n"))
}
