package invariants

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/redact"
	"github.com/gatematrix/gatematrix/harness/internal/track"
	"github.com/gatematrix/gatematrix/scenarios"
)

const (
	labelPatch = `{"metadata":{"labels":{"gatematrix.test/update":"dry-run"}}}`
	// auditLag is how long after a write shows in an object its request may reach the audit log.
	auditLag = time.Second
)

// inspect judges objects-stay-valid and stored-fields-survive.
func (m *Monitor) inspect(ctx context.Context) (track.Snapshot, error) {
	now, err := m.scope.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, object := range now {
		if err := m.compare(ctx, object); err != nil {
			return nil, err
		}
		if err := m.update(ctx, object); err != nil {
			return nil, err
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(m.stored), func(old track.Object) bool {
		_, seen := now.Find(old.GetUID())
		return seen
	})
	m.stored = append(unseen, now...)
	return now, nil
}

// compare holds an object against its last copy, unless someone has written to it since.
func (m *Monitor) compare(ctx context.Context, object track.Object) error {
	before, ok := m.stored.Find(object.GetUID())
	if !ok || m.scope.Touched(object.GetUID()) {
		return nil
	}
	m.judging(scenarios.StoredFieldsSurvive)
	losses := lost(before.Object, object.Object)
	if losses == "" {
		return nil
	}
	// An unchanged resourceVersion shows that nobody wrote: the server reads it differently.
	if before.GetResourceVersion() != object.GetResourceVersion() {
		var written bool
		var err error
		stopped := kube.Poll(ctx, auditLag, func() bool {
			_, err = m.ledger.Sync(ctx, 0)
			writes, _ := m.scope.Activity()
			written = slices.ContainsFunc(writes, func(w clusters.Write) bool {
				return object.Is(w) && w.Subresource != "status" && w.Code < 300
			})
			return written || err != nil
		})
		if stopped != nil {
			return stopped
		} else if written || err != nil {
			return err
		}
	}
	m.breach(breach{scenarios.StoredFieldsSurvive, object.String(), fmt.Sprintf("after the flip, %s %s", object, losses), clusters.APIServer})
	return nil
}

// update sends the dry run. Its answer has the resourceVersion that it started
// from, which tells whether a controller wrote in between.
func (m *Monitor) update(ctx context.Context, object track.Object) error {
	const attempts = 5
	base := object.Unstructured
	for range attempts {
		updated, err := m.client.At(object.Ref).Patch(ctx, object.Ref.Name, types.MergePatchType, []byte(labelPatch),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case apierrors.IsNotFound(err), apierrors.IsMethodNotSupported(err):
			return nil
		case apierrors.IsConflict(err):
			continue
		case kube.Refused(err):
			m.breach(breach{scenarios.ObjectsStayValid, object.String(), fmt.Sprintf("%s refuses an update of one label: %v", object, err), clusters.APIServer})
			return nil
		case err != nil:
			return fmt.Errorf("updating a label of %s: %w", object, err)
		}
		m.judging(scenarios.ObjectsStayValid)
		m.judging(scenarios.StoredFieldsSurvive)
		losses := lost(base.Object, updated.Object)
		if losses == "" {
			return nil
		} else if updated.GetResourceVersion() == base.GetResourceVersion() {
			m.breach(breach{scenarios.StoredFieldsSurvive, object.String(), fmt.Sprintf("on an update of one label, %s %s", object, losses), clusters.APIServer})
			return nil
		}
		if base, err = m.client.Get(ctx, object.Ref); apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", object, err)
		}
	}
	return fmt.Errorf("%s changed during each of %d dry runs, so that none could be judged", object, attempts)
}

// lost describes the fields that went or changed. It covers all but metadata and
// status, since some kinds keep their content outside spec.
func lost(before, after map[string]any) string {
	content := func(object map[string]any) map[string]any {
		object = maps.Clone(object)
		delete(object, "metadata")
		delete(object, "status")
		return object
	}
	kind, _ := before["kind"].(string)
	var losses []string
	for _, d := range fields.Diff(content(before), content(after)) {
		switch was := redact.Field(kind, d.Path, d.Before); {
		case d.Before == nil:
		case d.After == nil:
			losses = append(losses, fmt.Sprintf("loses %s (was %s)", d.Path, was))
		default:
			losses = append(losses, fmt.Sprintf("changes %s from %s to %s", d.Path, was, redact.Field(kind, d.Path, d.After)))
		}
	}
	return strings.Join(losses[:min(len(losses), 5)], ", ")
}
