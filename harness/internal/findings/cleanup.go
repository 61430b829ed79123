package findings

import (
	"context"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/harness/internal/record"
	"github.com/gatematrix/gatematrix/matrix"
)

// noCommand is a comment to a shell, so that pasting it does no harm.
const noCommand = "# no patch clears it: the API server keeps it for as long as the object exists"

type clearAttempt struct {
	kind, path string
	serverOn   bool
}

func (s Candidate) clearAttempt(path fields.Path) clearAttempt {
	return clearAttempt{s.object.GetKind(), withoutItemNames(path), s.serverOn}
}

// Try sends, as dry runs, the patches that would clear a candidate's possible
// leftovers: some fields cannot be cleared. Each field is tried once for a kind. It reports whether it sent any.
func (l *Leftovers) Try(ctx context.Context, client *kube.Client, s Candidate) (sent bool) {
	statusFields(s.object, func(path fields.Path, _ any) bool {
		l.mu.Lock()
		_, tried := l.stuck[s.clearAttempt(path)]
		possible := slices.ContainsFunc(s.axes, func(axis matrix.Component) bool {
			return !l.seenWhileOff[field{axis, s.object.GetKind(), withoutItemNames(path)}]
		})
		l.mu.Unlock()
		if tried || !possible {
			return true
		}
		sent = true
		patchType, patch := clearingPatch(s.object, path)
		after, err := client.At(s.object.Ref).Patch(ctx, s.object.Ref.Name, kube.PatchTypes[patchType], []byte(patch),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, "status")
		stuck := apierrors.IsInvalid(err)
		if err == nil {
			fields.Walk(after.Object, func(other fields.Path, _ any) bool {
				stuck = stuck || other.String() == path.String()
				return other[0].Field == "status" && len(other) < len(path)
			})
		}
		if err == nil || stuck {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.stuck[s.clearAttempt(path)] = stuck
		}
		return true
	})
	return sent
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

// clearingPatch addresses a condition by its type where the server can, so that the
// patch still works after another has been cleared.
func clearingPatch(object record.Object, path fields.Path) (patchType, patch string) {
	inStatus := func(key string, value any) string {
		return fields.JSON(map[string]map[string]any{"status": {key: value}})
	}
	if len(path) == 2 {
		return "merge", inStatus(path[1].Field, nil)
	}
	if kube.BuiltIn(object.Ref.Resource.Group) && path[1].Field == "conditions" && path[2].Key == "type" {
		change := map[string]any{"type": path[2].Value, "$patch": "delete"}
		if len(path) > 3 {
			change = map[string]any{"type": path[2].Value, path[3].Field: nil}
		}
		return "strategic", inStatus("conditions", []any{change})
	}
	item := fmt.Sprintf("/status/%s/%d", path[1].Field, path[2].Index)
	var operations []operation
	if path[2].Key != "" {
		operations = append(operations, operation{"test", item + "/" + path[2].Key, path[2].Value})
	}
	if len(path) > 3 {
		item += "/" + path[3].Field
	}
	return "json", fields.JSON(append(operations, operation{Op: "remove", Path: item}))
}

func command(object record.Object, path fields.Path) string {
	words := []string{"kubectl", "patch", object.Ref.Resource.GroupResource().String(), object.Ref.Name}
	if object.Ref.Namespace != "" {
		words = append(words, "-n", object.Ref.Namespace)
	}
	patchType, patch := clearingPatch(object, path)
	return shellescape.QuoteCommand(append(words, "--subresource=status", "--type="+patchType, "-p", patch))
}
