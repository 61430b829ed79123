package invariants

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/report"
)

const (
	// readRefusedFor is longer than the 30 s in which the controllers that read every kind notice that one has gone.
	readRefusedFor = 40 * time.Second
	// An informer's first pause is under 2 s. Each later one is less than four times the one before, and at most a minute.
	firstReadPause, readPauseGrowth = 2 * time.Second, 4
)

func readsAnswered(v *view, f *Finding) {
	if v.Check != "" {
		return
	}
	f.Judged = true
	for _, read := range v.RefusedReads {
		// Other kinds come and go with a scenario's own definitions and servers.
		if !kube.BuiltIn(read.Group) {
			continue
		}
		resource := schema.GroupResource{Group: read.Group, Resource: read.Resource}.String()
		cause := fmt.Sprintf("%s's %s of %s", read.Component, read.Verb, resource)
		nextBy := read.Last.Add(min(readPauseGrowth*max(read.LongestPause, firstReadPause), slowestRetry))
		switch span := read.Last.Sub(read.First); {
		case v.Now.After(nextBy): // It no longer asks.
		case span < readRefusedFor:
			f.await("%s to be answered", cause)
		case !slices.ContainsFunc(f.Breaches, func(b Breach) bool { return b.Cause == cause }):
			b := Breach{Verdict: report.Fail, Object: string(read.Component), Component: read.Component, Cause: cause, Words: read.Message}
			b.Facts = report.Facts{Verb: read.Verb, Resource: read.Resource}
			f.add(b, "%s (%s) stays refused (%s in %s): %d%s", cause, read.Version, attempts(read.Attempts), seconds(span), read.Code, colon(read.Message))
		}
	}
}
